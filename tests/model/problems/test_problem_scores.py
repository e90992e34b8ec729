"""Each problem's scorer and decoder, against its definition."""

import tracemalloc
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import coo_matrix

import foveate as fv
from foveate_model.formats.reading import read_instance
from foveate_model.problems.ising import Ising
from foveate_model.problems.matching import GraphMatching
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.qap import Qap
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.scoring import exact_sum
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.problems.tsp import Tsp
from foveate_model.support.errors import InputError

ANY = np.random.default_rng(1).integers(-9, 10, (6, 6))
GRAPH = np.triu(ANY, 1) + np.triu(ANY, 1).T
STATES = np.array(list(product((0, 1), repeat=6)))
SPINS = 2 * STATES - 1


def quadratic(matrix, vectors):
    return np.einsum("ki,ij,kj->k", vectors, matrix, vectors)


@pytest.mark.parametrize(
    ("problem", "values", "slope"),
    [
        (MaxCut.from_matrix(GRAPH), (GRAPH.sum() - quadratic(GRAPH, SPINS)) / 4, -0.5),
        (Qubo.from_matrix(ANY), quadratic(ANY, STATES), 1),
        (Qubo.from_matrix(coo_matrix(ANY / 4), maximize=True), quadratic(ANY / 4, STATES), -1),
        (Ising.from_matrix(GRAPH, ANY[0]), quadratic(GRAPH, SPINS) / 2 + SPINS @ ANY[0], 1),
        (Ising.from_matrix(GRAPH, maximize=True), quadratic(GRAPH, SPINS) / 2, -1),
    ],
)
def test_score_and_spin_glass_agree_with_the_definition_in_every_state(problem, values, slope):
    assert [problem.answer({"s": 0.3 * spins}).value for spins in SPINS] == values.tolist()
    couplings, fields = problem.spin_glass()
    couplings = couplings.toarray()
    assert np.array_equal(couplings, couplings.T) and not couplings.diagonal().any()
    energies = quadratic(couplings, SPINS) / 2 + SPINS @ fields
    assert np.ptp(values - slope * energies) == 0
    assert problem.sense == ("min" if slope > 0 else "max")


def test_repeated_entries_add_without_overflow():
    repeats = coo_matrix((np.array([-100, -100], dtype=np.int8), ([0, 0], [0, 0])))
    assert Qubo.from_matrix(repeats).score([1]) == -200
    assert repeats.dtype == np.int8


def test_whole_numbers_are_scored_exactly_past_64_bits():
    large = 2**52 + 1
    assert Qap.from_matrices([[large]], [[large]]).score([1]) == large**2
    assert Qubo.from_matrix(np.full((64, 64), large)).score(np.ones(64)) == 4096 * large


@pytest.mark.parametrize(("kind", "sign"), [(Qap, 1), (GraphMatching, -1)])
def test_an_asymmetric_assignment_is_scored_over_all_ordered_pairs(kind, sign):
    a, b = ANY[:4, :4], ANY[2:, 2:]
    problem = kind.from_matrices(a, b)
    cost, costs, values = problem.cost(fv.binary("V", (4, 4))), [], []
    for p in permutations(range(4)):
        value = sum(a[i, j] * b[p[i], p[j]] for i in range(4) for j in range(4))
        chosen = np.eye(4)[list(p)]
        assert problem.answer({"V": chosen}).value == value
        costs.append(float(cost.evaluate({"V": chosen})))
        values.append(value)
    assert np.corrcoef(costs, values)[0, 1] == pytest.approx(sign, abs=1e-12)


def test_a_smaller_graph_is_matched_into_a_larger_one():
    problem = fv.matching(nx.to_numpy_array(nx.path_graph(3)), nx.cycle_graph(4)).instance
    assert max(map(problem.score, permutations(range(1, 5)))) == 4


def test_networkx_nodes_keep_their_order_and_parallel_edges_add():
    graph = nx.MultiGraph([("b", "a"), ("b", "a"), ("a", "c", {"weight": -3})])
    assert fv.maxcut(graph).instance.weights.toarray().tolist() == [
        [0, 2, 0],
        [2, 0, -3],
        [0, -3, 0],
    ]


