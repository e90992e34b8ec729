"""Headers, titles, footers and columns that could be taken for something else."""

import re

import numpy as np
import pandas as pd
import pytest

PATH = [[0, 5, 0], [5, 0, -2], [0, -2, 0]]
UNIT_PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
PLACES = [[12, 7], [40, 31], [88, 45]]
Q = [[-3, 1, 0, 2], [1, -4, 6, 0], [0, 6, 2, -1], [2, 0, -1, -5]]


def assert_warned(instance, expected):
    warnings = "\n".join(instance.read["warnings"])
    assert re.search(expected, warnings) if expected else not warnings


def rows_of(matrix, labels=None):
    rows = matrix if labels is None else ([x, *row] for x, row in zip(labels, matrix, strict=True))
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        # The last name is a number.
        ("source,target,2020\na,b,5\nb,c,-2\n", "'2020' is taken as the weight"),
        ("source,target,0\n1,2,5\n2,3,-2\n", "'0' is taken as the weight"),
        ("level_0,level_1,0\na,b,5\nb,c,-2\n", "'0' is taken"),
        (",level_0,level_1,0\n0,1,2,5\n1,2,3,-2\n", "'0' is taken"),
        ("from_city to_city 2020\na b 5\nb c -2\n", "'2020' is taken"),
        ("u,v,0\n1,2,5\n2,3,-2\n", "'0' is taken"),
        ("buyer,seller,2020\n1,2,5\n2,3,-2\n", "'2020' is taken"),
        # Which column is the weight.
        ("source,target,Edge Weight,value\n1,2,5,8\n2,3,-2,9\n", None),
        ("source,target,weight_kg,cost\n1,2,5,8\n2,3,-2,9\n", "'weight_kg' is taken"),
        ("source,target,calls_per_day\n1,2,5\n2,3,-2\n", "'calls_per_day' is taken"),
        ("source,target,trips/year\n1,2,5\n2,3,-2\n", "'trips/year' is taken"),
        ("source,target,%\n1,2,5\n2,3,-2\n", "'%' is taken"),
        ("source,target,(km)\n1,2,5\n2,3,-2\n", "is taken"),
        ("source,target,jaccard_index\n1,2,5\n2,3,-2\n", "'jaccard_index' is taken"),
        ("source,target,attrs\n1,2,{'weight': 5}\n2,3,{'weight': -2}\n", None),
        (",u,v,attrs\n0,1,2,\"{'weight': 5, 'id': 1}\"\n1,2,3,{'weight': -2}\n", None),
        ('u,v,data\n1,2,"{""weight"": 5, ""new"": true}"\n2,3,"{""weight"": -2}"\n', None),
        ("1,2,\"{'weight': 5, 'id': 1}\"\n2,3,\"{'weight': -2, 'id': 2}\"\n", None),
        # Which columns are the ends.
        ("count,word1,word2\n5,1,2\n-2,2,3\n", "'count' is taken"),
        ("calls,Var1,Var2\n5,1,2\n-2,2,3\n", "'calls' is taken"),
        ("V1,V2,V3\n5,a,b\n-2,b,c\n", "'V1' is taken"),
        ("calls,caller,callee\n5,a,b\n-2,b,c\n", "'calls' is taken"),
        ("lead,home_team,away_team\n5,1,2\n-2,2,3\n", "'lead' is taken"),
        ("id,word_a,word_b,weight,note\n7,1,2,5,x\n9,2,3,-2,y\n", None),
        ("s,t,w\n1,2,5\n2,3,-2\n", None),
        ("Source to target\n1 2 5\n2 3 -2\n", None),
        ("My small graph\n1 2 5\n2 3 -2\n", None),
        ("V1,V2,V3\n1,2,5\n2,3,-2\n", "'V3' is taken"),
        # Titles, frames and brackets.
        ("From Smith to Jones\n1 2 5\n2 3 -2\n", None),
        ("From Smith to Jones\nid,a,b,weight\n7,1,2,5\n9,2,3,-2\n", None),
        ("Network,draft,2024\nsource,target,weight\na,b,5\nb,c,-2\n", "a title or a row"),
        (" u | v | w\n---+---+---\n a | b | 5\n b | c | -2\n(2 rows)\n", None),
        ("| u | v | w |\n|:--|---|--:|\n| 1 | 2 | 5 |\n| 2 | 3 | -2 |\n", None),
        ("(1, 2, 5)\n(2, 3, -2)\n", None),
        ("edges = [(1, 2, 5),\n         (2, 3, -2)]\n", None),
        ("[\n  [1, 2, 5],\n  [2, 3, -2]\n]\n", None),
        ("z 0.5\na b 5\nb c -2\n", "'z 0.5' could be a title or a row; it is skipped"),
        ("source,target,weight\nsource,a,5\na,target,-2\n", "read as the header"),
        ("u,v,w\na,Zo\xeb,5\nZoe\u0308,b,-2\n", None),
        ("u,v,w\nFR,NA,5\nNA,DE,-2\n", "'NA' could stand for a missing vertex"),
    ],
)
def test_the_weighted_path(read, content, warning):
    graph = read("g.txt", content, format="edges")
    assert graph.weights.toarray().tolist() == PATH
    assert_warned(graph, warning)


