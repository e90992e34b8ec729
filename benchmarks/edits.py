"""The work to mend a 256×256 segmentation after a local edit, beside full sweeps and a FIFO."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

import foveate
from benchmarks.frame import Figure, instance
from foveate_model.machines import parse_machine
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats, Ints
from foveate_sim.attention import choose_attention
from foveate_sim.paging.checkpoint import Checkpoint
from foveate_sim.paging.fabric_model import Cost
from foveate_sim.paging.loop import visit
from foveate_sim.paging.plans import plan
from foveate_sim.paging.scene import Scene

SIDE, PATCH, EDITS = 256, 16, 9
TORUS, CROSSBAR = "torus:16x16", "crossbar:256"
SHARE_OF_DROP = 0.999
MOST_SWEEPS, MOST_VISITS = 150, 1000


def fifo(scene: Scene) -> Iterator[Ints]:
    """A work list that starts with the edit, and takes on the neighbours of whatever moves."""
    waiting = deque(scene.refresh().tolist())
    while waiting:
        focus = np.array([waiting.popleft() for _ in range(min(scene.capacity, len(waiting)))])
        before = scene.v[focus]
        yield focus
        stirred = scene.couplings[focus[scene.v[focus] != before]].indices
        waiting.extend(np.setdiff1d(stirred, waiting).tolist())


def block_fifo(scene: Scene) -> Iterator[Ints]:
    """The same with a torus's blocks, where a move counts if it is above 10⁻⁴."""
    side = scene.machine.shape[0]

    def blocks(neurons: Ints) -> list[tuple[int, int]]:
        return sorted({(i % SIDE // side, i // SIDE // side) for i in neurons.tolist()})

    waiting = deque(blocks(scene.refresh()))
    while waiting:
        x, y = waiting.popleft()
        focus = scene.window(x * side, y * side)
        before = scene.v[focus]
        yield focus
        stirred = scene.couplings[focus[np.abs(scene.v[focus] - before) > 1e-4]].indices
        waiting.extend([block for block in blocks(stirred) if block not in waiting])


ON_THE_TORUS: dict[str, dict[str, Any]] = {
    "rolling": {"attention": "rolling"},
    "blocks": {"attention": "blocks"},
    "FIFO of blocks": {"attention": block_fifo},
}
ON_THE_CROSSBAR: dict[str, dict[str, Any]] = {
    "queue": {"machine": CROSSBAR},
    "queue:above=1": {"machine": CROSSBAR, "attention": "queue:above=1"},
    "queue, rate score": {"machine": CROSSBAR, "score": "rate"},
    "FIFO of neurons": {"machine": CROSSBAR, "attention": fifo},
}
JUDGED = ("rolling", "blocks", "queue")


def measure() -> Iterator[Figure]:
    image = instance("images/camera.png").image[64 : 64 + SIDE, 128 : 128 + SIDE]
    two_label = partial(foveate.segmentation, means=(0.25, 0.65), smoothness=0.05)
    yield from _compare("two-label", image, two_label, ON_THE_TORUS | ON_THE_CROSSBAR)
    usual: Any = foveate.membrane(image).instance
    membrane = partial(foveate.membrane, smoothness=usual.smoothness, line_cost=usual.line_cost)
    yield from _compare("membrane", image, membrane, ON_THE_TORUS)


def _compare(
    model: str, image: Floats, make: Callable[[Floats], Problem], rivals: dict[str, dict[str, Any]]
) -> Iterator[Figure]:
    """An edit on which a rival stops short of the goal counts as no saving at all."""
    savings: dict[str, list[float]] = {name: [] for name in rivals}
    words: dict[str, list[float]] = {name: [] for name in rivals}
    scores = {options.get("score", "step") for options in rivals.values()}
    earlier = {score: _at_rest(make(image), score) for score in scores}
    for edited in _edits(image):
        problem = make(edited)
        whole = {"machine": f"torus:{SIDE}x{SIDE}", "attention": "cyclic", "dwell": 1}
        sweeps = list(_descent(problem, earlier["step"], MOST_SWEEPS, **whole))
        first, last = sweeps[0][0], sweeps[-1][0]
        if last == first:
            continue  # the edit changes no label
        goal = first - SHARE_OF_DROP * (first - last)
        full = next(cost for energy, cost in sweeps if energy <= goal)
        for name, options in rivals.items():
            run = _descent(problem, earlier[options.get("score", "step")], MOST_VISITS, **options)
            cost = next((cost for energy, cost in run if energy <= goal), None)
            savings[name].append(full.updates / (cost.updates + cost.scores) if cost else 0.0)
            words[name].append(cost.words if cost else np.nan)

    for name, ratios in savings.items():
        short = f"{ratios.count(0)} of {len(ratios)} edits fell short"
        measured = f"{median(ratios):.0f} times less work; {short}"
        judged = {"target": "20", "met": median(ratios) >= 20} if name in JUDGED else {}
        yield Figure(f"{model}, {name}", measured, **judged)
    fewer = float(np.nanmedian(np.divide(words["blocks"], words["rolling"])))
    measured = f"rolling moves {fewer:.2f} times fewer than blocks"
    yield Figure(f"{model}, words", measured, target="1.5", met=fewer >= 1.5)


def _at_rest(problem: Problem, score: str) -> Checkpoint:
    result: Any = foveate.solve(problem, machine=TORUS)
    result = foveate.solve(problem, machine=TORUS, init=result, score=score, visits=10**5)
    end: Checkpoint = result._end
    return end


def _edits(image: Floats) -> Iterator[Floats]:
    """Each turns one square, at a random place, into its negative."""
    for x, y in np.random.default_rng(0).integers(0, SIDE - PATCH, (EDITS, 2)):
        edited = image.copy()
        edited[y : y + PATCH, x : x + PATCH] = 1 - image[y : y + PATCH, x : x + PATCH]
        yield edited


def _descent(
    problem: Problem, earlier: Checkpoint, visits: int, machine: str = TORUS, **options: Any
) -> Iterator[tuple[float, Cost]]:
    """The exact energy and the cost so far, at the start and after each visit."""
    run = plan(problem, parse_machine(machine), score=options.get("score", "step"))
    run = replace(run.descending(earlier), dwell=options.get("dwell", run.dwell))
    fabric, attention = run.start(Noise(0)), choose_attention(options.get("attention"), run.machine)

    def now() -> tuple[float, Cost]:
        return problem.answer(fabric.state(), fabric.gain).value or 0.0, replace(fabric.cost)

    yield now()
    for _ in visit(fabric, attention, run.schedule, visits, run.dwell):
        yield now()
