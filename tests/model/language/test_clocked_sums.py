"""Phases, their order, their notation, and the mistakes that are reported in the user's terms."""

import math

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser
from scipy.sparse import csr_matrix

import foveate as fv
from foveate_model.network.noise import Noise

x, y, chi = fv.linear("x", 3), fv.spin("y", 3), fv.binary("χ", 3)
E = (x @ y + (x**2).sum() / 2).named("E")


def order(objective):
    return [stage.number for stage in fv.Problem(objective).network.cycle]


def test_nested_sums_repeat():
    a, b, c = x.sum(), y.sum(), chi.sum()
    assert order(a ^ fv.clocked(b, fv.clocked(c, repeat=2), repeat=2)) == [1, 2, 3, 3, 2, 3, 3]
    assert order(a + b ^ c + a) == [1, 2]


def test_a_phase_that_is_used_twice_has_one_clock():
    first = fv.phase(x.sum())
    assert order(first ^ y.sum() ^ first) == [1, 2, 1]


def test_blocks_hold_all_the_other_variables():
    stages = fv.Problem(fv.blocks(E, [x, y])).network.stages
    assert [[m.variable.name for m in stage.motions] for stage in stages] == [["x"], ["y"]]


def test_text_is_the_papers_notation():
    inner = fv.clocked(
        fv.phase(E.subs({x: x.held, y: y.when(chi)}), "relax"), chi @ x.held, repeat=3
    )
    cycle = ((x - fv.grad(E, y).held) ** 2).sum() / 2 ^ inner
    assert str(cycle).splitlines() == [
        "  ‖x − ∇E[x̄]‖²/2",
        "⊕ (E[x̄, y{χ}]    (relax)",
        "⊕ Σ χ·x̄)×3",
    ]
    assert str(2 - np.eye(3) @ x[::-1] * (y + 1)) == "2 − (A x[::-1])·(y + 1)"
    assert str(x - np.arange(3)) == "x − a"
    assert str(fv.score(E, y).held * y.at_rate(chi)) == "E;[ȳ, x̄]·y⟨χ⟩".replace("ȳ", "y\u0304")


def test_notebooks_get_latex_in_which_names_stay_text():
    odd = fv.linear("a_b$%{", 3)
    objective = (fv.grad(E, x).held * odd.when(chi)).sum() ** 2 - (odd.T[1:] ** 2).held.sum()
    latex = objective._repr_latex_()
    assert r"\nabla E" in latex
    assert r"\text{a}{\_}\text{b}{\$}{\%}{\{}" in latex
    assert MathTextParser("path").parse(latex).width > 0
    assert fv.Problem(x.sum() ^ y.sum())._repr_latex_().count(r"\oplus") == 1


def test_clocked_sums_add_phase_by_phase():
    def nested(first, second, **options):
        return fv.clocked(first, fv.clocked(second, first, repeat=3), **options)

    pull, push = fv.phase(x @ x, "pull"), fv.phase(x.sum(), duration=2, winners=(chi, 1))
    other = nested(fv.phase(y @ y, "tidy"), fv.phase(y @ chi, duration=2), energy=E)
    total = sum([nested(pull, push), other])
    expected = nested(fv.phase(x @ x + y @ y, "pull, tidy"), fv.phase(x.sum() + y @ chi))
    assert str(total) == str(expected)
    assert [(x.duration, bool(x.winners)) for x in total.phases()] == [(10, False), (2, True)]
    assert total.energy.key == (x.sum() + E).key


