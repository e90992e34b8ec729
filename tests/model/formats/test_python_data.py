"""Dicts, dimod models, graphs with biases and rounded matrices mean what their makers meant."""

import itertools
import json

import dimod
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foveate as fv
from foveate_model import storage

_biases = st.integers(-40, 40).map(lambda k: k / 4)


@st.composite
def models(draw):
    labels = draw(st.sampled_from([[2, 0, 1], ["b", "a", "c"], [(0, 1), (1, 0), 5]]))
    pairs = {pair: draw(_biases) for pair in itertools.combinations(labels, 2)}
    vartype = draw(st.sampled_from(["SPIN", "BINARY"]))
    return dimod.BQM({label: draw(_biases) for label in labels}, pairs, draw(_biases), vartype)


def energies(model):
    for sample, energy in dimod.ExactSolver().sample(model).data(["sample", "energy"]):
        yield {label: int(value > 0) for label, value in sample.items()}, energy


@settings(max_examples=25)
@given(models())
def test_a_dimod_model_in_each_of_its_forms(model):
    fields, couplings, constant = model.to_ising()
    graph = dimod.to_networkx_graph(model)
    forms = [fv.ising(model), fv.qubo(model), fv.qubo(model.to_qubo())]
    for bits, energy in energies(model):
        solution = [bits[k] for k in range(3)] if 0 in bits else bits
        assert [form.instance.score(solution) for form in forms] == pytest.approx([energy] * 3)
        assert fv.ising(couplings, fields).instance.score(solution) + constant == energy
        in_order = [bits[label] for label in graph]
        assert fv.ising(graph).instance.score(in_order) == energy
        assert fv.qubo(graph).instance.score(in_order) == energy


def test_both_orders_of_a_pair_add_in_a_model_and_are_one_edge_in_a_graph():
    both = {("a", "b"): 2, ("b", "a"): 2}
    assert fv.qubo(both).instance.score({"a": 1, "b": 1}) == 4
    assert fv.ising(both).instance.score({"a": 1, "b": 0}) == -4
    assert fv.maxcut(both).instance.score({"a": 1, "b": 0}) == 2


def test_fields_go_by_a_graphs_nodes():
    graph = nx.Graph([("p", "q", {"weight": 2})])
    assert fv.ising(graph, {"q": 5}).instance.score([1, 0]) == -7
    graph.nodes["p"]["bias"] = 3
    assert fv.ising(graph).instance.score([1, 0]) == 1


def test_a_frames_columns_go_by_their_labels():
    frame = pd.DataFrame([[1, -5], [7, 0]], index=["a", "b"], columns=["b", "a"])
    assert fv.qubo(frame).instance.score([1, 0]) == -5


def test_fields_go_by_their_labels_wherever_they_have_some():
    fields, pairs = pd.Series({"b": 5, "a": 1}), {("a", "b"): 2}
    frame = pd.DataFrame([[0, 2], [2, 0]], ["a", "b"], ["a", "b"])
    assert fv.ising(pairs, fields).instance.score({"a": 1, "b": 0}) == -6
    for couplings in (frame, frame.reset_index(drop=True), nx.from_pandas_adjacency(frame)):
        for form in (fields, dict(fields), [1, 5]):
            assert fv.ising(couplings, form).instance.score([1, 0]) == -6
    for form in (pd.Series([5, 1], [1, 0]), [1, 5]):
        assert fv.ising({(1, 0): 2}, form).instance.score([1, 0]) == -6


@pytest.mark.parametrize("key", ["J", "Weight", "coupling", "edge_weight"])
def test_a_graphs_attributes_are_known_as_a_tables_columns_are(key):
    graph = nx.Graph([("p", "q", {key: 2, "id": 7})])
    assert fv.ising(graph).instance.score([1, 0]) == -2
    graph.nodes["q"]["h"] = 5
    assert fv.ising(graph).instance.score([1, 0]) == -7
    assert fv.qubo(graph).instance.score([1, 1]) == 7


def test_a_graph_to_cut_has_its_weights_by_name_or_warns():
    assert fv.maxcut(nx.Graph([(0, 1, {"Weight": 2, "cost": 9})])).instance.score([1, 0]) == 2
    with pytest.warns(UserWarning, match="every weight is 1: to use 'length'"):
        assert fv.maxcut(nx.Graph([(0, 1, {"length": 2})])).instance.score([1, 0]) == 1