@pytest.mark.parametrize(
    ("content", "names", "warning"),
    [
        ("source,target,num\n1,2,5\n2,3,7\n", None, "every weight is 1, since 'num'"),
        ("source,target,sort_index\n1,2,5\n2,3,7\n", None, "every weight is 1"),
        ("source,target,\n1,2,5\n2,3,7\n", None, "every weight is 1, since 'column 3'"),
        ('"buyer" "seller"\n"4" 1 2\n"9" 2 3\n', None, "every weight is 1, since 'column 1'"),
        ("V1 V2\n4 1 2\n9 2 3\n", None, "every weight is 1, since 'column 1'"),
        ("id,node_a,node_b\n7,1,2\n9,2,3\n", None, None),
        ("year,a,b\n1999,1,2\n2001,2,3\n", None, "every weight is 1, since 'year'"),
        ("a,b,time\n1,2,5\n2,3,7\n", None, "every weight is 1, since 'time'"),
        ("Network,2024\nsource,target\na,b\nb,c\n", "abc", "a title or a row"),
        ("Network,2024\nsource,target\n1,2\n2,3\n", None, None),
        ("from to\n---- --\na b\nb c\n(2 rows)\n", "abc", None),
        ("(1, 2)\n(2, 3)\n", None, None),
        ("[1, 2],\n[2, 3],\n", None, None),
        ("('a', 'b')\n('b', 'c')\n", "abc", None),
        ("u v\nv w\n", "uvw", "the columns' names; it is read as an edge"),
        ("a 7\nb 7\n", "a7b", "beside one of names is read as vertices"),
    ],
)
def test_the_path_with_no_weights(read, content, names, warning):
    graph = read("g.txt", content, format="edges")
    assert graph.weights.toarray().tolist() == UNIT_PATH
    assert graph.names == (names and tuple(names))
    assert_warned(graph, warning)


