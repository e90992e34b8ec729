"""Expressions mean what numpy means, and their gradients match finite differences."""

import pickle

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import foveate as fv
from foveate_model.language import calculus, graph
from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.operations import Apply, Force, Linear, Operation, Reading
from tests.random_objectives import random_problem

RANDOM = np.random.default_rng(0)
A, B, ROW = RANDOM.normal(size=(5, 3)), RANDOM.normal(size=(4, 2)), RANDOM.normal(size=4)

FORMULAS = [
    lambda x: 2 - x * ROW / 3 + x.sum(axis=1, keepdims=True),
    lambda x: A @ x @ B,
    lambda x: csr_array(A) @ x @ csr_array(B),
    lambda x: x @ x.T @ x[:, 0],
    lambda x: x[0] @ x.T + ROW @ x[1],
    lambda x: x[::-1, [0, 0, 3]] * x[:, None, 1],
    lambda x: np.roll(x, 1, 0) - np.roll(x, -2) + np.sum(x, 0),
    lambda x: np.outer(x[0], np.diff(x, axis=0).reshape(-1)),
    lambda x: x**5 + x**0 - x**-2 + x**0.5 + x**1.7,
    lambda x: 1 / x + np.exp(x) / np.sqrt(x) - np.log(x) * np.sin(x) + np.cos(np.tanh(x)),
    lambda x: abs(x - 1) + np.maximum(x, 1.1) * np.minimum(0.9, x) - np.square(-x),
    lambda x: np.concatenate([x, x[:, :1] * 2, np.ones((3, 2))], axis=1) - x.mean(1, keepdims=True),
    lambda x: (2**x + (ROW**2) ** x).ravel() * np.mean(x),
    lambda x: x * (x > 1) + x**2 * (x < ROW + 1) + x * (x > ROW + 1),
    lambda x: (x - x) + 0 * x + (x + 1) / 2 - sum(row for row in x),
    lambda x: x.prod(0) + np.prod(x, axis=1, keepdims=True) + x[:, :3].prod() + x[:0].prod(),
    lambda x: np.clip(x, 0.8, 1.2) * x.clip(max=ROW + 1) + x.clip(1),
    lambda x: np.clip(x, 1, np.inf) * x.clip(-np.inf, 1.2),
    lambda x: np.stack([x, x**2], axis=1)[1] + np.vstack([x[0], ROW]) * np.hstack([x[0, :3], 2]),
]


def finite_difference(value_at, v):
    slopes = np.empty(v.shape)
    for index in np.ndindex(v.shape):
        step = np.zeros(v.shape)
        step[index] = 1e-6
        slopes[index] = (value_at(v + step) - value_at(v - step)) / 2e-6
    return slopes


@pytest.mark.parametrize("formula", FORMULAS)
def test_value_and_two_derivatives(formula):
    x, v = fv.linear("x", (3, 4)), np.random.default_rng(1).uniform(0.5, 1.5, (3, 4))
    np.testing.assert_allclose(formula(x).evaluate({"x": v}), formula(v))

    objective = np.sin(formula(x) / 10).sum()
    for _ in range(2):
        gradient = fv.grad(objective, x)
        expected = finite_difference(lambda at, e=objective: e.evaluate({"x": at}), v)
        np.testing.assert_allclose(gradient.evaluate({"x": v}), expected, rtol=1e-5, atol=1e-6)
        objective = (gradient * v).sum()


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(k, marks=pytest.mark.slow) for k in range(2, 8))]
)
def test_random_objectives_have_the_gradients_of_finite_differences(seed):
    network, random = random_problem(seed).network, np.random.default_rng(seed)
    point = {x: random.uniform(0.1, 0.9, x.shape) for x in network.variables}
    for stage in network.stages:
        # Only unheld appearances move, so each stands in for a free copy of its variable.
        objective = graph.uncontrolled(stage.phase.objective)
        for motion in stage.motions:
            copy = fv.linear("copy", motion.variable.shape)
            free = next(x for x in graph.arguments(objective) if is_free(x, motion.variable))
            moved = objective.subs({free: copy})
            values = {x.name: v for x, v in point.items()} | {"swirl": 0.3}
            expected = finite_difference(
                lambda at, e=moved, rest=values: e.evaluate(rest | {"copy": at}),
                point[motion.variable],
            )
            for node in graph.walk([objective]):
                if isinstance(node.operation, Force) and node.operands[0].key == free.key:
                    expected -= node.operands[1].evaluate(values)
            np.testing.assert_allclose(motion.gradient.evaluate(values), expected, atol=1e-6)


def is_free(node, variable):
    return not isinstance(node.operation, Reading) and node.operation.variable is variable


def test_random_objectives_use_every_operation():
    nodes = graph.walk(stage.phase.objective for stage in random_problem(0).network.stages)
    assert {type(node.operation) for node in nodes} == set(Operation.__args__)
    functions = {node.operation.function for node in nodes if isinstance(node.operation, Apply)}
    assert functions == set(FUNCTIONS)


def test_held_and_sensed_values_have_no_gradient():
    x = fv.linear("x", 2)
    gradient = fv.grad((x * x.held + x.sensed**2).sum(), x)
    np.testing.assert_array_equal(gradient.evaluate({"x": [2, 3]}), [2, 3])


