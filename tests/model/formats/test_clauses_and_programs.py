"""CNF, WCNF, graphs with constraints, LP, MPS and dimod's files."""

import shutil

import dimod
import numpy as np
import pytest

import foveate as fv
from foveate.reading import load


@pytest.fixture
def read(tmp_path):
    def from_text(text, name, **options):
        (tmp_path / name).write_bytes(text.encode())
        return load(str(tmp_path / name), **options)

    return from_text


def clauses_of(formula):
    return [x.tolist() for x in np.split(formula.literals, formula.starts[1:])[:-1]]


@pytest.mark.parametrize(
    "text",
    [
        "p cnf 3 2\n1 -2 0\n2 3 -1 0\n",
        "\ufeffA title\r\nc{ remark\r\nP  CNF 3 2\r\n\r\n 1 -2\r\n0 2 3\r\nc between\r\n-1 0\r\n",
        "p cnf 3 2\n1 -2 0\n2 3 -1 0\n%\n0\n\n",
        "p,cnf,3,2\n1,-2,0,\n2,3,-1,0\n",
        "p\tcnf\t3\t2\n1\t-2\t0\n2\t3\t-1\t0",
    ],
)
def test_cnf_as_people_save_it(read, text):
    formula = read(text, "formula.txt")
    assert (clauses_of(formula), formula.read["warnings"]) == ([[1, -2], [2, 3, -1]], [])
    assert formula.read["counts"] == {"variables": 3, "clauses": 2}


def test_an_empty_clause_and_an_open_one_are_kept_with_a_warning(read):
    formula = read("p cnf 2 3\n1 1 0\n0\n2", "a.cnf")
    assert clauses_of(formula) == [[1, 1], [], [2]]
    assert [x.partition(": ")[2][:24] for x in formula.read["warnings"]] == [
        "the last clause has no c",
        "clause 2 is empty, so no",
    ]


@pytest.mark.parametrize(
    ("text", "hard"),
    [
        ("p wcnf 3 3\n9 1 2 0\n4 -1 0\n0 3 0\n", False),
        ("p wcnf 3 3 9\n9 1 2 0\n4 -1 0\n0 3 0\n", True),
        (f"p wcnf 3 3 {2**63 - 1}\n{2**63 - 1} 1 2 0\n4 -1 0\n0 3 0\n", True),
        ("c{\nc}\nh 1 2 0\n4 -1 0\n0 3 0\n", True),
        ("My formula\nH;1;2;0\n4;-1;0;\n0;3;0;\n", True),
    ],
)
def test_the_dialects_of_wcnf(read, text, hard):
    formula = read(text, "formula.txt")
    assert clauses_of(formula) == [[1, 2], [-1], [3]]
    assert formula.is_hard.tolist() == [hard, False, False]
    assert formula.weights.tolist() == [0 if hard else 9, 4, 0]


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        ("p edge 3 2\ne 1 2\ne 2 3\n", "a.clq", {}),
        ("p col 3 4\ne 1 2\ne 2 1\ne 3 2\ne 2 3\n", "a.col", {"colours": 2}),
        ("p edge 3 3\ne 1 2\ne 2 1\ne 3 2\n", "a.txt", {"format": "independent-set"}),
        ("3 2\n1 2 1\n2 3 1\n", "a.txt", {"colours": 2}),
        ("source,target\na,b\nb,c\n", "a.csv", {"format": "clique"}),
        ("source,target\na,b\nb,a\nb,c\n", "a.csv", {"format": "clique"}),
        ("from,to,weight\n1,1,0\n1,2,5\n1,3,0\n2,3,-1\n", "a.csv", {"format": "clique"}),
        ("3 2\n1 2\n2 3\n", "a.txt", {"colours": 2}),
        ("0,1,0\n1,0,1\n0,1,0\n", "a.csv", {"colours": 2}),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "a.csv", {"colours": 2}),
    ],
)
def test_any_graph_can_be_coloured_or_searched(read, text, name, options):
    assert read(text, name, **options).edges.tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("4 2\n1 2\n2 3\n", "'4 2' is read as the counts"),
        ("source,target\n1,2\n2,4\n", "no row lists 1 of them"),
        ("4 1\n1 2 7\n", "weights play no part"),
    ],
)
def test_a_graph_that_could_mean_more_gets_a_warning(read, text, warning):
    graph = read(text, "a.txt", format="independent-set")
    assert graph.size == 4 and warning in graph.read["warnings"][0]


@pytest.mark.parametrize("edge", ["0 1", "1 2"])
def test_a_clash_is_named_by_the_files_own_numbers(read, edge):
    graph = read(f"source target\n{edge}\n", "a.txt", colours=2)
    assert graph.broken([1, 1]) == [f"edge {edge}"]