def test_a_frame_or_series_of_pairs_is_no_matrix():
    frame = pd.DataFrame({"i": [0, 0, 1], "j": [0, 1, 1], "bias": [-1, 5, -2]})
    for terms in (frame, frame.set_index(["i", "j"])["bias"]):
        assert fv.qubo(terms).instance.matrix.toarray().tolist() == [[-1, 5], [0, -2]]
    edges = pd.DataFrame({"weight": [4, 5, 6], "source": [0, 0, 1], "target": [1, 2, 2]})
    assert fv.maxcut(edges).instance.score([1, 0, 0]) == 9


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_matrix_may_be_symmetric_only_to_rounding(kind):
    matrix = np.array([[0, 0.3, 2], [0.3, 0, 1e-4], [2, 1e-4, 0]], kind)
    matrix[0, 1] = np.nextafter(matrix[0, 1], kind(1))
    assert fv.tsp(distances=matrix).instance.score([1, 2, 3]) == pytest.approx(2.3001)
    assert fv.maxcut(matrix).instance.score([1, 0, 0]) == pytest.approx(2.3)
    matrix[1, 2] *= 1.001
    with pytest.raises(fv.InputError, match="must be symmetric"):
        fv.maxcut(matrix)


_MODEL = dimod.BQM({"a": 1}, {("a", "b"): 2}, 0, "SPIN")


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: fv.maxcut(_MODEL), "no graph to cut"),
        (lambda: fv.maxcut(dimod.to_networkx_graph(_MODEL)), "a 'bias' and no 'weight'"),
        (lambda: fv.maxcut({(0, 1): 1, (1, 0): 2}), "could add or be one edge"),
        (lambda: fv.ising(_MODEL, {"a": 1}), "biases of its own"),
        (lambda: fv.ising({"a": 1}, {("a", "b"): 2}), "the key 'a' is not a pair"),
        (lambda: fv.ising({(0, 0): 1}), "coupled to itself"),
        (lambda: fv.ising(nx.path_graph(2), {7: 1}), "the field of 7 is on no spin"),
        (lambda: fv.ising({(1, 2): 1}, [3, 4]), "needs spins labelled 0…1"),
        (lambda: fv.ising({(1, 2): 1}, [3, 4, 5]), "needs spins labelled 0…2"),
        (lambda: fv.ising({("a", "b"): 1}, [3, 4]), "as a dict by label"),
        (lambda: fv.ising({(0, 1): 1}, 5), "the fields must be one number each"),
        (lambda: fv.ising({(0, 1): 1}, pd.Series([1, 2], [0, 0])), "0.* is listed twice"),
        (lambda: fv.qubo(({(0, 0): 1}, "x")), "the offset must be"),
        (lambda: fv.qubo({(0, 0): [1, 2]}), "one number each"),
        (lambda: fv.qubo(pd.DataFrame(np.eye(3), columns=[*"uvw"])), "cannot tell the pairs"),
        (lambda: fv.qubo(pd.DataFrame(np.eye(2), [*"ab"], [*"bc"])), "labels do not match"),
        (lambda: fv.maxcut(nx.Graph([(0, 1, {"J": 2})])), "a 'J' and no 'weight'"),
        (lambda: fv.ising(nx.Graph([(0, 1, {"J": 2, "weight": 3})])), "'J' and 'weight' differ"),
        (lambda: fv.qubo({(1, "1"): 1}), "the same as text"),
        (lambda: fv.qubo({(0, 1): "heavy"}), "real numbers"),
        (lambda: fv.qubo(dimod.Integer("n") * dimod.Binary("x")), "SPIN or all BINARY"),
    ],
)
def test_what_could_be_misread_is_refused(make, expected):
    with pytest.raises(fv.InputError, match=expected):
        make()


def test_names_and_an_offset_are_answered_and_stored(tmp_path):
    problem = fv.qubo(({("a", "a"): -2, ("a", (0, 1)): 5, ((0, 1), (0, 1)): -1}, 10))
    result = fv.solve(problem, folder=tmp_path)
    assert (result.value, result.solution) == (8, {"a": 1, (0, 1): 0})
    solution = json.loads(result.to_json())["solution"]
    assert solution == {"a": 1, "(0, 1)": 0}
    assert storage.load(tmp_path)["problem"].instance.score(solution) == 8
