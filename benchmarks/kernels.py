"""Each coarse kernel's rate, beside the rate at which the core can load its outputs."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from benchmarks import generated
from benchmarks.frame import SEEDS, Figure, timed
from foveate_model.dynamics import parse_dynamics
from foveate_model.problems.maxcut import MaxCut
from foveate_sim.kernels.lanes import WIDE_LANES, Bytes, kernel, load_wide, store, zeros
from foveate_sim.solvers.steppers import choose_stepper

# What a link must read of its neighbour, in one replica.
BYTES_OF_A_LINK = {"hopfield": 4, "oscillator": 8, "bifurcation": 1, "cim": 4, "pbit": 1, "cosm": 2}
_ROWS, _PASSES = 512, 20_000
_DENSE_SWEEPS = 200


def measure() -> Iterator[Figure]:
    bandwidth = _bandwidth()
    yield Figure("loads from the first cache", f"{bandwidth / 1e9:.0f} GB/s")
    graphs = {"degree 20": generated.random_graph(2000, 20), "lattice": generated.lattice(100, 200)}
    for family, graph in graphs.items():
        for name, size in BYTES_OF_A_LINK.items():
            rate = graph.weights.nnz / _sweep_seconds(graph, name, 400)
            limit = f"limit {bandwidth / size / 1e9:.0f}, of which {rate * size / bandwidth:.0%}"
            yield Figure(f"{family}, {name}", f"{rate / 1e9:.1f}·10⁹ links a second", limit)
    dense = generated.complete_graph(2000)
    first, now = (_sweep_seconds(dense, name, _DENSE_SWEEPS) for name in ("hopfield", None))
    measured = f"{now * 1e6:.0f} µs, {first / now:.1f} times faster"
    peer = f"release 1's kernel, which is hopfield's: {first * 1e6:.0f} µs"
    yield Figure("2,000 dense ±1, a sweep", measured, peer, "4 times", first >= 4 * now)


def _sweep_seconds(graph: MaxCut, name: str | None, steps: int) -> float:
    """Those of one replica."""
    stepper = choose_stepper(graph, None, None if name is None else parse_dynamics(name))
    runs = [timed(list, stepper.start(seed, 0, steps).advance())[1] for seed in SEEDS]
    return median(runs) / steps / stepper.lanes


@kernel
def _add_up(rows: Bytes, passes: int) -> None:
    a = b = c = d = load_wide(rows, 0)
    for _ in range(passes):
        for i in range(0, _ROWS, 4):
            a, b = a + load_wide(rows, i), b ^ load_wide(rows, i + 1)
            c, d = c - load_wide(rows, i + 2), d + load_wide(rows, i + 3)
        store(rows, len(rows) - 1, (a ^ b) + (c ^ d))  # or the compiler would skip the passes


def _bandwidth() -> float:
    """In bytes a second, of a loop that does nothing else."""
    rows = zeros(_ROWS, lanes=WIDE_LANES, dtype=np.int8)
    return rows.nbytes * _PASSES / min(timed(_add_up, rows, _PASSES)[1] for _ in SEEDS)
