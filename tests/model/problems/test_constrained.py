"""Problems with constraints: their systems over bits, their networks and their exact scores."""

import pickle
from dataclasses import replace
from itertools import product
from operator import mul

import dimod
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foveate as fv
from foveate_model import storage
from foveate_model.problems.constrained.system import clause_matrix
from foveate_model.problems.constrained.trees import falsehoods, joined, joined_others

LITERALS = st.integers(-5, 5).filter(bool)
CLAUSES = st.lists(st.lists(LITERALS, max_size=7), max_size=8)


def all_states(size):
    return np.array(list(product([False, True], repeat=size)), bool).reshape(2**size, size)


def is_unsatisfied(clause, bits):
    return not any(bits[abs(x) - 1] == (x > 0) for x in clause)


def assert_the_system_ranks_as_the_scorer(problem):
    """It has faults just where constraints are broken, and costs the value plus a constant."""
    instance = problem.instance
    states = all_states(instance.variables)
    answers = [instance.corner_answer(bits) for bits in states]
    _, faults, costs = instance.system.tally(states.T)
    assert (faults == 0).tolist() == [x.feasible for x in answers]
    gaps = [
        x.cost(problem.sense) - cost for x, cost in zip(answers, costs, strict=True) if x.feasible
    ]
    assert np.ptp(gaps or [0]) < 1e-9
    return answers


@settings(max_examples=30)
@given(CLAUSES, CLAUSES)
def test_clauses_are_scored_as_they_were_given(hard, soft):
    weights = np.arange(len(soft)) * 3
    problem = fv.maxsat(soft, weights, hard=hard, variables=5)
    for bits, answer in zip(
        all_states(5), assert_the_system_ranks_as_the_scorer(problem), strict=True
    ):
        broken = [f"clause {k + 1}" for k, x in enumerate(hard) if is_unsatisfied(x, bits)]
        weight = sum(w for w, x in zip(weights, soft, strict=True) if is_unsatisfied(x, bits))
        assert (list(answer.broken), answer.score if broken else answer.value) == (broken, weight)
    assert problem.network.variables[0].size == 5


@settings(max_examples=30)
@given(CLAUSES)
def test_trees_join_clauses_of_any_length(listed):
    literals = np.array([x for clause in listed for x in clause], int)
    clauses, _ = clause_matrix(literals, np.cumsum([0, *map(len, listed)]), 5)
    x, levels = fv.binary("x", 5), np.random.default_rng(0).random(5)
    false = falsehoods(clauses, x)
    each = np.split(false.evaluate({"x": levels}), clauses.indptr[1:])[:-1]
    for join, reduce in ((mul, np.prod), (np.minimum, lambda y: np.min(y, initial=1))):
        whole = joined(clauses, false, join).evaluate({"x": levels})
        others = joined_others(clauses, false, join).evaluate({"x": levels})
        assert np.allclose(whole, [reduce(y) for y in each])
        assert np.allclose(others, [reduce(np.delete(y, k)) for y in each for k in range(len(y))])


@pytest.mark.parametrize("seed", range(6))
def test_written_constraints_mean_what_numpy_makes_of_them(seed):
    random = np.random.default_rng(seed)
    w, q = random.integers(-4, 5, (2, 3)), random.integers(-3, 4, (3, 3))

    def model(x, s):
        objective = (w * x).sum() + x[0] @ q @ x[1] + 2 * s[0] * s[1] * x[0, 0] + (s.sum() - 1) ** 2
        rules = [x.sum(axis=1) >= 1, w[0] @ x[1] <= 1, x[0, 0] * s[1] + x[1, 2] <= s[0] + 1]
        return objective, [*rules, np.array([1, 2]) >= x[:, 0] + x[:, 1], x[0, 1] == x[1, 1]][
            : seed + 1
        ]

    objective, rules = model(fv.binary("x", (2, 3)), fv.spin("s", 2))
    problem = fv.Problem(objective, constraints=rules, sense=("min", "max")[seed % 2])
    for answer in assert_the_system_ranks_as_the_scorer(problem):
        value, holds = model(answer.solution["x"], answer.solution["s"])
        broken = [
            f"constraints[{k}]" + "".join(f"[{i}]" for i in index)
            for k, each in enumerate(holds)
            for index in np.ndindex(np.shape(each))
            if not np.asarray(each)[index]
        ]
        assert (list(answer.broken), answer.score if broken else answer.value) == (broken, value)


def test_a_cqm_is_scored_as_dimod_scores_it():
    a, s = dimod.Binary("a"), dimod.Spin(("s", 1))
    i, j = dimod.Integer("i", lower_bound=-2, upper_bound=4), dimod.Integer("j", upper_bound=2)
    model = dimod.ConstrainedQuadraticModel()
    model.set_objective(i * i - 1.5 * i * j + 3 * a * s - s + 7)
    model.add_constraint(i * j + a >= 1, label="product")
    model.add_constraint(0.1 * i + 0.2 * j <= 0.3, label="fractions")
    answers = assert_the_system_ranks_as_the_scorer(fv.cqm(model))
    assert len({tuple(x.solution.values()) for x in answers}) == 7 * 3 * 2 * 2
    for answer in answers:
        assert answer.feasible == model.check_feasible(answer.solution)
        assert (answer.score if answer.broken else answer.value) == model.objective.energy(
            answer.solution
        )


