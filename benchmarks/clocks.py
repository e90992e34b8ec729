"""The cycle model against the Verilog's counters on random machines, and what it costs to run.

The model was written, and first compared, on seeds below 100.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np

from benchmarks.frame import Figure
from benchmarks.random_machines import clock_errors, glass, lattice, random_order, read_visits
from foveate.cosim.order import Order
from foveate.cosim.paged import carry_out
from foveate.prediction import ModelRun
from foveate_sim.attention import choose_attention
from foveate_sim.paging.loop import visit

SEEDS = range(100, 132)
TARGET = 0.05
_VISITS = 1000


def measure() -> Iterator[Figure]:
    yield from _costs()
    found = [_errors(random_order(seed, scale=1 + seed // 8 % 2)) for seed in SEEDS]
    for name in found[0]:
        errors = np.abs([each[name] for each in found])
        yield Figure(
            "all clocks" if name == "all" else f"phase_{name}",
            f"{np.sum(errors == 0)} of {len(errors)} exact; "
            f"mean error {errors.mean():.2%}, worst {errors.max():.2%}",
            target=f"{TARGET:.0%}",
            met=errors.max() <= TARGET,
        )


def _errors(order: Order) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        result = carry_out(order, Path(name), simulator="icarus")
        assert not result.mismatches, result.differences
        return clock_errors(order, result.clocks, read_visits(Path(name)))


def _costs() -> Iterator[Figure]:
    graph = glass(nx.random_regular_graph(6, 256, seed=0))
    for problem, machine in (lattice(32, 32), "torus:8x8"), (graph, "crossbar:16"):
        for array in ("digital", "analog"):
            order = Order(problem, machine, {"array": array}, {"visits": _VISITS})
            pairs = [[_visit(order, x) for x in (True, False)] for _ in range(5)]
            timed_run, bare = np.min(pairs, axis=0)
            added = f"{(timed_run - bare) * 1e6:.0f} µs more than a visit's {bare * 1e6:.0f}"
            yield Figure(f"{machine}, {array}", added)


def _visit(order: Order, counts_clocks: bool) -> float:
    """The processor's seconds for one."""
    job, run = order.job, ModelRun(order.job, order.attention)
    mechanism = choose_attention(order.attention, job.build.machine)
    bare = visit(run.pager, mechanism, job.schedule, job.visits, job.counted_dwell)
    started = time.process_time()
    made = sum(1 for _ in (run.visits if counts_clocks else bare))
    return (time.process_time() - started) / made