def test_a_gate_masks_the_gradient_as_in_equation_66():
    x, gate = fv.linear("x", 3), fv.binary("g", 3)
    gradient = fv.grad((x.when(gate) ** 2).sum(), x)
    np.testing.assert_array_equal(gradient.evaluate({"x": 1, "g": [0.4, 0.5, 0.6]}), [0, 0, 2])


@pytest.mark.parametrize("neurons", [fv.spin, fv.binary, fv.exponential])
def test_scores(neurons):
    x, v, gain = neurons("x", 3), np.array([0.2, 0.5, 0.9]), 1.7
    energy = (x**2).sum() - x[0]
    variable = x.operation.variable
    u = variable.state(v, gain)
    force = 2 * v - [1, 0, 0] + u
    slope = (variable.output(u + 1e-6, gain) - variable.output(u - 1e-6, gain)) / 2e-6
    step = np.abs(force) * np.abs(variable.output(u - force, gain) - v)
    np.testing.assert_allclose(fv.score(energy, x).evaluate({"x": v}, gain), -slope * force**2)
    np.testing.assert_allclose(fv.score(energy, x, "step").evaluate({"x": v}, gain), -step)


def test_structure_stays_factored():
    n = 30
    problem = fv.tsp(np.random.default_rng(0).random((n, 2)))
    gradients = [motion.gradient for motion in problem.network.stages[0].motions]
    maps = [node.operation for node in graph.walk(gradients) if isinstance(node.operation, Linear)]
    assert max(operation.matrix.size for operation in maps) == n * n


def test_a_symmetric_form_costs_one_product():
    s, weights = fv.spin("s", 5), nx.to_scipy_sparse_array(nx.cycle_graph(5))
    (gradient,) = calculus.gradients(s @ (weights @ s) / 2).values()
    assert gradient.key == (weights @ s).key


def test_a_deep_expression_needs_no_deep_recursion():
    x = y = fv.linear("x")
    for _ in range(1200):
        y = np.sin(y)
    assert fv.grad(y, x).evaluate({"x": 0}) == 1


def test_an_array_that_changes_later_does_not_change_the_expression():
    x, weights = fv.linear("x", 2), np.array([[1.0, 2.0], [3.0, 4.0]])
    y = weights @ x + weights[0]
    weights[:] = 0
    np.testing.assert_array_equal(y.evaluate({"x": [1, 0]}), [2, 5])


def test_a_pickled_variable_is_still_one_variable():
    x, y = fv.linear("x"), fv.linear("y")
    x, y, energy = pickle.loads(pickle.dumps((x, y, x * y)))
    assert fv.grad(energy.subs({y: 3}) + 4 * x, x).evaluate({}) == 7


def test_a_problem_that_has_run_can_be_pickled():
    problem = fv.Problem(np.cos(fv.linear("x", initial=1)), fv.Schedule(1))
    value = fv.solve(problem).value
    assert fv.solve(pickle.loads(pickle.dumps(problem))).value == value


COMPARISONS = {
    "!=": lambda x, y: 50 * (x.sum() != 1),
    "==": lambda x, y: x == y,
    "reflected": lambda x, y: 1.0 == x.sum(),  # noqa: SIM300
    "array": lambda x, y: np.ones(3) != x,
    "numpy scalar": lambda x, y: np.float64(1) == x.sum(),
    "list": lambda x, y: x == [0, 1, 0],
    ">=": lambda x, y: x.sum() >= 1,
    "<=": lambda x, y: np.ones(3) <= x,
    "in a tuple": lambda x, y: x.sum() in (0, 1),
    "in an expression": lambda x, y: 1 in x,
    "chained": lambda x, y: 0 < x.sum() < 2,
    "bool": lambda x, y: bool(x.sum()),
    "min": lambda x, y: min(x),
    "max": lambda x, y: max(x.sum() - 1, 0),
    "np.not_equal": np.not_equal,
    "np.less_equal": np.less_equal,
    "np.isclose": np.isclose,
    "np.where": lambda x, y: np.where(x > 0, x, y),
    "clocked sum": lambda x, y: 50 * ((x.sum() ^ y.sum()) != 1),
    "two clocked sums": lambda x, y: fv.phase(x.sum()) == fv.phase(y.sum()),
}


@pytest.mark.parametrize("name", COMPARISONS)
def test_a_comparison_never_becomes_a_constant(name):
    with pytest.raises(fv.InputError, match=r"; (penalise|use np.minimum|for np.where|build it)"):
        50 * COMPARISONS[name](fv.binary("x", 3), fv.binary("y", 3))


def test_expressions_are_still_keys_and_equal_themselves():
    variables = [fv.linear(f"x{k}") for k in range(50)]
    assert sum(variables).subs(dict.fromkeys(variables, 2)).evaluate({}) == 100
    first = variables[0]
    assert first in set(variables) and first == variables[0] and first not in (None, "x0")


def test_a_penalty_with_no_slope_is_warned_of():
    x = fv.binary("x", 3)
    (warning,) = fv.solve(-x.sum() + 50 * (x.sum() > 1)).warnings
    assert "has no slope" in warning
    for sound in (((x > 0.5) * x).sum(), x.when(x < 2).sum(), x.sum() + (x.held.sum() > 1)):
        assert not fv.solve(sound).warnings