LP = """Maximize
 2 x + 3 y + 4
Subject To
 cap: x + y <= 2
Bounds
 y <= 5
General
 y
Binary
 x
End
"""
MPS = """NAME A
ROWS
 N cost
 L cap
COLUMNS
 x cost 2 cap 1
 y cost 3 cap 1
RHS
 r cap 2 cost -4
BOUNDS
 BV b x
 UI b y 5
ENDATA
"""


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (LP, "a.lp"),
        ("\ufeffMy model\n" + LP.replace("\n", "\r\n"), "a.txt"),
        (LP.replace("y <= 5", "y <= 5\n x <= 9"), "a.lp"),
        (LP.replace("General\n y\nBinary\n x", "Binary\n x\nGeneral y"), "a.lp"),
        (LP.replace("General\n y\nBinary\n x", "Binary\n x \\ unlike y\nGeneral\n y"), "a.lp"),
        (LP.replace("Binary\n x", "Binary x").replace("y <= 5", "y <= 5\n x <= 9"), "a.lp"),
        ("*SENSE:Maximize\n" + MPS, "a.mps"),
        (MPS.replace("ROWS", "OBJSENSE MAXIMIZE\nROWS"), "a.mps"),
        (MPS.replace("ROWS", "OBJSENS\n max\nOBJNAME\n cost\nROWS"), "a.mps"),
        (MPS.replace("ROWS", "OBJSENSE\n MAX\nROWS"), "a.txt"),
    ],
)
def test_programs(read, text, name):
    program = read(text, name)
    assert (program.sense, program.highest.tolist()) == ("max", [1, 5])
    assert (program.score({"x": 1, "y": 2}), program.broken({"x": 1, "y": 2})) == (12, ["cap"])


def test_names_with_subscripts_as_gurobi_writes_them(read):
    text = LP.replace(" x", " x[0,a-b]").replace("cap", "cap[1]")
    program = read(text.replace("+ 4", "+ [ 2 x[0,a-b] * y ] / 2"), "a.lp")
    solution = {"x[0,a-b]": 1, "y": 2}
    assert (program.score(solution), program.broken(solution)) == (10, ["cap[1]"])


def test_a_fixed_variable_and_an_unnamed_row(read):
    program = read(LP.replace("cap: x", "z + x").replace("Bounds", "Bounds\n z = 2"), "a.lp")
    assert program.broken({"x": 1, "y": 0, "z": 2}) == ["row 1"]


def test_constraints_above_the_objective_are_no_title(read):
    program = read("Subject To\n c: x + y = 1\nMaximize\n x\nBinary\n x y\nEnd\n", "a.lp")
    assert program.row_names == ("c",)


def test_a_name_in_another_encoding_is_refused(tmp_path):
    (path := tmp_path / "a.lp").write_text(LP.replace(" x", " é").replace(" y", " è"), "latin-1")
    with pytest.raises(fv.InputError, match="not UTF-8"):
        fv.read(path)


@pytest.mark.parametrize(
    ("kind", "width", "bounds"), [("L", 3, [-1, 2]), ("G", -3, [2, 5]), ("E", -3, [-1, 2])]
)
def test_ranges_and_free_rows(read, kind, width, bounds):
    text = MPS.replace(" L cap", f" N spare\n {kind} cap").replace("RHS", " y spare 7\nRHS")
    program = read(text.replace("BOUNDS", f"RANGES\n g cap {width}\nBOUNDS"), "a.mps")
    assert [*program.lower, *program.upper] == bounds
    assert program.score({"x": 1, "y": 2}) == 12 and "is 'cost'" in program.read["warnings"][0]


def test_a_stated_sense_overrules_a_comment(read):
    text = "*SENSE:Maximize\n" + MPS.replace("ROWS", "OBJSENSE\n MIN\nROWS")
    assert read(text, "a.mps").sense == "min"


def test_an_integer_with_no_bounds_in_mps_is_binary_with_a_warning(read):
    text = MPS.replace(" UI b y 5\n", "").replace(" y cost", " m 'MARKER' 'INTORG'\n y cost")
    program = read(text.replace("RHS", " m 'MARKER' 'INTEND'\nRHS"), "a.mps")
    assert program.highest.tolist() == [1, 1] and "'y', is 0 or 1" in program.read["warnings"][0]


@pytest.mark.parametrize("header", ["name,x,y\n", ""])
def test_a_city_named_h_is_no_hard_clause(read, header):
    assert read(f"{header}f,10,20\ng,40,70\nh,35,0\n", "a.csv").counts() == {"cities": 3}


