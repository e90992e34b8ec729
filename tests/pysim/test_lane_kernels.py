import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

from foveate_model.network.noise import START_SLOT, Noise
from foveate_sim.kernels import functions
from foveate_sim.kernels.lanes import LANES, load, store, zeros
from foveate_sim.kernels.noise import lane_keys, sample_noise

FINGERPRINT = """
import hashlib, numpy as np, foveate as fv
from foveate_sim.solvers.steppers import choose_stepper
data = np.random.default_rng(0).random((2, 9, 9))
total = hashlib.sha256()
batch = choose_stepper({}).start(1, 0, 30)
for _ in batch.advance(10):
    total.update(np.array([batch.state(lane) for lane in range(8)]).tobytes())
fingerprint = total.hexdigest()
"""


def test_each_lane_has_the_models_noise():
    neurons, xi = np.array([0, 3, 4, 70_000], dtype=np.uint32), zeros(4)
    for slot in (0, 17, START_SLOT):
        sample_noise(lane_keys(2**40 + 5, 16), slot, neurons, xi)
        expected = [Noise(2**40 + 5, 16 + k).sample(70_001, slot)[neurons] for k in range(LANES)]
        np.testing.assert_allclose(xi.T, expected, rtol=2e-7)


@pytest.mark.parametrize(("name", "floor"), [("exp", 0), ("sin", 3e-6), ("cos", 3e-6)])
def test_functions_have_single_precision(name, floor):
    function = getattr(functions, name)

    @njit
    def apply(x):
        for row in range(len(x)):
            store(x, row, function(load(x, row)))

    x = np.linspace(-30, 30, 1000 * LANES, dtype=np.float32).reshape(-1, LANES)
    expected = getattr(np, name)(x.astype(np.float64))
    apply(x)
    np.testing.assert_allclose(x, expected, rtol=2e-6, atol=floor)


@pytest.mark.parametrize(
    "run",
    [
        "fv.membrane(data[0]), 'coarse'",
        # Each kernel is compiled anew for the other CPU.
        pytest.param("fv.qubo(data[0] - 0.5), 'coarse'", marks=pytest.mark.slow),
        pytest.param("fv.qubo(data[0] - 0.5), 'circuit'", marks=pytest.mark.slow),
        pytest.param("fv.qap(*data), 'coarse'", marks=pytest.mark.slow),
    ],
)
def test_a_cpu_without_wide_vectors_gives_the_same_bits(run):
    names, script = {}, FINGERPRINT.format(run)
    exec(script, names)
    generic = subprocess.run(
        [sys.executable, "-c", f"{script}print(fingerprint)"],
        env=os.environ | {"NUMBA_CPU_NAME": "generic"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert generic.stdout.strip() == names["fingerprint"]
