"""The attention mechanisms as clocked objectives, beside their algorithms."""

from itertools import islice

import numpy as np
import pytest

import foveate as fv
from benchmarks.clocked_attention import COMPARISONS, clear_cases, moved
from foveate_model.network.constructions import colouring
from foveate_model.network.noise import Noise
from foveate_sim.reference import Reference

S, Y = fv.spin("s", 8, gain=1.5), fv.linear("y")
RING = -S @ S.roll(1) / 3 - np.array([0.8, 0.62, -0.1, -0.3, 0.2, 0.7, -0.45, 0.55]) @ S
PAIRS = np.arange(8) // 2


@pytest.mark.parametrize("cases", [2, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", COMPARISONS)
def test_each_objective_picks_the_focus_of_its_algorithm(name, cases):
    for case in islice(clear_cases(name, COMPARISONS[name].clear_lead), cases):
        assert moved(case.problem) == case.focus


def phases(objective, name, cycles):
    problem = fv.Problem(objective, fv.Schedule(cycles))
    for stretch in Reference(problem, Noise(0), tolerance=1e-5).run():
        if stretch.interval.stage.phase.name == name:
            yield [problem.network.by_name(u) for u in stretch.states]


def stale_scores(energy):
    """In each cycle, the largest error of a stored score, and how many were refreshed."""
    for before, after in phases(fv.queue_attention(energy, S, 1), "store", 3):
        fresh = fv.score(energy, S).evaluate(after | {"s": np.tanh(1.5 * after["s"])})
        yield np.abs(after["w"] - fresh).max(), np.count_nonzero(after["w"] - before["w"])


@pytest.mark.parametrize(
    ("energy", "refreshed"), [(RING, 3), (RING + (Y - 1) ** 2 + Y * S[3] / 2, 4)], ids=["s", "y"]
)
def test_stored_scores_stay_true_and_are_refreshed_only_near_the_focus(energy, refreshed):
    errors, counts = zip(*stale_scores(energy), strict=True)
    assert max(errors) < 1e-3
    assert counts[:2] == (8, refreshed)


def test_scores_go_stale_if_the_neighbours_are_forgotten(monkeypatch):
    monkeypatch.setattr(colouring, "neighbours", lambda *_: (np.eye(8), np.zeros(8)))
    assert max(error for error, _ in stale_scores(RING)) > 0.1


def test_the_stored_scores_of_blocks_and_pairs_stay_true():
    """Those of the second cycle are what a first cycle stores from the same state."""

    def stored(s, cycles):
        energy = RING.subs({S: s})
        *_, (_, after) = phases(fv.synergy_attention(energy, s, PAIRS, 1), "store", cycles)
        return after

    later = stored(S, 2)
    afresh = stored(fv.spin("s", 8, gain=1.5, initial=np.tanh(1.5 * later["s"]), jitter=0), 1)
    assert later["ω"] == pytest.approx(afresh["ω"], abs=1e-3)


@pytest.mark.parametrize("score", ["rate", "step"])
def test_a_weaker_block_that_cooperates_is_scheduled(score):
    x = fv.linear("x", 3)
    energy = x @ x / 2 - np.array([0.9, 0.8, 0.7]) @ x - 0.5 * x[0] * x[2]
    for attention, focus in (fv.block_attention, [0, 1]), (fv.synergy_attention, [0, 2]):
        ((_, after),) = phases(attention(energy, x, [7, 8, 9], 2, score=score), "relax", 1)
        assert np.flatnonzero(after["x"]).tolist() == focus


def test_blocks_that_do_not_touch_are_scheduled_by_their_own_scores():
    apart = fv.synergy_attention(np.linspace(0, 0.8, 8) @ S, S, PAIRS, 2)
    assert moved(fv.Problem(apart, fv.Schedule(1))) == [4, 5, 6, 7]


def test_a_focus_of_variable_size_is_never_empty():
    assert moved(fv.Problem(fv.queue_attention(RING, S, 3, above=100), fv.Schedule(1))) == [0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: fv.queue_attention(RING, Y, 1), "y is not free in the energy"),
        (lambda: fv.queue_attention(RING, S, 8), "from 1 to 7"),
        (lambda: fv.queue_attention(RING, S, 2, above=-1), "above is -1"),
        (lambda: fv.queue_attention(RING, S, 2, score_scale=0), "score scale is 0"),
        (lambda: fv.block_attention(RING, S, 2), r"a whole number for each neuron of s"),
        (lambda: fv.block_attention(RING, S, [[0, 1], [2]]), r"in the shape \(8,\)"),
        (lambda: fv.block_attention(RING, S, PAIRS / 2), "a whole number for each"),
        (lambda: fv.block_attention(RING, S, 0 * PAIRS), "one block"),
        (lambda: fv.block_attention(RING, S, PAIRS, 4), "from 1 to 3"),
        (lambda: fv.synergy_attention(RING, S, PAIRS, 2, dt=0), "dt is 0"),
        (lambda: fv.synergy_attention((x := fv.spin("x", 300)).sum(), x, range(300), 2), "to 256"),
        (lambda: fv.orthogonal_attention(RING, S, [2]), "two axes or more"),
        (lambda: fv.orthogonal_attention((x := fv.spin("x", (2, 3))).sum(), x, (1, 3)), "axis 1"),
    ],
)
def test_refusals(mistake, message):
    with pytest.raises(fv.InputError, match=message):
        mistake()
