"""What is written in a format, in any usual style, is read back unchanged."""

import gzip
import io

import dimod
import numpy as np
import pytest
from dimod.serialization import coo
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.io import mmwrite
from scipy.sparse import coo_array

quick = settings(max_examples=30)

WEIGHTS = st.sampled_from([0.0, 1.0, -1.0, 1e-7, 2.5e12]) | st.floats(-1e6, 1e6)


def squares(elements=WEIGHTS, smallest=1):
    return st.integers(smallest, 6).flatmap(lambda n: arrays(float, (n, n), elements=elements))


def symmetric(matrix, diagonal=True):
    return np.triu(matrix, 0 if diagonal else 1) + np.triu(matrix, 1).T


def entries(matrix, first):
    return [[i + first, j + first, matrix[i, j]] for i, j in np.argwhere(matrix)]


def edge_list(matrix):
    edges = entries(np.triu(matrix), first=1)
    return [[len(matrix), len(edges)], *edges]


@st.composite
def styles(draw):
    """A way to save rows of cells."""
    separator = draw(st.sampled_from([" ", "   ", "\t", ",", ", ", ";"]))
    newline = draw(st.sampled_from(["\n", "\r\n", "\r", " \n", "\n\n", "\n# note\n"]))
    start = draw(st.sampled_from(["", "\ufeff", "\n", "My problem" + newline]))
    case = draw(st.sampled_from([str, str.upper, str.lower]))
    ending, pack = (
        draw(st.sampled_from(["", newline])),
        draw(st.sampled_from([bytes, gzip.compress])),
    )

    def save(rows):
        lines = (separator.join(map(str, row)) for row in rows)
        return pack(case(start + newline.join(lines) + ending).encode())

    return save


@quick
@given(squares(smallest=0), styles())
def test_edge_lists(read, matrix, save):
    graph, terms = symmetric(matrix, diagonal=False), symmetric(matrix)
    assert np.array_equal(read("g.txt", save(edge_list(graph))).weights.toarray(), graph)
    assert np.array_equal(read("q.SPARSE.gz", save(edge_list(terms))).matrix.toarray(), terms)
    ising = read("s.txt", save(edge_list(terms)), format="ising")
    assert np.array_equal(ising.couplings.toarray(), graph)
    assert np.array_equal(ising.fields, matrix.diagonal())


@quick
@given(st.lists(squares().map(symmetric), min_size=1, max_size=3), styles())
def test_or_library(read, matrices, save):
    content = save([[len(matrices)], *(row for matrix in matrices for row in edge_list(matrix))])
    for k, matrix in enumerate(matrices, 1):
        qubo = read(f"bqp.txt#{k}", content, format="orlib")
        assert qubo.sense == "max" and np.array_equal(qubo.matrix.toarray(), matrix)


@quick
@given(squares().map(symmetric), squares().map(symmetric), styles())
def test_matching(read, a, b, save):
    problem = read("pair.txt", save(edge_list(a) + edge_list(b)), format="matching")
    assert np.array_equal(problem.a[: len(a), : len(a)], a)
    assert np.array_equal(problem.b[: len(b), : len(b)], b)


@quick
@given(squares(smallest=0).map(np.triu), st.sampled_from([0, "unconstrained"]), styles())
def test_qbsolv(read, matrix, topology, save):
    counts = len(matrix), np.count_nonzero(matrix.diagonal()), np.count_nonzero(np.triu(matrix, 1))
    rows = [["c", 1, 2], ["p", "qubo", topology, *counts], ["c"], *entries(matrix, 0), ["c", 3, 4]]
    assert np.array_equal(read("q", save(rows)).matrix.toarray(), matrix)


@quick
@given(squares(), st.sampled_from([np.asarray, coo_array]), st.booleans())
def test_matrix_market_as_scipy_writes_it(read, matrix, layout, is_symmetric):
    def written(values):
        file = io.BytesIO()
        mmwrite(file, layout(values), symmetry="symmetric" if is_symmetric else "general")
        return file.getvalue()

    graph = symmetric(matrix, diagonal=False)
    matrix = symmetric(matrix) if is_symmetric else matrix
    assert np.array_equal(read("q.mtx", written(matrix), format="qubo").matrix.toarray(), matrix)
    assert np.array_equal(read("g", written(graph)).weights.toarray(), graph)


@quick
@given(squares(st.integers(-99, 99).map(lambda k: k / 8)), st.sampled_from(["SPIN", "BINARY"]))
def test_coo_as_dimod_writes_it(read, matrix, vartype):
    model = dimod.BQM(np.arange(1, len(matrix) + 1), np.triu(matrix, 1), 0, vartype)
    problem = read("model", coo.dumps(model, vartype_header=True))
    for sample, energy in dimod.ExactSolver().sample(model).data(["sample", "energy"]):
        assert problem.score([sample[v] > 0 for v in range(len(matrix))]) == energy


@quick
@given(squares(), st.integers(1, 9), styles())
def test_qaplib_wherever_its_lines_break(read, a, width, save):
    values = [*a.ravel(), *(a.T - 1).ravel()]
    rows = [[len(a)], *(values[k : k + width] for k in range(0, len(values), width))]
    problem = read("q.dat", save(rows), format="qaplib")
    assert np.array_equal(problem.a, a) and np.array_equal(problem.b, a.T - 1)


@pytest.mark.parametrize(
    "layout",
    [
        "FULL_MATRIX",
        *(f"{a}_{b}{c}" for a in ("UPPER", "LOWER") for b in ("", "DIAG_") for c in ("ROW", "COL")),
    ],
)
@settings(max_examples=8)
@given(st.integers(1, 6), st.integers(1, 9), styles())
def test_tsplib_layouts(read, layout, size, width, save):
    distances = symmetric(np.arange(size * size).reshape(size, size), diagonal=False)
    pairs = [(a, b) if "ROW" in layout else (b, a) for a in range(size) for b in range(size)]
    values = [
        distances[i, j]
        for i, j in pairs
        if "FULL" in layout or ("DIAG" if i == j else "UPPER" if i < j else "LOWER") in layout
    ]
    rows = [
        ["TYPE :", "TSP"],
        ["DIMENSION:", size],
        ["EDGE_WEIGHT_TYPE", ":", "EXPLICIT"],
        ["EDGE_WEIGHT_FORMAT:", layout],
        ["EDGE_WEIGHT_SECTION"],
        *(values[k : k + width] for k in range(0, len(values), width)),
    ]
    assert np.array_equal(read("t", save(rows)).distances, distances)


@quick
@given(st.lists(st.tuples(WEIGHTS, WEIGHTS), max_size=6), st.permutations(range(3)), styles())
def test_points_in_any_column_order(read, points, order, save):
    rows = [("name", "x", "y"), *(("C", *point) for point in points)]
    tsp = read("p.txt", save([[row[column] for column in order] for row in rows]))
    assert list(map(tuple, tsp.points)) == points
