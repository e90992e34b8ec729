"""A table gives the problem that its writer meant, or a refusal that names both readings."""

import bz2
import io
import lzma
import re
from contextlib import suppress

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from foveate_model.formats import reading
from foveate_model.support.errors import InputError

PATH = [[0, 5, 0], [5, 0, -2], [0, -2, 0]]
Q = [[-3, 1, 0, 2], [1, -4, 6, 0], [0, 6, 2, -1], [2, 0, -1, -5]]
Q_ROWS = "".join(",".join(map(str, row)) + "\n" for row in Q)
PLACES = [[12, 7], [240, 31], [88, 405]]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("source,target,weight,kind,note\n1,2,5,road,new\n2,3,-2,,\n", {}),
        ("source,target,weight,note\n1,2,5,new\n2,3,-2\n", {}),
        ("class,from,to,cost\n,1,2,5\nC,2,3,-2\n", {}),
        ("class from to cost\nc 1 2 5\nC 2 3 -2\n", {}),
        (
            "Source,Target,Type,Id,Label,timeset,Weight\n1,2,Undirected,8,,,5\n2,3,Undirected,9,,,-2",
            {},
        ),
        ("edgeId,source_id,target_id,key,Weight (kg),year\n7,1,2,0,5,1999\n9,2,3,0,-2,2001\n", {}),
        ('"u" "v" "w"\n"1" 1 2 5\n"2" 2 3 -2\n', {}),
        ("# FromNodeId\tToNodeId\tWeight\n1\t2\t5\n2\t1\t5\n3\t2\t-2\n2\t3\t-2\n", {}),
        ("source,target,weight\n1,2,5\n#1,3,9\nc a remark\n2,3,-2 # the last\n", {}),
        ("Export,2026,\n,,\nsource,target,weight\n1,2,5\n2,3,-2\n", {}),
        ("1 2 {'weight': 5, 'key': 3}\n2 3 {'weight': np.float64(-2.0)}\n", {}),
        ("1,2,{'weight': 5, 'note': 'a, b'}\n2,3,{'weight': -2}\n", {}),
        ("3 4\n1 2 5\n2 1 5\n2 3 -2\n3 2 -2\n", {}),
        ("3 2\n1 2 5\n2 1 5\n2 3 -2\n3 2 -2\n", {}),
        ("3 2\nweight source target\n5 1 2\n-2 2 3\n", {}),
        ("c roads\np edge 3 2\ne 1 2 5\nc more\ne 3 2 -2\n", {}),
        ("p edge 3 4\ne 1 2 5\ne 2 1 5\ne 3 2 -2\ne 2 3 -2\n", {"format": "maxcut"}),
        ("0,5,0\n5,0,-2\n0,-2,0\n", {"format": "maxcut"}),
        ("0,5,0\n0,0,-2\n0,0,0\n", {"format": "maxcut"}),
        (",a,b,weight\n4,1,2,5\n9,2,3,-2\n", {"format": "edges"}),
        (
            "km,here,there,toll\n5,1,2,9\n-2,2,3,9\n",
            {"format": "edges", "columns": "here,there,km"},
        ),
        ("source,target,time\n1,2,5\n2,3,-2\n", {"columns": ["source", "target", "time"]}),
        ("7,5,1,2\n8,-2,2,3\n", {"columns": "id,weight,source,target"}),
        ("0,1,2\n1,2,5\n2,3,-2\n", {"format": "edges", "columns": "0,1,2"}),
        (bz2.compress(b"3 2\n1 2 5\n2 3 -2\n"), {}),
        (lzma.compress(b"3 2\n1 2 5\n2 3 -2\n"), {}),
        (
            "%%MatrixMarket matrix coordinate real general\n"
            "3 3 4\n1 2 5\n2 1 5.000000000000001\n2 3 -2\n3 2 -2\n",
            {},
        ),
    ],
)
def test_one_graph_as_many_tools_write_it(read, content, options):
    graph = read("g.csv", content, **options)
    assert graph.weights.toarray() == pytest.approx(np.array(PATH))
    assert (graph.names, graph.read["warnings"]) == (None, [])


@pytest.mark.parametrize("name", ["Unnamed: 0", "", "index", "edge_id", "key", "ID", "timestamp"])
def test_an_index_or_a_time_is_never_a_weight(read, name):
    graph = read("g.csv", f"{name},source,target\n7,1,2\n9,2,3\n")
    assert graph.weights.data.tolist() == [1] * 4
    assert graph.read["ignored"] == [name or "column 1"]


