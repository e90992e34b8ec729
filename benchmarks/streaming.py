"""The streaming machines' answers within their budgets of clocks, on the model and the Verilog."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Any

import numpy as np

from benchmarks.frame import Figure, instance, published, solves
from benchmarks.oracles import graph_cut
from foveate.hdl import Design, cosimulate
from foveate.problems import segmentation
from foveate.solver.solving import solve
from foveate_model.machines.compatibility import require_quadratic
from foveate_model.problems.formulations import formulate
from foveate_model.problems.problem import Problem

SEEDS = range(15)
IMAGE: dict[str, Any] = {"means": (0.25, 0.65), "smoothness": 0.05}


@dataclass(frozen=True)
class Goal:
    """A machine must come within a `gap` of a file's best value, as a share, in its `clocks`."""

    machine: str
    file: str
    gap: float
    clocks: int = 0
    options: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return ", ".join([self.machine, *map(str, self.options.values()), self.name])

    @property
    def name(self) -> str:
        return self.file.partition("/")[2].removesuffix(".txt")

    @cached_property
    def problem(self) -> Problem:
        return formulate(instance(self.file, **IMAGE if self.file.startswith("images") else {}))

    @cached_property
    def best(self) -> float:
        if known := published(self.file):
            return known[self.file][1]
        image: Any = self.problem.instance
        return float(image.score(graph_cut(image)))

    @cached_property
    def design(self) -> Design:
        return Design(self.machine, problem=self.problem, **self.options)

    def shortfall(self, value: float | None) -> float:
        sign = 1 if self.problem.sense == "min" else -1
        return np.inf if value is None else sign * (value - self.best) / abs(self.best)


GOALS = (
    Goal("lattice:100", "maxcut/G11.txt", 0.02, 6_000),
    Goal("lattice:100", "maxcut/G81.txt", 0.02, 60_000),
    Goal("lattice:100", "maxcut/G81.txt", 0.01, 400_000, {"dynamics": "cosm"}),
    Goal("lattice:64", "images/coins.png", 0.0025, 50_000),
    Goal("sparse:64", "maxcut/G1.txt", 0.01, 10_000),
    Goal("sparse:64", "maxcut/G22.txt", 0.01, 20_000),
)


def measure() -> Iterator[Figure]:
    for goal in GOALS:
        yield on_the_model(goal)
    yield after_an_edit()
    for goal in GOALS:
        yield on_the_verilog(goal)


def on_the_model(goal: Goal) -> Figure:
    run = {"machine": goal.machine, "clocks": goal.clocks, **goal.options}
    results: list[Any] = solves(goal.problem, SEEDS, **run)
    gaps, clocks = [goal.shortfall(x.value) for x in results], max(x.clocks for x in results)
    measured = (
        f"{median(gaps):.2%} from the best ({min(gaps):.2%} to {max(gaps):.2%}); "
        f"{results[0].cycles:,} sweeps in {clocks:,} clocks at most"
    )
    met = median(gaps) <= goal.gap and clocks <= goal.clocks
    return Figure(str(goal), measured, target=f"{goal.gap:.2%} in {goal.clocks:,}", met=met)


def on_the_verilog(goal: Goal) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        result = cosimulate(goal.problem, goal.design, folder, clocks=goal.clocks)
    measured = f"{result.value:g} in {result.clocks:,} clocks; {result.mismatches} mismatches"
    met = not result.mismatches and result.clocks == result.predicted_clocks
    return Figure(f"{goal}, Verilog", measured, target="as the model", met=met)


def after_an_edit() -> Figure:
    """Each seed fills a random 16×16 square of a crop with the grey that it is least like."""
    image, gains = instance("images/coins.png", **IMAGE).image[:256, :256], []
    before: Any = solve(segmentation(image, **IMAGE), machine="lattice:64")
    for seed in SEEDS:
        y, x = np.random.default_rng(seed).integers(0, 256 - 16, 2)
        edited = image.copy()
        square = edited[y : y + 16, x : x + 16]
        square[:] = IMAGE["means"][int(square.mean() < np.mean(IMAGE["means"]))]
        problem = segmentation(edited, **IMAGE)
        after: Any = solve(problem, machine="lattice:64", init=before)
        machine: Any = Design(**after.design).hardware
        gains.append(after.cost["sweeps"] * _sweep_clocks(machine, problem) / after.clocks)
    measured = f"{median(gains):.1f} times fewer clocks ({min(gains):.1f} to {max(gains):.1f})"
    return Figure("lattice:64, a 16×16 edit", measured, target="5", met=median(gains) >= 5)


def _sweep_clocks(machine: Any, problem: Problem) -> int:
    return int(machine.compile(require_quadratic(machine, problem)).sweep_clocks)