def test_a_tour_lists_the_cities_by_day_and_is_never_repaired():
    tsp = Tsp.from_points([(0, 0), (3, 0), (3, 4)])
    answer = tsp.answer({"V": np.eye(3)[[1, 2, 0]]})
    assert (answer.solution.tolist(), answer.value) == ([3, 1, 2], 12)
    assert not tsp.answer({"V": np.eye(3)[[1, 1, 0]]}).feasible


def test_two_label_energy():
    problem = TwoLabel.from_image([[0, 0.5], [1, 1]], (0.25, 0.75), 2)
    assert problem.answer({"s": np.array([[-1, -1], [1, -1]])}).value == 3 / 16 + 9 / 16 + 2 * 2


def test_membrane_energy():
    problem = Membrane.from_image([[0, 1], [0, 1]], smoothness=2, line_cost=3)
    outputs = {"f": [[0, 0.5], [0, 1]], "lx": [[0.1], [0.9]], "ly": [[0.2, 0.2]]}
    assert problem.answer(outputs).value == 0.25 + (2 * 0.25 + 3) + 2 * 0.25


def test_image_defaults_come_from_the_image():
    image = np.repeat([[0.2] * 3 + [0.8] * 5], 4, axis=0)
    two_label, membrane = TwoLabel.from_image(image), Membrane.from_image(image)
    assert two_label.means == pytest.approx((0.2, 0.8))
    assert two_label.smoothness == pytest.approx(0.3 * 0.6**2)
    assert (membrane.smoothness, membrane.line_cost) == pytest.approx((1, 0.3**2 / 5**0.5))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: MaxCut.from_matrix([[0, 1], [2, 0]]), r"\[0, 1\] is 1 and \[1, 0\] is 2"),
        (lambda: MaxCut.from_matrix([[1]]), "zero diagonal"),
        (lambda: fv.maxcut(nx.Graph([(0, 1, {"weight": "x"})])), "a real number"),
        (lambda: fv.read("a\0b"), "name a file that can be read"),
        (lambda: Qubo.from_matrix([[np.nan]]), "finite"),
        (lambda: Qubo.from_matrix([[1j]]), "real numbers"),
        (lambda: Qubo.from_matrix([[1, 2]]), "square"),
        (lambda: Qubo.from_matrix(coo_matrix((10**10, 10**10))), "past the limit"),
        (lambda: Qubo.from_matrix([[1]]).score([-1]), "only 0 and 1, not -1"),
        (lambda: Ising.from_matrix(GRAPH, [1]), "6 spins need 6 fields"),
        (lambda: Qap.from_matrices(ANY, [[1]]), "one shape"),
        (lambda: Tsp.from_points([(0, 0), (1, 1)]).score([0, 1]), "each of 1…2 once"),
        (lambda: TwoLabel.from_image([[0, 255]]), "divide by the level of white"),
        (lambda: TwoLabel.from_image([[0]], means=(64, 192)), "two grey levels in 0…1"),
        (lambda: Membrane.from_image([[0]], line_cost=-1), "is -1; give a number from 0 to"),
    ],
)
def test_bad_data_from_python_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_the_shipped_examples(examples):
    knapsack = read_instance(examples / "knapsack.qubo")
    assert min((knapsack.score(x), x) for x in product((0, 1), repeat=4)) == (-213, (1, 1, 0, 0))
    assert read_instance(examples / "cities.tsp").points.shape == (10, 2)
    assert read_instance(examples / "layout.dat").a.shape == (5, 5)
    assert read_instance(examples / "shapes.png").image.shape == (16, 24)


def test_a_long_sum_is_exact_and_takes_less_room_than_its_terms():
    terms = np.tile([1e16, 1.0, -1e16], 100_000)
    tracemalloc.start()
    total, (_, peak) = exact_sum(terms, np.ones(3)), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == 100_003 and peak < terms.nbytes
