"""Forces that are no gradient, parameters that a schedule ramps, and a τ for each neuron."""

import numpy as np
import pytest

import foveate as fv

STEPPERS = ["circuit", "reference"]
X = fv.linear("x", 2, initial=[1, 0])


def ending(objective, stepper, duration=1, **schedule):
    problem = fv.Problem(fv.phase(objective, duration=duration), fv.Schedule(**schedule))
    return fv.solve(problem, stepper=stepper).solution["x"]


@pytest.mark.parametrize("stepper", STEPPERS)
def test_a_force_turns_a_state_round_as_no_gradient_can(stepper):
    turned = ending(fv.force(X, np.stack([-X[1], X[0]])), stepper, duration=2, cycles=1)
    assert turned == pytest.approx([np.cos(2), np.sin(2)], abs=5e-3)


@pytest.mark.parametrize("neurons", [fv.linear, fv.multiplier])
def test_a_force_pushes_its_way_whether_the_neuron_descends_or_ascends(neurons):
    assert ending(fv.force(neurons("x"), 3), "reference", cycles=1) == pytest.approx(3)


def test_a_force_has_no_value_and_does_not_move_what_it_reads():
    y = fv.linear("y", 2)
    term = fv.force(X, y**2)
    assert term.evaluate({"x": [1, 2], "y": [3, 4]}) == 0
    assert fv.grad(term + y.sum(), y).evaluate({"x": 1, "y": 3}).tolist() == [1, 1]


@pytest.mark.parametrize("stepper", STEPPERS)
def test_a_parameter_steps_along_its_knots_once_a_cycle(stepper):
    pushed = ending(fv.force(X, fv.parameter("p")), stepper, cycles=5, parameters={"p": (0, 4, -2)})
    assert pushed == pytest.approx(np.array([1, 0]) + sum([0, 2, 4, 1, -2]), abs=1e-4)


@pytest.mark.parametrize("stepper", STEPPERS)
def test_each_neuron_may_have_its_own_time_constant(stepper):
    x = fv.linear("x", 3, initial=1, tau=[0.5, 1, 4])
    assert ending(x @ x / 2, stepper, cycles=1) == pytest.approx(np.exp([-2, -1, -0.25]), abs=2e-3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: fv.force(X, np.ones(3)), "has shape .3,.; give it the shape .2,."),
        (lambda: fv.force(2 * X, 1), "a force"),
        (lambda: fv.parameter(""), "needs a name"),
        (lambda: fv.linear("x", 3, tau=[1, 2]), "but its tau has"),
        (lambda: fv.linear("x", 2, tau=[1, 0]), "the tau of x"),
        (lambda: fv.solve(fv.parameter("p") * X.sum()), "p has no values"),
        (lambda: ending(X @ X, None, parameters={"p": 1}), "no parameter of the objective"),
        (lambda: fv.Schedule(parameters={"p": (0, np.nan)}), "parameter p"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(fv.InputError, match=message):
        mistake()


def test_a_paged_machine_says_that_it_cannot_ramp_a_parameter():
    problem = fv.Problem(fv.parameter("p") * X @ X, fv.Schedule(parameters={"p": 1}))
    with pytest.raises(fv.InputError, match=r"cannot ramp the parameter p.*full"):
        fv.solve(problem, machine="virtual:1")
