import unittest

import dimod
import dimod.testing
import numpy as np
import pytest

from foveate import InputError
from foveate.sampler import Sampler
from foveate_model.dynamics import QUADRATIC_DYNAMICS


@dimod.testing.load_sampler_bqm_tests(Sampler)
class TestDimodsOwn(unittest.TestCase):
    def test_api(self):
        dimod.testing.assert_sampler_api(Sampler())


@pytest.mark.parametrize("stepper", ["coarse", "circuit"])
@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_it_finds_the_ground_state(vartype, stepper):
    model = dimod.generators.uniform(10, vartype, low=-1, seed=1)
    model.relabel_variables(dict(enumerate("qwertyuiop")))
    found = Sampler().sample(model, num_reads=21, seed=0, stepper=stepper)
    assert len(found) == 21
    assert found.first.sample == dimod.ExactSolver().sample(model).first.sample


def test_a_drawn_seed_is_recorded_and_replays():
    model = dimod.generators.ran_r(1, 60, seed=0)
    first, second = (Sampler().sample(model, num_sweeps=3) for _ in range(2))
    again = Sampler().sample(model, num_sweeps=3, seed=first.info["seed"])
    assert np.array_equal(first.record.sample, again.record.sample)
    assert not np.array_equal(first.record.sample, second.record.sample)


def test_wrong_arguments():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        Sampler().sample_qubo({(0, 1): 1}, beta_range=(1, 2))
    with pytest.raises(InputError, match="num_reads is 0"):
        Sampler().sample_qubo({(0, 1): 1}, num_reads=0)
    with pytest.raises(InputError, match="initial states do not fit"):
        Sampler().sample_qubo({(0, 1): 1}, initial_states={"a": 1})


RUNS = [
    *((name, "coarse") for name in QUADRATIC_DYNAMICS),
    *((name, "circuit") for name in ("hopfield", "cim", "oscillator", "bifurcation")),
]


@pytest.mark.parametrize(("dynamics", "stepper"), RUNS)
def test_each_read_stays_in_the_deep_valley_that_it_starts_in(dynamics, stepper):
    """A ferromagnet, in a random gauge, has two ground states."""
    ground = np.random.default_rng(0).choice([-1, 1], 24)
    model = dimod.BQM(-np.triu(np.outer(ground, ground), 1), "SPIN")
    starts = np.outer([1, -1, -1, 1, 1, 1, -1, 1, -1, -1], ground)
    damaged = starts * np.where(np.arange(24) < 2, -1, 1)
    backwards = damaged[:, ::-1], list(range(24))[::-1]
    options = {"dynamics": dynamics, "stepper": stepper, "seed": 0}
    sweeps = 20 if stepper == "coarse" else None
    found = Sampler().sample(model, initial_states=backwards, num_sweeps=sweeps, **options)
    assert found.info == options
    assert np.array_equal(found.record.sample, starts)
