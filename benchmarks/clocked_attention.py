"""Each clocked attention objective beside its algorithm, on seeded cases with a clear winner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, count, islice, product
from typing import Any

import numpy as np

import foveate as fv
from benchmarks.frame import Figure
from foveate_model.machines import parse_machine
from foveate_model.network.constructions.mechanisms import ORTHOGONAL_ROUNDS
from foveate_model.network.noise import Noise
from foveate_sim.attention import choose_attention
from foveate_sim.attention.partition import partition
from foveate_sim.paging.plans import plan
from foveate_sim.paging.scene import Scene
from foveate_sim.reference import Reference

_LEAD = 0.02
_CASES = 40


@dataclass(frozen=True)
class Comparison:
    """An algorithm on a machine, and its objective.

    `lead` is the algorithm's margin in mean score. A `clear_lead` is a share of the score scale.
    """

    attention: str
    machine: str
    shape: tuple[int, ...]
    objective: Callable[[Any, Any, Scene, float], Any]
    lead: Callable[[Scene], float]
    clear_lead: float = _LEAD


@dataclass(frozen=True)
class Case:
    problem: fv.Problem
    focus: list[int]
    lead: float


def _blocks(scene: Scene) -> list[Any]:
    return [np.flatnonzero(row) for row in partition(scene, 2).membership.toarray()]


def _labels(scene: Scene) -> Any:
    return partition(scene, 2).membership.toarray().argmax(axis=0)


def _lead(scores: Any, k: int) -> float:
    """That of the last of k winners over the first loser."""
    return float(np.ptp(np.sort(scores)[-k - 1 :][:2]))


def _of_neurons(scene: Scene) -> float:
    return _lead(scene.scores(), 3)


def _of_a_threshold(scene: Scene) -> float:
    return min(np.abs(scene.scores() - 1.5 * scene.scores().mean()).min(), _of_neurons(scene))


def _of_blocks(scene: Scene, dt: float = 0.0) -> float:
    """The algorithm is greedy, so the best pair is no clear winner unless it has the best block."""
    blocks = _blocks(scene)
    alone = np.array([scene.scores(x).sum() for x in blocks])
    table = np.diag(alone) + dt * scene.fabric.synergies(blocks)
    totals = {x: table[np.ix_(x, x)].sum() / 2 for x in combinations(range(len(blocks)), 2)}
    return _lead([*totals.values()], 1) * (alone.argmax() in max(totals, key=totals.__getitem__))


def _of_windows(scene: Scene) -> float:
    """The least in any axis's turn."""
    scores, leads = scene.scores(scene.variables["s"]), []
    window = [np.arange(length) for length in scores.shape]
    for _, axis in product(range(ORTHOGONAL_ROUNDS), range(scores.ndim)):
        window[axis] = np.arange(scores.shape[axis])
        means = np.moveaxis(scores[np.ix_(*window)], axis, 0).mean(axis=(1, 2))
        window[axis] = np.argsort(means)[-2:]
        leads.append(_lead(means, 2))
    return min(leads)


COMPARISONS = {
    "queue": Comparison(
        "queue",
        "crossbar:3",
        (8,),
        lambda e, s, _, scale: fv.queue_attention(e, s, 3, score_scale=scale),
        _of_neurons,
    ),
    "variable queue": Comparison(
        "queue:above=1.5",
        "crossbar:3",
        (8,),
        lambda e, s, _, scale: fv.queue_attention(e, s, 3, above=1.5, score_scale=scale),
        _of_a_threshold,
    ),
    "blocks": Comparison(
        "blocks:k=2",
        "crossbar:4",
        (8,),
        lambda e, s, scene, scale: fv.block_attention(e, s, _labels(scene), 2, score_scale=scale),
        _of_blocks,
    ),
    "synergy": Comparison(
        "synergy:k=2",
        "crossbar:4",
        (8,),
        lambda e, s, scene, scale: fv.synergy_attention(e, s, _labels(scene), 2, score_scale=scale),
        lambda scene: _of_blocks(scene, 0.5),
        clear_lead=0.1,  # its network descends a quadratic form, which has local minima
    ),
    "orthogonal": Comparison(
        "orthogonal",
        "virtual:8",
        (3, 3, 3),
        lambda e, s, _, scale: fv.orthogonal_attention(e, s, (2, 2, 2), score_scale=scale),
        _of_windows,
    ),
}


def clear_cases(name: str, least_lead: float) -> Iterator[Case]:
    """Random rings with chords, at random states, of which one focus is clearly the best."""
    comparison = COMPARISONS[name]
    for seed in count():
        random = np.random.default_rng(seed)
        start = random.uniform(-0.6, 0.6, comparison.shape)
        s = fv.spin("s", comparison.shape, initial=start, jitter=0)
        flat, (near, far, field) = s.ravel(), random.normal(0, 0.6, (3, s.size))
        energy = flat @ (near * flat.roll(1) + far * flat.roll(3) + field)
        paged = plan(fv.Problem(energy), parse_machine(comparison.machine), "circuit", "rate")
        scene = Scene(paged.fabric(Noise(0), np.arctanh(start).ravel(), 1.0))
        scale = float(scene.scores().max())
        if (lead := comparison.lead(scene) / scale) >= least_lead:
            focus = next(choose_attention(comparison.attention, scene.machine)(scene))
            objective = comparison.objective(energy, s, scene, scale)
            yield Case(fv.Problem(objective, fv.Schedule(1)), sorted(focus.tolist()), lead)


def moved(problem: fv.Problem) -> list[int]:
    """The neurons that the first cycle relaxes."""
    *_, relax = Reference(problem, Noise(0), tolerance=1e-5).run()
    return np.flatnonzero(problem.network.by_name(np.ptp(relax.states, axis=0))["s"]).tolist()


def measure() -> Iterator[Figure]:
    for name, comparison in COMPARISONS.items():
        cases = islice(clear_cases(name, _LEAD), _CASES)
        missed = [case.lead for case in cases if moved(case.problem) != case.focus]
        measured = f"the algorithm's focus in {_CASES - len(missed)} of {_CASES}"
        measured += "".join(f"; one lead of {lead:.1%} missed" for lead in missed)
        target = f"all that lead by {comparison.clear_lead:.0%}"
        yield Figure(name, measured, "", target, max(missed, default=0) < comparison.clear_lead)
