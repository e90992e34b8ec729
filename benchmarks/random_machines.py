"""Seeded random machines with a problem for each, on which the Verilog meets its models."""

import csv
import random
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

import foveate as fv
from foveate.build.jobs import RunOptions
from foveate.build.prediction import ModelRun
from foveate.verify.cosim.options import ChipOptions, SimulatorOptions
from foveate.verify.cosim.paged.loop import PagedLoop
from foveate_model.machines.build import PHASES
from foveate_model.problems.formulations import formulate
from foveate_model.problems.problem import Problem

_DEEP = 3000  # words, for which a memory needs banks


def glass(graph: Any, seed: int = 0) -> Problem:
    """Couplings and fields of both signs, on a graph whose nodes are numbered in sorted order."""
    dice = np.random.default_rng(seed)
    weights = dict(zip(graph.edges, dice.uniform(-1, 1, len(graph.edges)), strict=True))
    nx.set_edge_attributes(graph, weights, "weight")
    couplings = nx.to_numpy_array(graph, nodelist=sorted(graph))
    return formulate(fv.ising(couplings, dice.uniform(-0.3, 0.3, len(graph))))


def lattice(width: int, height: int, periodic: str = "", seed: int = 0) -> Problem:
    return glass(nx.grid_2d_graph(height, width, ("y" in periodic, "x" in periodic)), seed)


def membrane(width: int, height: int, seed: int = 0) -> Problem:
    image = np.random.default_rng(seed).normal(0.3 + 0.4 * np.tri(height, width), 0.05)
    return formulate(fv.membrane(image.clip(0, 1), smoothness=4, line_cost=0.03))


def paged_loop(
    problem: Problem,
    machine: str,
    options: dict[str, Any],
    run: dict[str, Any],
    chip: ChipOptions | None = None,
) -> PagedLoop:
    """Under Icarus. With no `chip`, the model and not ngspice stands behind an analog array."""
    options = {"array": "analog", **options}
    return PagedLoop(problem, machine, options, RunOptions(**run), chip, SimulatorOptions("icarus"))


def random_loop(seed: int, scale: int = 1) -> PagedLoop:
    """Each kind of machine, array and memory in turn, with all else drawn at random.

    A `scale` of 2 doubles the greatest sides and delays, and allows deep memories.
    """
    dice = random.Random(seed)
    options: dict[str, Any] = {
        "array": ("digital", "analog")[seed // 2 % 2],
        "memory": ("internal", "external")[(seed + seed // 2 + seed // 4) % 2],
        "weight_bits": dice.randint(4, 12),
        "weight_range": 2.0 ** dice.randint(-2, 3),
        "state_bits": dice.randint(10, 16),
        "output_bits": dice.randint(4, 11),
        "score_bits": dice.randint(6, 20),
        **{f"{x}_clocks": dice.randint(1, 5 * scale) for x in ("tau", "dead", "dac", "adc")},
    }
    problem, shape, attention, room = (_crossbar if seed % 2 else _torus)(dice, seed, scale)
    if dice.random() < 0.3:
        # An analog array then comes to rest, and skips what is left of a tick.
        problem = replace(problem, schedule=replace(problem.schedule, noise=0.0))
    options |= room | {"converters": dice.randint(1, min(int(np.prod(shape)), 3 * scale))}
    machine = f"{'crossbar' if seed % 2 else 'torus'}:{'x'.join(map(str, shape))}"
    run = {"attention": attention, "visits": 14, "cycles": 3, "dwell": 2, "seed": seed}
    return paged_loop(problem, machine, options, run)


_Draw = tuple[Problem, list[int], str, dict[str, Any]]


def _crossbar(dice: random.Random, seed: int, scale: int) -> _Draw:
    cells, size = dice.randint(1, 6 * scale**2), dice.randint(2, 14 * scale**2)
    graph = nx.gnp_random_graph(size, dice.random() / scale**2, seed)
    spare = [dice.choice([dice.randint(1, 9), _DEEP][:scale]) for _ in range(2)]
    room = {"neurons": size + spare[0] - 1, "links": 2 * len(graph.edges) + spare[1]}
    return glass(graph, seed), [cells], dice.choice(["queue", "queue:ageing=0", "cyclic"]), room


def _torus(dice: random.Random, seed: int, scale: int) -> _Draw:
    sides = [dice.randint(1, 4 * scale) for _ in range(2)]
    width, height = (dice.choice([x, 2 * x, dice.randint(1, 8 * scale), 7]) for x in sides)
    lengths = {"x": width, "y": height}
    periodic = "".join(x for x, length in lengths.items() if length > 2 > dice.randint(0, 3))
    is_membrane = dice.random() < 0.25 and min(width, height) > 1
    problem = (
        membrane(width, height, seed) if is_membrane else lattice(width, height, periodic, seed)
    )
    mesh = paged_loop(problem, "torus:1x1", {}, {}).job.mapping.machine.mesh
    assert mesh is not None
    spare = dice.choice([dice.randint(0, 3), _DEEP // mesh.width][:scale])
    room = {"mesh": f"{mesh.width + dice.randint(0, 3)}x{mesh.height + spare}"}
    rolling = ["rolling", "rolling:jump=1", "rolling:jump=40,ageing=0"]
    return problem, sides, dice.choice([*rolling, "blocks", "blocks:ageing=0", "cyclic"]), room


def read_visits(folder: Path) -> list[dict[str, int]]:
    """The rows of a co-simulation's `visits.csv`."""
    with (folder / "visits.csv").open() as table:
        return [{name: int(x) for name, x in row.items()} for row in csv.DictReader(table)]


def clock_errors(loop: PagedLoop, clocks: int, visits: list[dict[str, int]]) -> dict[str, float]:
    """How far the cycle model is above the Verilog's `clocks`, and above each phase's, as a share.

    The table counts a visit a few clocks before its last phase ends, so the phases are compared
    from the end of the first visit to the end of the last.
    """
    run = ModelRun(loop.job)
    first, *_, last = (dict(run.timing.phases) for _ in run.visits)
    counted = {x: sum(visit[f"{x}_clocks"] for visit in visits[1:]) for x in PHASES}
    errors = {x: (last[x] - first[x]) / counted[x] - 1 for x in PHASES}
    return {"all": run.timing.clocks / clocks - 1, **errors}
