"""The cycle model against the Verilog's counters on random machines, and what it costs to run.

The model was written, and first compared, on seeds below 100.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from benchmarks.frame import Figure, timed
from benchmarks.random_machines import (
    clock_errors,
    glass,
    lattice,
    paged_loop,
    random_loop,
    read_visits,
)
from foveate.build.prediction import ModelRun
from foveate.verify.cosim.paged.loop import PagedLoop

SEEDS = range(100, 132)
TARGET = 0.01
_VISITS = 1000


def measure() -> Iterator[Figure]:
    yield from _costs()
    found = [_errors(random_loop(seed, scale=1 + seed // 8 % 2)) for seed in SEEDS]
    for name in found[0]:
        errors = np.abs([each[name] for each in found])
        yield Figure(
            "all clocks" if name == "all" else f"phase_{name}",
            f"{np.sum(errors == 0)} of {len(errors)} exact; "
            f"mean error {errors.mean():.2%}, worst {errors.max():.2%}",
            target=f"{TARGET:.0%}",
            met=errors.max() <= TARGET,
        )


def _errors(loop: PagedLoop) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        result = loop.execute(Path(name))
        assert not result.mismatches, result.differences
        return clock_errors(loop, result.clocks, read_visits(Path(name)))


def _costs() -> Iterator[Figure]:
    graph = glass(nx.random_regular_graph(6, 256, seed=0))
    for problem, machine in (lattice(32, 32), "torus:8x8"), (graph, "crossbar:16"):
        for array in ("digital", "analog"):
            loop = paged_loop(problem, machine, {"array": array}, {"visits": _VISITS})
            whole, counting = _visit_seconds(loop)
            share = f"{counting * 1e6:.0f} µs of a visit's {whole * 1e6:.0f}"
            yield Figure(f"{machine}, {array}", share)


def _visit_seconds(loop: PagedLoop) -> tuple[float, float]:
    """The medians for a whole visit, and for the cycle model's part of it."""
    run, spent = ModelRun(loop.job), [0.0]

    def watch(stage: Callable[..., None], *arguments: Any) -> None:
        spent[-1] += timed(stage, *arguments)[1]

    for name in ("chose", "swapped", "stored"):
        setattr(run.timing, name, partial(watch, getattr(run.timing, name)))
    ends = []
    for _ in run.visits:
        ends.append(time.perf_counter())
        spent.append(0.0)
    return float(np.median(np.diff(ends))), float(np.median(spent))
