"""Orthogonal windows: rows times columns."""

import numpy as np
import pytest

import foveate as fv
from foveate_sim.attention.orthogonal import Orthogonal

CITIES = np.random.default_rng(3).random((8, 2))


def foci(problem, machine, mechanism, visits=12):
    seen = []

    def watched(scene):
        for focus in mechanism(scene):
            seen.append({name: np.isin(x, focus) for name, x in scene.variables.items()})
            yield focus

    return fv.solve(problem, machine=machine, attention=watched, visits=visits), seen


@pytest.mark.parametrize("candidates", [0, 0.5])
@pytest.mark.parametrize(
    ("neurons", "shape"), [(3, [1, 1]), (15, [3, 3]), (20, [3, 4]), (500, [8, 8])]
)
def test_the_focus_is_a_product_with_its_own_multipliers(candidates, neurons, shape):
    _, seen = foci(fv.tsp(CITIES), f"virtual:{neurons}", Orthogonal(candidates))
    for focus in seen:
        np.testing.assert_array_equal(focus["V"], np.outer(focus["λ"], focus["μ"]))
        assert [focus["λ"].sum(), focus["μ"].sum()] == shape


@pytest.mark.parametrize("candidates", [0, 1])
def test_it_finds_where_the_scores_are(candidates):
    work = np.full((7, 9), 0.01)
    work[np.ix_([1, 5], [0, 7])] = 1
    x = fv.linear("x", work.shape)
    _, seen = foci(((x - work) ** 2).sum(), "virtual:4", Orthogonal(candidates), visits=1)
    np.testing.assert_array_equal(seen[0]["x"], work == 1)


def test_double_attention_evaluates_fewer_scores():
    problem = fv.tsp(np.random.default_rng(0).random((24, 2)))
    single, double = (foci(problem, "virtual:15", Orthogonal(c))[0].cost["scores"] for c in (0, 1))
    assert double < single / 3


@pytest.mark.parametrize("attention", ["orthogonal", "orthogonal:candidates=0.5"])
def test_a_third_of_the_neurons_find_a_short_tour(attention):
    problem = fv.tsp(CITIES)
    paged = fv.solve(problem, machine="virtual:24", attention=attention, dwell=5)
    assert paged.value <= 1.1 * fv.solve(problem).value


@pytest.mark.parametrize(
    ("problem", "machine", "message"),
    [
        (fv.spin("s", 9).sum(), "virtual:4", "needs one matrix of neurons"),
        (
            fv.spin("s", (3, 3)).sum() * fv.multiplier("all"),
            "virtual:4",
            "all has no row or column",
        ),
        (fv.tsp(CITIES), "virtual:2", "cannot hold a row and a column"),
        (fv.tsp(CITIES), "crossbar:16", "virtual:16"),
    ],
)
def test_refusals(problem, machine, message):
    with pytest.raises(fv.InputError, match=message):
        fv.solve(problem, machine=machine, attention="orthogonal")


@pytest.mark.parametrize("candidates", [0, 2])
def test_a_window_over_three_indices_finds_where_the_scores_are(candidates):
    work = np.full((5, 6, 4), 0.01)
    work[np.ix_([1, 4], [0, 5], [1, 3])] = 1
    x = fv.linear("x", work.shape)
    _, seen = foci(((x - work) ** 2).sum(), "virtual:8", Orthogonal(candidates), visits=1)
    np.testing.assert_array_equal(seen[0]["x"], work == 1)


@pytest.mark.parametrize(("summed", "neurons"), [([0, 1, 2], 20), ([(1, 2), (0, 2), (0, 1)], 14)])
def test_the_multipliers_of_lines_and_planes_come_with_their_indices(summed, neurons):
    x = fv.binary("x", (4, 4, 4), jitter=0.5)
    errors = [x.sum(axis=axes) - 1 for axes in summed]
    energy = sum(
        (e * (e / 2 + fv.multiplier(f"λ{k}", e.shape))).sum() for k, e in enumerate(errors)
    )
    for focus in foci(energy, f"virtual:{neurons}", Orthogonal(), visits=3)[1]:
        assert focus["x"].sum() == 8
        for k, axes in enumerate(summed):
            np.testing.assert_array_equal(focus[f"λ{k}"], focus["x"].any(axis=axes))
