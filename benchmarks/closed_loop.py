"""The emitted Verilog with its analog array in ngspice, on default options."""

import tempfile
from collections.abc import Iterator
from statistics import median
from typing import Any

import foveate as fv
from benchmarks.frame import Figure, instance, published
from benchmarks.oracles import graph_cut
from foveate.verify.cosim.result import CosimResult

_IMAGE, _GRAPH = "images/coins-48x32.png", "maxcut/g05_60.0"
_SEEDS = range(3)
_MOST_SECONDS = 300


def measure() -> Iterator[Figure]:
    image = instance(_IMAGE, means=(0.25, 0.65), smoothness=0.05)
    result = _loop(image, "torus:8x8", seed=0)
    yield from _soundness(_IMAGE, [result])
    excess = result.value / image.score(graph_cut(image)) - 1
    yield Figure(_IMAGE, f"{excess:+.2%} over the graph cut", "", "+3%", excess <= 0.03)

    results = [_loop(instance(_GRAPH), "crossbar:16", seed) for seed in _SEEDS]
    yield from _soundness(_GRAPH, results)
    cuts = [result.value or 0 for result in results]
    share = median(cuts) / published(_GRAPH)[_GRAPH][1]
    yield Figure(_GRAPH, f"cuts {cuts}: median {share:.1%} of the best", "", "99%", share >= 0.99)


def _loop(problem: Any, machine: str, seed: int) -> CosimResult:
    with tempfile.TemporaryDirectory() as folder:
        return fv.hdl.cosimulate(problem, machine, folder, array="analog", seed=seed)


def _soundness(name: str, results: list[CosimResult]) -> Iterator[Figure]:
    mismatches, error = sum(x.mismatches for x in results), max(x.max_error or 0 for x in results)
    is_sound = not mismatches and all(x.agrees for x in results)
    yield Figure(name, f"{mismatches} mismatches, largest error {error:.1e}", "", "0", is_sound)
    seconds = max(x.seconds for x in results)
    measured = f"{results[0].visits} visits in {seconds:.0f} s under {results[0].simulator}"
    yield Figure(name, measured, "", f"{_MOST_SECONDS} s", seconds < _MOST_SECONDS)