@pytest.mark.parametrize(
    ("content", "format", "expected"),
    [
        ("person,friend,2020\nann,bob,3\nbob,cy,4\n", "edges", ":1: .*the columns' names"),
        ("Network,2024\nann,bob\nbob,cy\n", "edges", ":1: .*the columns' names"),
        ("0\t1\n1\t2\n2\t3\n", "edges", ":1: .*the numbers that pandas"),
        ("0 1\n1.5 2\n2 3\n", "points", ":1: .*the numbers that pandas"),
        ("0 1\na b\nb c\n", "edges", ":1: .*the columns' names"),
        ("from,to\na,b\nfrom,to\nb,c\n", None, ":3: 'from,to' is a header"),
        ("a,b\nb,c\nsource,target\nt,a\n", "edges", ":3: 'source,target' is a header"),
        ("a 0.5\na b 2\n", "ising", ":1: 'a 0.5' could be a title or a row"),
        ("a,0.5\ni,j,bias\na,b,2\n", "ising", ":1: 'a,0.5' could be a title or a row"),
        ("X,A\nA,B,3\nB,C,4\n", "edges", ":1: 'X,A' could be a title or a row"),
        ("X A 3 new\nA B 3\nB C 4\n", "edges", ":1: .* could be a title or a row"),
        ("X A\nA B {}\nB C {}\n", None, ":1: 'X A' could be a title or a row"),
        ("i,j,linear,quadratic\n0,1,3,4\n", "qubo", "'linear' could be linear terms"),
        ("i,j,J,h\n0,1,3,4\n", "ising", "'h' could be linear terms"),
        ("i,j,weight,h\n0,1,3,4\n", None, "ambiguous.*edges.*qubo.*ising"),
        ("u,v,value,total_cost\n0,1,3,4\n", None, "could be 'value' or 'total_cost'"),
        ("u,v\na,b\nb,c\nTotal,2\n", None, ":4: 'Total,2' is a summary"),
        ("u v\na b\nb c\n2 edges\n", None, ":4: '2 edges' could be an edge or a footer"),
        ("u v\na b\nb c\n(2 edges)\n", None, ":4: .* an edge or a footer"),
        ("name,x,y\nA,1,2\nTotal,1,2\nB,3,4\n", None, ":3: 'Total,1,2' is a summary"),
        (",a,b,All\na,0,1,1\nb,1,0,1\nAll,1,1,2\n", "qubo", ":4: 'All' is a summary"),
        ("1: 2\n2: 3\n3: 1\n", "edges", ":1: the punctuation in '1:'"),
        ("a: b\nb: c\nc: a\n", "edges", ":1: the punctuation in 'a:'"),
        ("1 -> 2\n2 -> 3\n", "edges", ":1: the punctuation in '->'"),
        ("(1, 2), 5\n(2, 3), 4\n", "edges", ":1: the punctuation in '\\(1'"),
        ("calls,buyer,seller\n5,1,2\n7,2,3\n", "edges", "two ends .* in calls,buyer,seller"),
        ("X (deg),Y (deg)\n1,2\n3,4\n", None, "'X \\(deg\\)' in degrees"),
        ("u,v,attrs\n1,2,{'weight': 5}\n2,3,heavy\n4,5,\n", None, ":3: 'heavy' is no dictionary"),
        ("0,1,2\n1,2,5\n2,3,1\n0,3,4\n", "qubo", "if it heads a matrix, name its rows"),
        ("0,1,2\n1,2,5\n2,3,1\n5,1,4\n", "qubo", "a matrix or the terms.*name a matrix's rows"),
        (rows_of(Q[:3]), "qubo", "a matrix must be square"),
    ],
)
def test_what_has_two_readings_is_refused(refusal, content, format, expected):
    assert re.search(expected, refusal("a.txt", content, format=format))


@pytest.mark.parametrize(
    ("content", "options", "warning"),
    [
        ("x,y,z_score\n12,7,1\n40,31,2\n88,45,9\n", {}, "'z_score' is not taken as a third"),
        ("X,x,y\n1,12,7\n2,40,31\n3,88,45\n", {"columns": "x,y"}, None),
        ("x,y\ndeg,deg\n12,7\n40,31\n88,45\n", {}, "in a plane, despite 'deg,deg'"),
        ("x,y,size\n12,7,big\n40,31,average\n88,45,big\n", {}, "could be a summary"),
        ("name,x,y,2020\nA,12,7,1\nB,40,31,2\nC,88,45,3\n", {}, None),
        ("name,x,y\nA,12,7\nB,40,31\n,88,45\n", {}, "',88,45' could be a summary"),
        ("Cities,2024\nx,y\n12,7\n40,31\n88,45\n", {}, None),
        ("D,5\nA,12,7\nB,40,31\nC,88,45\n", {}, "'D,5' could be a title or a row"),
    ],
)
def test_points_in_a_plane(read, content, options, warning):
    tour = read("p.csv", content, **options)
    assert tour.points.tolist() == PLACES
    assert tour.distances[0, 1] == pytest.approx(np.hypot(28, 24))
    assert_warned(tour, warning)


def test_a_long_table_may_start_to_quote_anywhere(read, refusal):
    rows = ["u,v,w,note", *(f"{k},{k + 1},{k},x" for k in range(1, 3000))]
    rows[2500] = '2500,2501,2500,"two\nlines"'
    graph = read("g.csv", "\n".join(rows))
    assert np.array_equal(graph.weights.diagonal(1), np.arange(1, 3000))
    assert ":3002: 'many' is not" in refusal("g.csv", "\n".join([*rows, "1,3,many,x"]))


def test_a_third_axis_is_named_as_the_first(read):
    assert read("p.csv", "pos_x,pos_y,pos_z,z_score\n0,0,0,7\n1,2,2,9\n").score([1, 2]) == 6