@pytest.mark.parametrize("name", ["km", "number_of_calls", "trust level", "city_distance"])
def test_a_sole_spare_column_is_the_weight_with_a_warning(read, name):
    graph = read("g.csv", f"id,source,target,{name},road\n1,1,2,5,A\n2,2,3,-2,B\n")
    assert graph.weights.toarray().tolist() == PATH
    assert f"{name!r} is taken as the weight" in graph.read["warnings"][0]


def test_the_reading_is_recorded(read):
    text = "Roads\n# surveyed\nid,To,From,Weight\n7,1,2,5\n\n8,2,3,-2\n"
    assert read("g.csv", text).read == {
        "format": "edges",
        "layout": None,
        "counts": {"vertices": 3, "edges": 2},
        "columns": {"source": "From", "target": "To", "weight": "Weight"},
        "ignored": ["id"],
        "lines_skipped": 2,
        "offset": 0,
        "warnings": [],
    }


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("source,target,weight\nc,Łódź,5\nŁódź,C,-2\n", ("c", "Łódź", "C")),
        ('from;to;w\n"a;1";b 2;5\nb 2;#3;-2\n', ("a;1", "b 2", "#3")),
        ("u v 5\nv 1_2 -2\n", ("u", "v", "1_2")),
        (
            "(0, 0) (0, 1) {'weight': 5}\n(0, 1) (1, 1) {'weight': -2}\n",
            ("(0, 0)", "(0, 1)", "(1, 1)"),
        ),
        (
            "u,v,w\n90071992547409931,90071992547409932,5\n90071992547409932,4,-2\n",
            ("90071992547409931", "90071992547409932", "4"),
        ),
    ],
)
def test_named_vertices_are_answered_by_name(read, content, names):
    graph = read("g.txt", content, format="edges")
    assert (graph.names, graph.weights.toarray().tolist()) == (names, PATH)
    answer = graph.answer({"s": np.array([1, -1, -1])})
    assert (answer.solution, answer.value) == (dict(zip(names, [1, 0, 0], strict=True)), 5)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("name,x,y\nA,12,7\n#2 quay,240,31\nc,88,405\n", {}),
        ("colour,x,y\n#f00,12,7\n#0f0,240,31\n#00f,88,405\n", {}),
        ("%5,12,7\nB,240,31\nC,88,405\n", {}),
        ('name,x,y\n"A\nback door",12,7\n"B\n\n2,3",240,31\nC,88,405\n', {}),
        (",0,1\n0,12,7\n1,240,31\n2,88,405\n", {}),
        ("0,1\n12,7\n240,31\n88,405\n", {"columns": "0,1", "format": "points"}),
        ("POINT_Y,POINT_X,load\n7,12,1\n31,240,\n405,88,2\n", {}),
        ("#,x,y\n1,12,7\n2,240,31\n3,88,405\n", {}),
        ("x,y,lat,lon\n12,7,1,1\n240,31,2,2\n88,405,3,3\n", {"columns": "x,y"}),
    ],
)
def test_no_city_is_dropped_or_added(read, content, options):
    assert read("p.csv", content, **options).points.tolist() == PLACES


@pytest.mark.parametrize(
    "names", ["decimalLatitude,decimalLongitude", "gps_lat,gps_lon", "Latitud,Longitud"]
)
def test_degrees_are_on_the_globe(read, names):
    tour = read("p.csv", f"site,{names}\na,0.0,10.5\nb,90.0,50.5\n")
    assert tour.score([1, 2]) == pytest.approx(6371.0088 * np.pi)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (Q_ROWS, None),
        ("0,1,2,3\n" + Q_ROWS, None),
        (pd.DataFrame(Q).to_csv(), None),
        (pd.DataFrame(Q, list("wxyz"), list("wxyz")).to_csv(), tuple("wxyz")),
        (pd.DataFrame(Q, list("ijkl"), list("ijkl")).to_csv(index_label="Q"), tuple("ijkl")),
        (pd.DataFrame(Q, range(1, 5), range(1, 5)).to_csv(), tuple("1234")),
        (pd.DataFrame(Q, columns=list("wxyz")).to_csv(index=False), tuple("wxyz")),
    ],
)
def test_a_dense_matrix_needs_its_format(read, refusal, content, names):
    qubo, ising = (read("q.csv", content, format=name) for name in ("qubo", "ising"))
    assert (qubo.matrix.toarray().tolist(), qubo.names) == (Q, names)
    assert ising.fields.tolist() == [-3, -4, 2, -5] and ising.couplings[1, 2] == 6
    assert re.search("ambiguous.*qubo.*ising", refusal("q.csv", content))


