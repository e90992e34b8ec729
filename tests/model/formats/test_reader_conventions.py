"""How each text format is recognised, and what its numbers mean."""

import math

import numpy as np
import pytest

from foveate_model.problems.ising import Ising
from foveate_model.problems.matching import GraphMatching
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qap import Qap
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.tsp import Tsp

BANNER = "%%MatrixMarket matrix coordinate"


def tsplib(kind, *cities):
    rows = "".join(f"{number}  {city}\n" for number, city in enumerate(cities, 1))
    return f"DIMENSION: {len(cities)}\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n{rows} EOF\n\n"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("g05_3.0", "3 2 \n1 2 1.5\n3 2 -2\n", {}),
        ("g.txt", "Graph of 3 nodes\nn m\n3 2\ni j w\n1 2 1.5 # first\nc note\n2 3 −2", {}),
        ("g.txt", '"3 2"\n"1 2 1.5"\n"2 3 -2"\n', {}),
        ("g.txt", "```\n3 2\n1 2 1.5\n2 3 -2\n```\n", {}),
        ("g.txt", b"# Gr\xf6tschel\n3 2\n1 2 1.5\n2 3 -2\n", {}),
        ("g.csv", "3;2;\n1;2;1,5\n;;\n2;3;-2\n", {}),
        ("g.csv", "source,target,weight\n1,2,1.5\n2,3,-2\n", {}),
        ("g.csv", "id,Weight,note,Target,Source\n7,1.5,,1,0\n8,-2,a b,2,1\n", {}),
        ("g.txt", "0 1 1.5\n1 2 -2\n", {"format": "edges"}),
        ("g.mtx", f"{BANNER} real general\n3 3 2\n1 2 1.5\n2 3 -2\n", {"format": "maxcut"}),
    ],
)
def test_one_graph_in_many_forms(read, name, content, options):
    weights = read(name, content, **options).weights
    assert weights.toarray().tolist() == [[0, 1.5, 0], [1.5, 0, -2], [0, -2, 0]]


@pytest.mark.parametrize(
    "content",
    [
        "1.5,2\n30,4\n5,-6\n",
        "My cities\n\neast,north\n1.5,2\n30,4\n5,-6\n",
        "x,y\n(km),(km)\n1.5,2\n30,4\n5,-6\n",
        "A,1.5,2\nC,30,4\nGate 1 2,5,-6\n",
        "1,1.5,2\n2,30,4\n3,5,-6\n",
        "# y x\n2 1.5\n4 30\n-6 5\n",
        "sep=;\nX (km);Y (km);load\n1,500;2;9\n30,0;4;9\n5;-6;\n",
        'name,x,y\n"Paris, TX; US",1.5,2\nB,"30","4"\nC,5,-6\n',
    ],
)
def test_one_set_of_points_in_many_forms(read, content):
    assert read("p.csv", content).points.tolist() == [[1.5, 2], [30, 4], [5, -6]]


