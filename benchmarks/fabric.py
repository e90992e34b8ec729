"""The digital machines' own Verilog under Verilator: its answers, its clocks and its mismatches."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.frame import Figure, Unavailable, instance, published
from benchmarks.oracles import graph_cut
from foveate.cosim.run import CosimResult, cosimulate
from foveate.design import Design
from foveate_hdl.arrays.digital import step_clocks
from foveate_model.errors import ToolError

SEEDS = range(3)
_TORI = ("torus:4x4", "torus:8x8")
_CUTS = (
    ("g05_60.0", ["crossbar:16"], 0.99),
    ("G14.txt", ["crossbar:16"], 0.98),
    ("G11.txt", _TORI, 0.97),
)

Visits = list[dict[str, int]]


def measure() -> Iterator[Figure]:
    for file, machines, target in _CUTS:
        ((_, best),) = published(f"maxcut/{file}").values()
        for machine in machines:
            runs = _runs(instance(f"maxcut/{file}"), machine)
            share = median(result.value or 0 for result, _ in runs) / best
            work = f"{file}, {machine}"
            yield Figure(
                work, f"{share:.2%} of the best", target=f"{target:.0%}", met=share >= target
            )
            yield from _pace(work, machine, runs)

    coins = instance("images/coins-48x32.png", means=(0.25, 0.65), smoothness=0.05)
    exact = coins.score(graph_cut(coins))
    for machine in _TORI:
        runs, work = _runs(coins, machine), f"coins-48x32, {machine}"
        excess = median(result.value or 0 for result, _ in runs) / exact - 1
        yield Figure(work, f"+{excess:.2%} on the graph cut", target="+2%", met=excess <= 0.02)
        yield from _pace(work, machine, runs)


def _runs(problem: Any, machine: str) -> list[tuple[CosimResult, Visits]]:
    runs = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            try:
                result = cosimulate(problem, machine, folder, seed=seed, simulator="verilator")
            except ToolError as missing:
                raise Unavailable(str(missing)) from None
            with Path(folder, "visits.csv").open() as table:
                visits = [
                    {name: int(x) for name, x in row.items()} for row in csv.DictReader(table)
                ]
        runs.append((result, visits))
    return runs


def _pace(work: str, machine: str, runs: list[tuple[CosimResult, Visits]]) -> Iterator[Figure]:
    mismatches = sum(result.mismatches for result, _ in runs)
    yield Figure(work, f"{mismatches} mismatches", target="0", met=not mismatches)
    (result, visits), build = runs[0], Design(machine, array="digital").build
    phases = (
        f"{name.removesuffix('_clocks')} {sum(x[name] for x in visits) / len(visits):.0f}"
        for name in visits[0]
        if name.endswith("_clocks")
    )
    yield Figure(
        work,
        f"{len(visits)} visits of {result.clocks / len(visits):.0f} clocks ({', '.join(phases)})",
        f"{result.cost['updates'] / result.clocks:.3f} updates a clock, "
        f"against a peak of {build.cells / step_clocks(build):.3f}; {result.seconds:.0f} s",
    )