@pytest.mark.parametrize(
    "content",
    [
        "# ObjectiveOffset -7.5\n2 2\n1 1 4\n1 2 1.5\n",
        "c offset = -7.5\np qubo 0 2 1 1\n0 0 4\n0 1 3\n",
        "# vartype=BINARY, offset=-7.5\n0 0 4\n0 1 3\n",
        "# vartype=BINARY\n0 0 4\n0 1 3\n# constant term: -7.5e0\n",
    ],
)
def test_a_stated_offset_counts(read, content):
    qubo = read("q.sparse", content)
    assert (qubo.score([1, 1]), qubo.read["offset"], qubo.read["warnings"]) == (-0.5, -7.5, [])


def test_an_offset_that_is_not_used_is_warned_of(read):
    graph = read("g.txt", "# offset 3\n2 1\n1 2 4\n")
    assert graph.score([0, 1]) == 4 and "'# offset 3'" in graph.read["warnings"][0]


def test_qaplib_may_state_its_optimum(read):
    a, b = np.arange(9).reshape(3, 3), np.arange(9)[::-1].reshape(3, 3)
    text = "3 84\n" + "\n".join(" ".join(map(str, row)) for row in [*a, *b])
    problem = read("q.dat", text)
    assert np.array_equal(problem.a, a) and np.array_equal(problem.b, b)


def test_unsigned_matrix_market(read):
    text = "%%MatrixMarket matrix coordinate unsigned-integer symmetric\n2 2 1\n2 1 7\n"
    assert read("g.mtx", text).score([0, 1]) == 7


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("0,1\n12,7\n240,31\n", {}, "could be a row, or the numbers that pandas.*x,y.*0,1"),
        ("0,1,2\n1,2,5\n2,3,-2\n", {"format": "edges"}, "could be a row, or the numbers"),
        ("0,2,3\n1,4,2\n2,3,4\n", {"format": "edges"}, "could be an index or a vertex"),
        ("n,a,b\n1,2,3\n2,4,2\n3,5,4\n", {"format": "edges"}, "'n' counts the rows"),
        ("u,v,k\n1,2,0\n1,3,1\n1,4,2\n2,3,3\n", {}, "'k' counts the rows.*index or the weight"),
        ("id,friend,time,rank\n1,2,5,1\n", {"format": "edges"}, "cannot tell the two ends"),
        ("u,v,bias\n0,1,-1\n1,2,2\n", {}, "ambiguous.*edges.*qubo.*ising"),
        ("i,j,J\n0,1,-1\n1,2,2\n", {}, "ambiguous.*edges.*qubo.*ising"),
        ("row,col,data\n0,1,-1\n1,2,2\n", {}, "ambiguous.*edges.*qubo.*ising"),
        ("buyer,seller\n101,205\n340,205\n", {}, "ambiguous.*edges.*points"),
        ("source,target,x,y\n1,2,3,4\n", {}, "ambiguous.*edges.*points"),
        ("Ort,Breite,Länge\nA,52.5,13.4\nB,48.1,11.6\n", {}, "in a plane or degrees"),
        ("x,y,lat,lon\n1,2,3,4\n", {}, "any of 'x', 'y', 'lon', 'lat'"),
        ("1,2,-4\n0,3,-1\n0,0,-2\n", {"format": "qubo"}, "a matrix or the terms"),
        (",a,b\nb,1,2\na,3,4\n", {"format": "qubo"}, "the labels do not match"),
        ("name,x,y\nA,1,2\n# B,3,4\n", {}, ":3: .*like a comment, and yet fits"),
        ("person,friend\nann,bob\nbob,cy\n", {"format": "edges"}, "an edge or the columns' names"),
        ("u,v\n1,2\n2,1\n2,3\n", {}, ":3: the pair 2 1 is listed twice.*add or be one"),
        ("u,v,w\n1,2,5\n2,1,6\n", {}, "listed twice"),
        ("u,v\n1,2\n2,3\n3,4\n4,S\n", {}, ":5: 'S' is not a number"),
        ("u,v\na,b\nb,\n", {}, ":3: a cell is empty"),
        ("u,v\na,b\nb,#N/A\n", {}, ":3: .* a missing vertex"),
        ("u,v\nMüller,Möller\n".encode("latin-1"), {}, ":2: the name .* is not UTF-8"),
        ("a,b\na,c,3\nb,c,4\n", {"format": "edges"}, ":1: .* a title or a row"),
        ("a,b,\na,c,3\nb,c,4\n", {"format": "edges"}, ":1: a cell is empty"),
        ('name,x,y\n"A,1,2\n"B",3,4\n', {}, ":2: the cells cannot be told apart"),
        ("u,v,w\na,b,about 5\nb,c,4\n", {}, ":2: 'about 5' is not a number"),
        ("a,b,heavy\nb,c,4\nc,d,5\n", {"format": "edges"}, ":1: 'heavy' is not a number"),
        ("name,x,y\nA,soon,soon\nB,1,2\n", {}, ":2: 'soon' is not a number"),
        ("u,v,km\n1,2,5 km\n", {}, "'5 km' is not a number"),
        ("u,v,w\n1,2,5\n", {"columns": "u,vv"}, "--columns does not fit .* u,v,w"),
        ("1,2,5\n2,3,4\n", {"columns": "1,2"}, "--columns does not fit .* no names"),
        ("2 1\n1 2 5\n", {"columns": "u,v,w"}, "expected 3 columns"),
        ("p edge 2 1\ne 1 2\n", {"columns": "u,v"}, "--columns applies only to tables"),
        ("p edge 3 2\ne 1 2\n", {}, "calls for 2 rows, but 1 follow"),
        ("p edge 2 1\nn 1 4\ne 1 2\n", {}, ":2: expected 'e i j'"),
        ("4 5\n2 3 4\n1 3\n1 2 4\n1 3\n", {}, "METIS"),
        ("1 2 {'weight': 3}\n2 3 {'weight': }\n3 4 {}\n", {}, ":2: expected"),
        (b"PK\x03\x04\0\0", {}, "a workbook or an archive"),
    ],
)
def test_two_readings_or_none_are_refused(refusal, content, options, expected):
    assert re.search(expected, refusal("a.csv", content, **options))