@pytest.mark.parametrize(
    ("name", "content", "kind", "solution", "value"),
    [
        ("a", "2 2\n1 2 3\n1 1 0\n", MaxCut, [0, 1], 3),
        ("a", f"{BANNER} pattern symmetric\n3 3 2\n2 1\n3 1\n", MaxCut, [1, 0, 0], 2),
        ("a.sparse", "2 2\n1 1 5\n1 2 3\n", Qubo, [1, 1], 11),
        ("a", " 1 \n 2 2 \n 1 1 5 \n 1 2 3 ", Qubo, [1, 1], 11),
        ("a", "p qubo unconstrained 3 1 1\n0 0 5\ncouplers\n0 1 3\n", Qubo, [1, 1, 1], 8),
        ("a", "# vartype=BINARY\n0 1 1e-1\n1 0 4E-1\n0 1 2\n", Qubo, [1, 1], 2.5),
        ("a", "# vartype=SPIN\n0 0 5\n0 1 3\n1 0 1\n", Ising, [0, 1], -9),
        ("a", "2\nFlow\n1 2 3 4\nDistance\n5 6 7 8\n", Qap, [1, 2], 5 + 12 + 21 + 32),
        ("a.dat", "2\n1 2\n3 4\n5 6\n7 8\n", Qap, [2, 1], 8 + 14 + 18 + 20),
        ("a", "2 1\n1 2 3\n\n2 1\n1 2 5\n", GraphMatching, [1, 2], 30),
        ("a.csv", "x,y,z\n0,0,0\n1,2,2\n", Tsp, [1, 2], 6),
        ("a.csv", "0,0\n1,1\n", Tsp, [1, 2], 2 * math.sqrt(2)),
        ("a.csv", "lat,lon\n0,10\n90,50\n", Tsp, [1, 2], 6371.0088 * math.pi),
        # Empty, uncoupled and one-variable problems.
        ("a", "0 0\n", MaxCut, [], 0),
        ("a", "3 0\n", MaxCut, [0, 1, 0], 0),
        ("a.csv", "source,target\n", MaxCut, [], 0),
        ("a", "p qubo 0 0 0 0\n", Qubo, [], 0),
        ("a", "p qubo 0 1 1 0\n0 0 -2\n", Qubo, [1], -2),
        ("a", "# vartype=SPIN\n", Ising, [], 0),
        ("a", f"{BANNER} real general\n0 0 0\n", MaxCut, [], 0),
        ("a.dat", "0\n", Qap, [], 0),
        ("a.dat", "1\n3\n4\n", Qap, [1], 12),
        ("a.csv", "3,4\n", Tsp, [1], 0),
        ("a", tsplib("GEO"), Tsp, [], 0),
        ("a", tsplib("GEO", "1 2"), Tsp, [1], 0),
    ],
)
def test_recognition_and_meaning(read, name, content, kind, solution, value):
    problem = read(name, content)
    assert type(problem) is kind
    assert problem.score(solution) == pytest.approx(value)


@pytest.mark.parametrize(("name", "value"), [("qubo", 3), ("ising", -1)])
def test_coo_without_a_vartype_takes_it_from_the_format(read, name, value):
    problem = read("m.coo", "0 0 3\n0 1 4\n", format=name, maximize=True)
    assert (problem.sense, problem.score([1, 0])) == ("max", value)


@pytest.mark.parametrize(
    ("kind", "first", "second", "distance"),
    [
        ("EUC_2D", "0 0", "1.5 2", 3),  # 2.5 rounds up, and not to even
        ("EUC_3D", "0 0 0", "2 3 6", 7),
        ("CEIL_2D", "0 0", "1 1", 2),
        ("MAN_2D", "0 0", "1.3 -1.3", 3),
        ("MAN_3D", "0 0 0", "1 -2 4", 7),
        ("MAX_2D", "0 0", "1 -4.5", 5),
        ("MAX_3D", "0 0 0", "1 2 -4", 4),
        ("ATT", "0 0", "10 0", 4),
        ("ATT", "0 0", "30 10", 10),
        ("GEO", "0 -0.50", "0 0.50", 186),  # 100 minutes of the equator are 185.5 km
        ("XRAY1", "350 0 0", "10 5 15", 2000),
        ("XRAY2", "350 0 0", "10 5 15", 1600),
        ("XRAY2", "0 0 0", "0 30 0", 2000),
        ("XRAY2", "0 0 0", "0 0 23", 2000),
    ],
)
def test_tsplib_distances(read, kind, first, second, distance):
    distances = read("a.tsp", tsplib(kind, first, second)).distances
    assert distances.tolist() == [[0, distance], [distance, 0]]


def test_tsplib_cities_are_placed_by_their_numbers(read):
    text = "NAME : a.tsp\nTYPE:  TSP (M.~Hofmeister)\n" + tsplib("EUC_2D", "0 0", "3 4")
    assert read("a", text.replace("1  0 0\n2  3 4", "2 3 4\n1 0 0")).points[1].tolist() == [3, 4]


def test_tsplib_display_data_and_a_large_diagonal_change_no_distance(read):
    tsp = read(
        "a.tsp",
        "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX \n"
        "EDGE_WEIGHT_SECTION\n9999 7\n7 9999\nDISPLAY_DATA_SECTION\n1 0 0\n2 3 4\n",
    )
    assert (tsp.distances.tolist(), tsp.points.tolist()) == ([[0, 7], [7, 0]], [[0, 0], [3, 4]])


def test_a_long_list_may_change_its_separator_anywhere(read):
    rows = [f"{k} {k + 1} {k}" for k in range(1, 3000)]
    rows[2500] = rows[2500].replace(" ", ",")
    graph = read("long.txt", "\n".join(["3000 2999", *rows]))
    assert np.array_equal(graph.weights.diagonal(1), np.arange(1, 3000))