@pytest.mark.parametrize("names", ["x (lon),y (lat)", "X_Longitude,Y_Latitude", "y [lon],x [lat]"])
@pytest.mark.parametrize("separator", ", ")
def test_degrees_go_before_x_and_y(read, names, separator):
    tour = read("p.txt", f"{names}\n10,0\n50,90\n".replace(",", separator))
    assert tour.score([1, 2]) == pytest.approx(6371.0088 * np.pi)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("node,1,2,3,4\n" + rows_of(Q, "1234"), "1234"),
        ("1,2,3,4\n" + rows_of(Q), None),
        (rows_of(Q, "abcd"), "abcd"),
        (rows_of(Q, "1234"), None),
        (pd.DataFrame(Q, list("abcd")).to_csv(), "abcd"),
    ],
)
def test_a_matrix_with_some_labels(read, refusal, content, names):
    qubo = read("q.csv", content, format="qubo")
    assert (qubo.matrix.toarray().tolist(), qubo.names) == (Q, names and tuple(names))
    assert "the format of this matrix is ambiguous" in refusal("q.csv", content)


def test_three_rows_under_pandas_numbers_could_be_a_matrix(read):
    qubo = read("q.csv", "0,1,2\n0,1,5\n1,1,2\n0,0,1\n", format="qubo", columns="0,1,2")
    assert qubo.score([1, 1]) == 8
    assert_warned(qubo, "for a 3×3 matrix")


@pytest.mark.parametrize("header", [",0,1,2", ",a,b,c", '"","V1","V2","V3"', "id,V1,V2,V3"])
def test_four_terms_beside_an_index_are_no_matrix(read, header):
    terms = rows_of([[0, 1, 5], [1, 1, -2], [1, 2, 3], [0, 0, 7]], "1234")
    qubo = read("q.csv", f"{header}\n{terms}", format="qubo")
    assert qubo.matrix.toarray().tolist() == [[7, 5, 0], [0, -2, 3], [0, 0, 0]]
    assert_warned(read("q.csv", terms, format="qubo"), "a matrix; for an index and terms")


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("10,25\n25,31\n31,10\n", "read as cities; if they are edges"),
        ("10,25\n26,31\n32,11\n", None),
        ("town,0,1\nA,12,7\nB,40,31\n", "'town,0,1' could be a row, or the numbers that pandas"),
        ("u,v\nAnn,Bob\nBOB.,Cy\nCy,Ann\n", "'Bob' and 'BOB.' could be one vertex"),
        ("u;v;w\na;b;1.200\nb;c;950\n", "as a decimal point, and not as thousands"),
        ("u;v;w\na;b;1.200\nb;c;0.950\n", None),
    ],
)
def test_a_second_likely_reading_is_warned_of(read, content, warning):
    assert_warned(read("a.csv", content), warning)


def test_a_last_edge_that_stands_apart_could_be_a_footer(read):
    assert_warned(read("g.txt", "u v\na b\nb c\nThe end\n"), "'The end' could be .* a footer")


def test_a_small_matrix_from_pandas_that_cannot_be_terms(read):
    matrix = [row[:3] for row in Q[:3]]
    text = pd.DataFrame(matrix).to_csv(index=False)
    assert read("q.csv", text, format="qubo").matrix.toarray().tolist() == matrix


@pytest.mark.parametrize(
    ("line", "offset", "warning"),
    [
        ("# const = 5", 5, None),
        ("# energy_offset_value: 5", 5, None),
        ("# QUBO with constant 5", 0, "leaves out any offset"),
        ("# E0 = 5", 0, "leaves out any offset"),
        ("# h = [0.5, 1]", 0, "leaves out any linear terms"),
        ("x0 0.5", 0, "leaves out any linear terms"),
        ("# The cost, less its constant 5", 0, None),
        ("# 5 constraints", 0, None),
    ],
)
def test_a_constant_is_used_or_warned_of(read, line, offset, warning):
    qubo = read("q.txt", f"{line}\n0 1 3\n", format="qubo")
    assert qubo.score([1, 1]) == 3 + offset
    assert_warned(qubo, warning)


def test_a_models_other_numbers_are_warned_of_until_the_columns_are_chosen(read):
    text = "i,j,bias,offset\n0,1,3,5\n"
    assert_warned(read("q.csv", text, format="qubo"), "leaves out the column 'offset'")
    assert_warned(read("q.csv", text, format="qubo", columns="i,j,bias"), None)