def test_a_colouring_is_not_cut_unasked(read, refusal):
    assert "name --format maxcut" in refusal("a.col", "p edge 2 1\ne 1 2\n")
    assert read("a.col", "p edge 2 1\ne 1 2\n", format="maxcut").score([0, 1]) == 1


@pytest.mark.parametrize("head", ["99999999 400000\n", "x,y\n"])
def test_a_long_file_is_refused_by_its_first_lines(monkeypatch, refusal, head):
    sizes, real = [], reading.Rows.of
    monkeypatch.setattr(
        reading.Rows, "of", lambda x, name: sizes.append(len(x.content)) or real(x, name)
    )
    rows = "100,200\n" if head == "x,y\n" else "1 20 30\n"
    assert "past the limit" in refusal("a", head + rows * 400_000)
    assert max(sizes) < 2**20


# Whatever pandas and networkx write gives the problem that they were given, or is refused.

_numbers = st.integers(-9, 9).filter(bool) | st.integers(-99, 99).filter(bool).map(lambda k: k / 4)
_NAMES = ["a", "c", "C", "u", "v", "x", "y", "#1", "%b", "New York", "a,b", 'the "end"', "p;q", "é"]
_SPARE = {
    "id": st.integers(0, 99),
    "key": st.just(0),
    "timestamp": st.integers(10**9, 2 * 10**9),
    "created_at": st.sampled_from(["2026-01-02", "2026-03-04 10:30"]),
    "type": st.sampled_from(["", "C", "c", "#1", "road"]),
    "note": st.sampled_from(["", "new", "7", "two\nlines", "a, b; c", "# so"]),
    "colour": st.sampled_from(["#f00", "red"]),
}


