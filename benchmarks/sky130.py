"""A Max-Cut network of 16 neurons in SKY130 transistors, at three corners."""

import os
import tempfile
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np

import foveate as fv
from benchmarks.frame import ROOT, Figure, Unavailable

_GRAPH = "cubic16.txt"
_CYCLES = 10
_SEEDS = range(4)


def measure() -> Iterator[Figure]:
    if "PDK_ROOT" not in os.environ:
        raise Unavailable("no SKY130 models: name their folder in PDK_ROOT")
    problem = fv.read(ROOT / "examples" / _GRAPH)
    optimum = best_cut(problem.instance)
    lot = fv.chip_yield(problem, fv.Devices(), cycles=_CYCLES, target=optimum)
    yield Figure(_GRAPH, f"the ideal model reaches {optimum} in {lot.flawless.share:.0%} of runs")
    model = [fv.solve(problem, cycles=_CYCLES, seed=seed).value for seed in _SEEDS]
    for corner in ("tt", "ss", "ff"):
        work, runs = f"{_GRAPH} at {corner}", [_run(problem, corner, seed) for seed in _SEEDS]
        cuts, error = [x.value for x in runs], max(x.max_error for x in runs)
        yield Figure(work, f"cuts {cuts}", f"ideal model {model}", f"{optimum}", optimum in cuts)
        yield Figure(work, f"fitted model off by {error:.1%}", "", "5%", error <= 0.05)
        settled, energy, seconds = (
            median(getattr(x, key) for x in runs) for key in ("settling_time", "energy", "seconds")
        )
        yield Figure(
            work,
            f"medians: settled after {settled * 1e6:.0f} µs, {energy * 1e9:.0f} nJ, "
            f"simulated in {seconds:.0f} s; τ = {max(x.tau for x in runs) * 1e6:g} µs",
        )


def best_cut(graph: Any) -> int:
    """By trying every cut."""
    sides = np.arange(2**graph.size)[:, None] >> np.arange(graph.size) & 1
    return int(((sides @ graph.weights) * (1 - sides)).sum(axis=1).max())


def _run(problem: Any, corner: str, seed: int) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return fv.spice.run(
            problem, folder, cells="sky130", corner=corner, cycles=_CYCLES, seed=seed
        )