@pytest.mark.parametrize("vartype", ["BINARY", "SPIN"])
def test_a_polynomial_gets_no_spare_variable(vartype):
    terms = {"abcd": -2, "abc": 1.5, "bd": 1, "a": -1, "": 4}
    polynomial = dimod.BinaryPolynomial(terms, vartype)
    problem = fv.polynomial(polynomial)
    assert problem.network.size == 4
    for answer in assert_the_system_ranks_as_the_scorer(problem):
        assert answer.value == polynomial.energy(answer.solution)


def test_graph_problems_name_the_pairs_that_they_break():
    path = nx.path_graph("abc")
    for make in (fv.clique, fv.independent_set):
        assert_the_system_ranks_as_the_scorer(make(path))
    everything = np.ones(6, bool)
    assert fv.clique(path).corner_answer(everything[:3]).broken == ["missing edge a c"]
    assert fv.independent_set([(0, 1), (1, 0)]).corner_answer(everything[:2]).broken == ["edge 0 1"]
    clashing = fv.colouring(path, 2).corner_answer(np.array([0, 1, 0, 1, 0, 0], bool))
    assert (clashing.solution, clashing.score) == ({"a": 2, "b": 2, "c": 1}, 1)


def test_each_constraint_gets_one_neuron_and_a_pair_becomes_a_clause():
    x = fv.binary("x", 40)
    rules = [np.arange(40) @ x <= 50, x.sum() == 3, x[:5] + x[5:10] <= 1, x.sum() <= 40]
    network = fv.Problem(x[0], constraints=rules).network
    assert {v.name: v.size for v in network.variables} == {"x": 40, "clause": 5, "constraint": 2}


def test_a_problem_with_constraints_is_copied_and_stored_whole(tmp_path):
    x = fv.binary("x", 3)
    problem = fv.Problem(x.sum(), constraints={"few": x @ [1, 2, 3] <= 3}, sense="max")
    storage.save(tmp_path, {"problem": problem})
    longer = replace(problem, schedule=replace(problem.schedule, cycles=7))
    for copy in (storage.load(tmp_path)["problem"], pickle.loads(pickle.dumps(problem)), longer):
        assert (copy.sense, copy.network.size) == ("max", 4)
        assert copy.corner_answer(np.ones(3, bool)).broken == ["few"]


X, LEVEL = fv.binary("x", 3), fv.linear("level")


def cqm_with(variable, **soft):
    model = dimod.ConstrainedQuadraticModel()
    model.add_constraint(variable + dimod.Binary("a") <= 1, label="cap", **soft)
    return fv.cqm(model)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fv.Problem(X.sum(), constraints=[X.sum() < 2]), "< and > make gates"),
        (lambda: fv.Problem(X.sum(), constraints=[0 <= X.sum() <= 2]), "each comparison by itself"),
        (lambda: fv.Problem(X.sum() + 5 * (X.sum() == 1)), "cannot compare"),
        (lambda: fv.Problem(X.sum(), constraints=[LEVEL <= 1]), "'level' is continuous"),
        (lambda: fv.Problem(np.exp(X).sum(), sense="max"), "is no polynomial"),
        (lambda: fv.Problem(X, sense="max"), "one scalar"),
        (lambda: fv.Problem(X.sum(), sense="maximum"), "the sense"),
        (lambda: fv.Problem(X.sum(), constraints=[fv.spin("x") >= 0]), "are named x"),
        (lambda: cqm_with(dimod.Real("r")), "'r' is continuous"),
        (lambda: cqm_with(dimod.Integer("i")), "'i' is unbounded"),
        (lambda: cqm_with(dimod.Binary("b"), weight=2), "'cap' is soft"),
        (lambda: fv.sat([[1, 2, 0]]), "end no clause with 0"),
        (lambda: fv.sat([1, 2]), "lists of literals"),
        (lambda: fv.sat([[3]], variables=2), "number of variables"),
        (lambda: fv.maxsat([[1]], [-1]), "of 0 or more"),
        (lambda: fv.colouring([(1, 1)], 2), "to itself"),
        (lambda: fv.colouring([(0, 1)], 0), "number of colours"),
        (lambda: fv.clique(nx.empty_graph(6000)), "past the limit"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(fv.InputError, match=message):
        make()


@pytest.mark.parametrize(
    "graph",
    [nx.path_graph(3), [[0, 1], [1, 2]], np.array([[0, 1], [1, 2], [1, 0]]), ((1, 2), (0, 1))],
)
def test_vertices_keep_the_numbers_that_python_gave_them(graph):
    assert fv.colouring(graph, 2).instance.broken([1, 1, 2]) == ["edge 0 1"]


def test_two_lists_that_can_be_a_matrix_are_one():
    assert fv.clique([[0, 2], [2, 0]]).instance.counts() == {"vertices": 2, "edges": 1}


def test_constraints_may_be_listed_under_a_name():
    x = fv.binary("x", 3)
    rules = {"pair": [x[k] + x[k + 1] >= 1 for k in range(2)], "few": {"all": x.sum() <= 2}}
    program = fv.Problem(np.int64(0), constraints=rules).instance
    assert program.row_names == ("pair[0]", "pair[1]", "few[all]")
    assert program.broken({"x": [1, 0, 0]}) == ["pair[1]"]
