"""Latent neurons: the bisection tree, and sparse graph matching."""

import json
import math

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate_model.problems import matching
from foveate_sim.attention.spreading import Spreading, count


@pytest.mark.parametrize(
    ("tolerance", "memory"), [(1e-2, 18), pytest.param(1e-6, 44, marks=pytest.mark.slow)]
)
def test_bisection_finds_a_root_with_few_stored_neurons(tolerance, memory):
    tree = fv.bisection_tree(lambda x: x * x - 2, 1, 2, tolerance=tolerance)
    stored = [outputs for outputs, _ in Spreading().run(tree, 100, tree.visits, seed=0)]
    root = tree.answer(stored[-1]).solution["root"]
    assert root == pytest.approx(math.sqrt(2), abs=tolerance)
    assert max(map(count, stored)) <= memory
    # The root's census neuron counts the others, and lags a little behind the growing tip.
    assert stored[-1]["m"][1] * memory == pytest.approx(count(stored[-1]), rel=0.15)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x,
        lambda x: x - 1,
        lambda x: 0.5 - x,
        lambda x: math.cos(9 * x) - 0.1,
        lambda x: 1e-200 * (x - 0.3),
    ],
)
def test_roots_on_ends_and_midpoints_several_roots_and_tiny_values(function):
    result = fv.solve(fv.bisection_tree(function, tolerance=0.2))
    low, high = result.solution["interval"]
    assert high - low == 1 / 8
    assert np.sign(function(low)) * np.sign(function(high)) <= 0


def test_a_pole_is_no_root():
    tree = fv.bisection_tree(lambda x: math.copysign(math.inf, x - 0.3), tolerance=0.5)
    assert json.loads(fv.solve(tree).to_json())["feasible"] is False


def test_two_empty_graphs_match():
    assert fv.solve(fv.matching([], []), attention="spreading", visits=1).value == 0


def planted(n, seed):
    graph = nx.to_numpy_array(nx.gnm_random_graph(n, 3 * n, seed=seed))
    order = np.random.default_rng(seed).permutation(n)
    return fv.matching(graph, graph[order][:, order]), graph.sum()


def test_sparse_matching_finds_an_isomorphism_in_a_fraction_of_the_pairs():
    problem, overlap = planted(80, seed=11)
    result = fv.solve(problem, machine="virtual:960", attention="spreading")
    assert result.value == overlap == problem.instance.score(result.solution)
    assert 80 <= result.stored <= 480


def regular(degree):
    graph = nx.to_numpy_array(nx.random_regular_graph(degree, 150, seed=7))
    order = np.random.default_rng(7).permutation(150)
    problem = fv.matching(graph, graph[order][:, order])
    start = problem.instance.latent_network().start()["M"]
    right = sum(order[pair % 150] == pair // 150 for pair in start)
    return right / 150, (fv.solve(problem, attention="spreading").value or 0) / graph.sum()


@pytest.mark.parametrize("degree", [6, pytest.param(3, marks=pytest.mark.slow)])
def test_sparse_matching_breaks_the_symmetry_of_a_regular_graph(degree):
    assert regular(degree)[1] >= 0.9


@pytest.mark.parametrize("degree", [3, 6])
def test_the_start_does_not_depend_on_the_weights_unit(degree):
    graph = nx.to_numpy_array(nx.random_regular_graph(degree, 150, seed=7))
    order = np.random.default_rng(7).permutation(150)
    whole, tenths = (
        fv.matching(x, x[order][:, order]).instance.latent_network().start()["M"].keys()
        for x in (graph, graph / 10)
    )
    assert whole == tenths


@pytest.mark.slow
@pytest.mark.parametrize(("longest", "is_matched"), [(2, False), (4, True)])
def test_the_network_finds_most_pairs_itself_once_ties_are_broken(longest, is_matched, monkeypatch):
    monkeypatch.setattr(matching, "_LONGEST_WALK", longest)
    given, matched = regular(6)
    assert given < 0.5
    assert (matched >= 0.9) == is_matched


def test_the_memory_is_never_exceeded_and_too_little_is_infeasible():
    result = fv.solve(
        planted(20, 0)[0], machine="virtual:100", attention="spreading:memory=15", visits=5
    )
    assert (result.stored, result.feasible) == (15, False)


def test_the_command(cli, examples, tmp_path):
    script = f"{examples}/bisection.py:tree"
    options = "--machine", "virtual:40", "--attention", "spreading", "--visits", 3
    result = cli("solve", script, *options, "-o", tmp_path, "--json")
    assert result.record["solution"]["interval"] == [0.625, 0.75]
    assert json.loads((tmp_path / "result.json").read_text()) == result.record
    assert "never built whole" in cli("spice", script).stderr


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: fv.bisection_tree(lambda x: x + 1), "one sign at 0 and at 1"),
        (lambda: fv.bisection_tree(lambda x: math.nan), "is nan at 0"),
        (lambda: fv.bisection_tree(math.sin, 1, -1), "length is -2"),
        (
            lambda: fv.bisection_tree(math.sin, -1, 1, tolerance=1e-30),
            "below what a float resolves",
        ),
        (lambda: fv.solve(fv.bisection_tree(math.sin), machine="virtual:8"), "use virtual:88"),
        (
            lambda: fv.solve(fv.bisection_tree(math.sin), attention="queue"),
            "only run with spreading",
        ),
        (lambda: fv.solve(fv.bisection_tree(math.sin), replicas=2), "takes no replicas"),
        (lambda: fv.solve(fv.maxcut([[0]]), attention="spreading"), "needs latent neurons"),
    ],
)
def test_refusals(mistake, message):
    with pytest.raises(fv.InputError, match=message):
        mistake()