@st.composite
def graphs(draw, loops=False):
    labels = draw(st.sampled_from([range(7), range(1, 8), _NAMES]))
    ends = st.tuples(*[st.sampled_from(labels)] * 2).filter(lambda x: loops or x[0] != x[1])
    graph = nx.Graph()
    for u, v in draw(st.lists(ends, min_size=1, max_size=9)):
        graph.add_edge(u, v, weight=draw(_numbers))
    return graph


@st.composite
def saved(draw, frame):
    """With spare columns, in any order if all have names."""
    has_names = not isinstance(frame.columns, pd.RangeIndex)
    if has_names:
        for name in draw(st.lists(st.sampled_from(sorted(_SPARE)), unique=True, max_size=3)):
            frame[name] = draw(st.lists(_SPARE[name], min_size=len(frame), max_size=len(frame)))
        frame = frame[draw(st.permutations(list(frame.columns)))]
    options = {"sep": draw(st.sampled_from(",,;\t")), "index": draw(st.booleans())}
    return frame.to_csv(**options, lineterminator=draw(st.sampled_from(["\n", "\r\n"])))


def terms(instance, matrix, first):
    names = instance.names or range(first, first + instance.size)
    found = zip(*matrix.tocoo().coords, matrix.tocoo().data, strict=True)
    return {frozenset((str(names[i]), str(names[j]))): x for i, j, x in found}


def weights(graph, weight="weight"):
    return {frozenset((str(u), str(v))): x for u, v, x in graph.edges.data(weight, default=1)}


def attempt(read, *arguments, **options):
    with suppress(InputError):
        instance = read(*arguments, **options)
        event("read")
        return instance
    return None


@settings(max_examples=120)
@given(graphs(), st.booleans(), st.booleans(), st.sampled_from([None, "edges"]), st.data())
def test_graphs_from_pandas(read, graph, has_names, has_weights, name, data):
    frame = nx.to_pandas_edgelist(graph).iloc[:, : 2 + has_weights]
    frame = frame if has_names else pd.DataFrame(frame.astype(object).to_numpy())
    text = data.draw(saved(frame))
    cut = attempt(read, "g.csv", text, format=name if has_names else "edges")
    if cut is not None:
        expected = weights(graph, "weight" if has_weights else "none")
        assert terms(cut, cut.weights, int(0 not in graph)) == expected
    assert cut or not has_names or re.search(r"(?m)^[#%\s]|\n#", text)


@settings(max_examples=80)
@given(graphs(), st.sampled_from([True, False, ["weight"]]), st.sampled_from(" ,\t"), st.booleans())
def test_graphs_from_networkx(read, graph, columns, delimiter, both_ways):
    nx.set_edge_attributes(graph, 3, "id")
    written = graph.to_directed() if both_ways else graph
    if any(re.search(rf'[{delimiter}"]|^[#%]', str(node)) for node in graph):
        return  # networkx quotes nothing, and could not read these either
    nx.write_edgelist(written, file := io.BytesIO(), data=columns, delimiter=delimiter)
    if cut := attempt(read, "g.edgelist", file.getvalue(), format="edges"):
        expected = weights(graph, "weight" if columns else "none")
        assert terms(cut, cut.weights, int(0 not in graph)) == expected


@settings(max_examples=80)
@given(graphs(loops=True), st.booleans(), st.sampled_from([None, "qubo"]), st.data())
def test_qubos_from_pandas(read, graph, is_dense, name, data):
    if is_dense:
        frame = nx.to_pandas_adjacency(graph)
        text = frame.to_csv(index=data.draw(st.booleans()))
        if qubo := attempt(read, "q.csv", text, format="qubo"):
            assert np.array_equal(qubo.matrix.toarray(), frame.to_numpy())
    else:
        frame = nx.to_pandas_edgelist(graph, "i", "j").rename(columns={"weight": "bias"})
        if qubo := attempt(read, "q.csv", data.draw(saved(frame)), format=name):
            assert terms(qubo, qubo.matrix, 0) == weights(graph)


@settings(max_examples=80)
@given(
    st.lists(st.tuples(_numbers, _numbers), min_size=1, max_size=6),
    st.sampled_from([None, ["x", "y"], ["east", "north"]]),
    st.sampled_from([None, "points"]),
    st.data(),
)
def test_points_from_pandas(read, points, names, name, data):
    text = data.draw(saved(pd.DataFrame(points, columns=names)))
    if tour := attempt(read, "p.csv", text, format=name):
        assert list(map(tuple, tour.points)) == points