def second_phase(objective):
    return fv.Problem(x.sum() ^ fv.phase(objective, "tidy")).network


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: x + fv.spin("w", 4), r"cannot add x of shape \(3,\) and w of shape \(4,\)"),
        (lambda: np.ones((2, 4)) @ y, r"a matrix of shape \(2, 4\) @ y of shape \(3,\)"),
        (lambda: y[3], r"y has shape \(3,\): index 3"),
        (lambda: y.when(np.ones(2)), r"gate of y has shape \(2,\)"),
        (lambda: (y + 1).when(chi), r"needs a whole variable, and y \+ 1"),
        (lambda: second_phase(y * x), r"phase 2 \(tidy\): y·x has shape \(3,\); sum it"),
        (lambda: second_phase(y.held.sum()), r"phase 2 \(tidy\): nothing is free, since y"),
        (lambda: second_phase(y.when(0).sum()), r"phase 2 \(tidy\): nothing is free"),
        (lambda: second_phase(np.arctan(y).sum()), r"phase 2 \(tidy\): arctan\(y\) has no circuit"),
        (
            lambda: second_phase(y.when(chi) @ y),
            r"phase 2 \(tidy\): y appears both as y{χ} and as y",
        ),
        (lambda: second_phase(y.when(chi).when(x).sum()), r"phase 2 \(tidy\): y has two gates"),
        (lambda: second_phase(fv.spin("x").sum()), "2 different variables are named x"),
        (lambda: np.linalg.norm(y), "numpy's norm of y has no circuit"),
        (lambda: E.subs({"x": y}), "subs needs a whole variable, and 'x' is not one"),
        (lambda: fv.grad(E, x[0]), r"grad needs a whole variable, and x\[0\] is not one"),
        (lambda: math.tanh(x[0]), "use numpy's functions"),
        (lambda: (E ^ E) + E, "add it to one of the phases"),
        (lambda: (E ^ E) + fv.phase(E), "sums of 2 and 1 phases are not on the same clocks"),
        (lambda: (E ^ E) + fv.clocked(E, repeat=2), "the same phases and repeats"),
        (lambda: fv.phase(E, "a") + fv.phase(E, duration=2), "'a' last 10 τ and 2 τ"),
        (lambda: sum([fv.phase(E, winners=(chi, 1))] * 2), "both count winners"),
        (lambda: fv.phase(E, winners=2), r"give \(x, k\)"),
        (lambda: x ^ 2, r"write \*\* 2"),
        (lambda: x * np.nan, "holds nan"),
        (lambda: x / 0, "holds inf"),
        (lambda: max(x[0], 0) if x else 0, "x has no value until it runs"),
        (lambda: fv.binary("b", 2, initial=[0.5, 2]), "b cannot start at 2"),
        (lambda: fv.spin("s", 2.5), "the shape of s is 2.5"),
        (lambda: fv.spin("s", tua=2), "no setting 'tua'; the nearest is tau"),
        (lambda: y.diff(axis=1), r"y has shape \(3,\), which has no axis 1"),
        (lambda: fv.score(E, y, "slope"), "the score is 'slope'; give rate or step"),
        (lambda: fv.k_winners(chi, 1, "wall"), "the form is 'wall'; give penalty, multiplier, "),
        (lambda: fv.solve("graph.txt"), r"not 'graph.txt'; make one with foveate.read"),
        (lambda: np.diff(x, 2), "numpy's diff of x: too many positional arguments"),
        (lambda: np.sum(x, 0, float), "numpy's sum of x: too many positional arguments"),
        (lambda: csr_matrix(np.eye(3)) * x, "write @ instead"),
        (lambda: 1 + (E ^ E), "add it to one of the phases"),
        (lambda: fv.three_phase_attention(E, chi, 1), "χ is not free in the energy"),
        (lambda: fv.rate_attention(E, chi, 1), "χ is not free in the energy"),
        (lambda: fv.rolling_attention(E ^ E, x, 1), "the energy is a Clocked"),
        (lambda: fv.blocks(E.held), "nothing is free in the energy"),
        (lambda: fv.spin("s", tau=0), "the tau of s is 0"),
        (lambda: fv.spin("s", (10**6, 10**6)), "the limit is"),
        (lambda: fv.phase(x.sum(), "p", duration=-1), "duration of the phase 'p' is -1"),
        (lambda: fv.blocks(E, [chi]), "χ is not free in the energy"),
        (lambda: fv.Problem(fv.clocked(E, repeat=10**12)).network, "lower the repeat counts"),
        (lambda: fv.Schedule(gain=(1, 0)), "the gain is 0"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(fv.InputError, match=message):
        mistake()


def test_a_schedule_spreads_its_values():
    schedule = fv.Schedule(5, gain=(1, 16), noise=(1, 0, 0))
    np.testing.assert_allclose(schedule.gains(), [1, 2, 4, 8, 16])
    np.testing.assert_allclose(schedule.noises(), [1, 0.5, 0, 0, 0])
    np.testing.assert_allclose(fv.Schedule(1, gain=(1, 16)).gains(), [16])


def test_noise_is_white_with_unit_variance():
    keys = [(0, 0, 0), (0, 0, 1), (1, 0, 0), (0, 1, 0), (2**32, 0, 0)]
    samples = [Noise(seed, replica).sample(50_001, slot) for seed, replica, slot in keys]
    rows = [sample[1:] for sample in samples] + [samples[0][:-1]]
    np.testing.assert_allclose(np.mean(rows, axis=1), 0, atol=0.02)
    np.testing.assert_allclose(np.cov(rows), np.eye(len(rows)), atol=0.025)
    np.testing.assert_array_equal(Noise(0).sample(7, 0), samples[0][:7])