def test_a_quadratic_objective(read):
    program = read(LP.replace("+ 4", "+ [ 2 x * y + 4 y ^ 2 ] / 2"), "a.lp")
    assert program.score({"x": 1, "y": 2}) == 2 + 6 + 2 + 8


def test_dimods_own_file(tmp_path):
    model = dimod.ConstrainedQuadraticModel()
    model.set_objective(3 * dimod.Integer("i", upper_bound=4) + 1)
    with model.to_file() as saved, (tmp_path / "model").open("wb") as file:
        shutil.copyfileobj(saved, file)
    assert fv.read(tmp_path / "model").instance.score({"i": 2}) == 7


@pytest.mark.parametrize(
    ("text", "name", "options", "message"),
    [
        ("p cnf 2 3\n1 0\n2 0\n", "a.cnf", {}, "calls for 3 clauses, but 2 follow"),
        ("p cnf 2 1\n1 0\n2 0\n", "a.cnf", {}, "calls for 1 clauses, but 2 follow"),
        ("p cnf 2 2\n1 0\n-3 0\n", "a.cnf", {}, "a.cnf:3: the literal -3 is not one of ±1…2"),
        ("p cnf 2 2\n1 2\n-1 2\n", "a.cnf", {}, "no closing 0"),
        ("p cnf 2 1\nx1 2 0\n", "a.cnf", {}, "'x1' is not a number"),
        ("1 2 0\n", "a.cnf", {}, "p cnf n m"),
        ("p cnf 99999999 1\n1 0\n", "a.cnf", {}, "past the limit"),
        ("p cnf 1 1\n1 0\n", "a.cnf", {"colours": 2}, "rules out a colouring"),
        ("p cnf 1 1\n1 0\n", "a.cnf", {"format": "wcnf"}, "rules out --format wcnf"),
        ("h 1 0\n3 1 2\n", "a.wcnf", {}, "a.wcnf:2: expected a weight, one clause"),
        ("h 1 0\n3 1 0 4 2 0\n", "a.wcnf", {}, "a.wcnf:2: expected a weight, one clause"),
        ("x 2 0\nh 1 0\n", "a.wcnf", {}, "'x' is not a number"),
        ("h 1 0\n-3 1 0\n", "a.wcnf", {}, "negative"),
        ("p edge 2 1\ne 1 2\n", "a.col", {}, "give --colours K"),
        ("p edge 2 1\ne 1 2\n", "a.clq", {"format": "clique", "colours": 2}, "only to a colouring"),
        ("p edge 2 1\ne 1 1\n", "a.clq", {}, "joins a vertex to itself"),
        ("p edge 3 2\ne 1 2\n", "a.clq", {}, "calls for 2 rows"),
        ("p edge 2 1\nn 1 5\ne 1 2\n", "a.clq", {}, "expected 'e i j'"),
        (LP.replace("General\n y\n", ""), "a.lp", {}, "'y' is continuous"),
        (LP.replace(" y <= 5\n", ""), "a.lp", {}, "'y' is unbounded"),
        (LP.replace("y <= 2", "y + 1 <= 2"), "a.lp", {}, "a.lp:4: a constant on the left"),
        (LP.replace("End\n", ""), "a.lp", {}, "expected `end`"),
        (MPS.replace("ENDATA\n", ""), "a.mps", {}, "cut short"),
        (MPS.replace("y cost 3 cap", "y cost 3 cup"), "a.mps", {}, "cup"),
        (MPS.replace("3 cap 1", "3 cap"), "a.mps", {}, "a.mps:7: expected a variable"),
        (MPS.replace("cost -4", "cost"), "a.mps", {}, "a.mps:9: expected a number"),
        (MPS.replace("cost -4", "\n s cost -4"), "a.mps", {}, "RHS has a second set"),
        (MPS.replace("ENDATA", " LO c y 2\nENDATA"), "a.mps", {}, "BOUNDS has a second set"),
        (MPS.replace("COLUMNS", "LAZYCONS\n L d\nCOLUMNS"), "a.mps", {}, "LAZYCONS cannot"),
        (MPS.replace("ROWS", "OBJNAME\n cost\nROWS\n N spare"), "a.mps", {}, "list it first"),
        (MPS.replace("ROWS", "OBJSENCE\n MAX\nROWS"), "a.mps", {}, "expected a section"),
        (MPS.replace("ROWS", "OBJSENSE\n MOST\nROWS"), "a.mps", {}, "MAX or MIN"),
        (MPS.replace(" y ", " name "), "a.mps", {}, "'name' is also the name of a section"),
        (MPS + "QUADOBJ\n x y 2\nENDATA\n", "a.mps", {}, "comes after ENDATA"),
    ],
)
def test_refusals(read, text, name, options, message):
    with pytest.raises(fv.InputError, match=message):
        read(text, name, **options)
