"""A faulty or ambiguous file is refused with its line, the offending value and a remedy."""

import gzip
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveate_model.formats import rows, source
from foveate_model.formats.names import FORMATS
from foveate_model.formats.reading import ReadOptions, read_instance
from foveate_model.support.errors import InputError

GRAPH = "3 2\n1 2 1\n2 3 1\n"
MATRIX = "%%MatrixMarket matrix coordinate real general\n"
CITIES = "TYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n"
EXPLICIT = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n"

COUNTED = {
    "a.txt": GRAPH,
    "a.sparse": "2 2\n1 1 5\n1 2 3\n",
    "a.txt#1": "2\n2 1\n1 2 3\n2 1\n1 1 5\n",
    "a.qubo": "p qubo 0 2 1 1\n0 0 5\n0 1 3\n",
    "a.mtx": MATRIX + "2 2 2\n1 2 3\n2 1 3\n",
    "a.tsp": CITIES,
    "b.tsp": EXPLICIT.format("UPPER_ROW") + "1 2\n3\n",
    "a.dat": "2\n1 2\n3 4\n5 6\n7 8\n",
}
UNCOUNTED = {
    "a.coo": "# vartype=SPIN\n0 0 5\n0 1 3\n",
    "a.csv": "1.5,2\n3,4\n5,6\n",
    "b.csv": "name,x,y\nA,1,2\nB,3,4\n",
    "c.csv": "weight,source,target\n5,1,2\n6,2,3\n",
}
SAMPLES = COUNTED | UNCOUNTED


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a", "", ": the file is empty"),
        ("a", "\n# nothing\n", ": it holds only blanks or comments"),
        ("a", "<html>\n</html>\n", ":1: '<html>' starts no known format"),
        ("a", GRAPH.encode("utf-16"), ": it is not UTF-8 text"),
        ("a.gz", gzip.compress(GRAPH.encode(), mtime=0)[:-9], ": damaged gzip data"),
        ("a", "3 3\n1 2 1\n", ":1: the header calls for 3 rows, but 1 follow.*cut short"),
        ("a", GRAPH + "1 3 1\n", ":1: the header calls for 2 rows, but 3 follow"),
        ("a", "3 1\n\n1 4 1\n", ":3: index 4 is not one of 1…3"),
        ("a", "3 1\n0 1 1\n", ":2: index 0 .* counts from 1"),
        ("a", "3 1\n1.5 2 1\n", ":2: index 1.5 "),
        ("a", "3 2\n1 2 1\n2 1 4\n", ":3: the pair 2 1 is listed twice, first on line 2"),
        ("a", "3 1\n2 2 1\n", ":2: 2 2 joins a vertex to itself.*biqmac.*ising"),
        ("a", "3 1\n1 2 1,500\n", ":2: '1,500' has a decimal comma or a thousands separator"),
        ("a", "3;1\n1;2;1,500\n", ":2: '1,500' has a decimal comma"),
        ("a", "3;2\n1;2;1.500\n2;3;0,5\n", ":3: '0,5' has a decimal comma"),
        ("a", "3;1\n1;2;1 500\n", ":2: '1 500' has a decimal comma or a thousands separator"),
        ("a", "-3 1\n1 2 1\n", ":1: -3 cannot be the number of nodes"),
        ("a", "5000000000 1\n1 2 1\n", ":1: 5000000000 nodes are past the limit"),
        ("a", "p qubo 0 5000000000 0 0\n", ":1: 5000000000 nodes are past the limit"),
        ("a", MATRIX + "5000000000 5000000000 0\n", ":2: 5000000000 rows are past the limit"),
        ("a", "# vartype=SPIN\n0 5000000000 1\n", ":2: index 5000000000 "),
        ("a", CITIES.replace(": 2", ": 5000000000"), ":2: 5000000000 cities are past the limit"),
        ("a.dat", "5000000000\n1 2 3\n", ":1: 5000000000 facilities are past the limit"),
        ("a", "4 3\n3 2\n2 1\n1 4\n", ":1: .*--format maxcut .* edges .* points"),
        ("a", "0 1 5\n1 2 5\n", ":1: .*--format edges .* qubo .* ising .* points"),
        ("a.csv", "1,2\n2,3\n3,1\n", ":1: .*--format maxcut .* edges .* points"),
        ("a.coo", "0 1 5\n", ":1: .*--format qubo .* ising"),
        ("a", "1\n3 0\n", ":1: .*--format qaplib .* orlib"),
        ("a", COUNTED["a.txt#1"], ":1: the file holds 2 problems: pick one"),
        ("a#3", COUNTED["a.txt#1"], ":1: .* with k in 1…2"),
        ("a#1", GRAPH, ": #1 picks a problem only from an OR-Library file"),
        ("a.qubo", "0 0 1\n", ":1: a .qubo file needs the line 'p qubo"),
        ("a", "p qubo 0 2 0 1\n1 2 3\n", ":2: index 2 .* counts from 0"),
        ("a", "p qubo 0 2 2 0\n0 0 1\n0 1 3\n", ":1: the header calls for 2 diagonal rows"),
        ("a", "# vartype=INTEGER\n0 0 1\n", ":1: vartype 'INTEGER'"),
        ("a", MATRIX.replace("real", "complex"), ":1: .*'matrix coordinate complex general'"),
        ("a", MATRIX.replace("general", "skew-symmetric"), ":1: .* cannot be read"),
        ("a", MATRIX + "2 3 0\n", ":2: the matrix is 2×3"),
        ("a", MATRIX + "2 2 1\n1 1 3\n", ":3: 1 1 joins .*--format qubo or --format ising"),
        ("a", MATRIX + "2 2 1\n1 2 3\n", ":3: entry 1 2 is 3 .*--format maxcut, ising or qubo"),
        ("a", CITIES.replace("EUC_2D", "SPECIAL"), ":3: .*'SPECIAL' cannot be read: use EUC_2D"),
        ("a", CITIES.replace("TSP", "ATSP"), ":1: TYPE 'ATSP' cannot be read"),
        ("a", CITIES.replace("2 3 4", "1 3 4"), ":6: city 1 comes twice"),
        ("a", CITIES + "FIXED_EDGES_SECTION\n1 2\n-1\n", ":7: FIXED_EDGES_SECTION cannot apply"),
        ("a", CITIES + "EOF\n3 1 1\n", ":8: '3 1 1' comes after EOF"),
        ("a", CITIES + CITIES, ":7: TYPE comes twice"),
        ("a.tsp", GRAPH, ": DIMENSION is missing"),
        ("a", EXPLICIT.format("FULL_MATRIX") + "0 1 2\n1 0 3\n2 4 0", ":6: weight 2 3 is 3 but"),
        ("a", EXPLICIT.format("UPPER_DIAG_ROW") + "0\n1 0\n2 3 0", ":7: .*UPPER_DIAG_ROW"),
        ("a.csv", "x,y\n1,5,2,5\n", ":2: expected 2 columns, not the 4"),
        ("a.csv", "id,lat\n1,50.5\n2,51\n", ":2: cannot tell the coordinates"),
        ("a.csv", "0.5,1,2\n7,3,4\n", ":1: cannot tell the coordinates"),
        ("a.csv", "name,x,y\nA,,\nB,1,2\n", ":2: a cell is empty"),
        ("a.csv", "x,y\nn/a,n/a\n1,2\n", ":2: 'n/a' is not a number"),
        ("a.csv", "x,y\n1km,2km\n", ":2: '1km' is not a number"),
        ("a.csv", "x,y,x\n1,2,3\n", ": any of 'x', 'x', 'y' could be coordinates"),
        ("a.csv", "lat,lon\n120,30\n", ":2: '120,30' is not on the globe"),
        ("a.csv", "name,x,y\nA,1,2\nTotal,1,2\n", ":3: 'Total,1,2' is a summary"),
        ("a.csv", "source,target,weight\n1,2,\n2,3,\n", ":2: a cell is empty"),
        ("a.csv", "source,target,km,toll\n1,2,3,4\n", ": the weight could be 'km' or 'toll'"),
    ],
)
def test_faulty_files(refusal, name, content, expected):
    assert re.match(re.escape(name.partition("#")[0]) + expected, refusal(name, content))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (GRAPH, {"maximize": True}, "--maximize applies only to QUBO and Ising"),
        (CITIES, {"maximize": True}, "--maximize applies only to QUBO and Ising"),
        (GRAPH, {"means": (0, 1)}, "--means applies only to images"),
        (GRAPH, {"smoothness": 0.0}, "--smoothness applies only to images"),
        (GRAPH, {"image_model": "two-label"}, "--image-model applies only to images"),
        (GRAPH, {"format": "image"}, "is none of PNG"),
        (GRAPH, {"format": "qubo"}, "once or twice"),
        (CITIES, {"format": "points"}, "rules out --format points: name tsplib"),
        (UNCOUNTED["a.coo"], {"format": "qubo"}, "rules out --format qubo: name ising"),
    ],
)
def test_options_that_cannot_apply(refusal, content, options, expected):
    assert expected in refusal("a", content, **options)


def test_unknown_names_and_unreadable_paths(tmp_path):
    with pytest.raises(InputError, match="--format 'gml' is unknown: use one of maxcut"):
        ReadOptions(format="gml")
    with pytest.raises(InputError, match="absent: No such file"):
        read_instance(tmp_path / "absent")
    with pytest.raises(InputError, match="Is a directory"):
        read_instance(tmp_path)


@pytest.mark.parametrize("name", COUNTED)
def test_a_counted_file_cut_short_anywhere_is_refused(read, refusal, name):
    whole = COUNTED[name].rstrip()
    assert read(name, whole).size > 0
    for length in range(len(whole)):
        assert refusal(name, whole[:length])


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("slip", ["nan", "-inf", "1e999", "1O", "#N/A"])
def test_no_number_can_be_spoiled_unnoticed(refusal, name, slip):
    text = SAMPLES[name]
    for number in re.finditer(r"(?<!\w)[\d.]+\b", text):
        assert refusal(name, text[: number.start()] + slip + text[number.end() :])


def test_prose_is_not_searched_to_its_end_for_numbers(monkeypatch, read, refusal):
    monkeypatch.setattr(rows, "_MAX_TITLES", 5)
    assert read("a", "c note\n" * 9 + "words\n" * 5 + GRAPH).size == 3
    assert "expected 2 columns" in refusal("a", "two words\n" * 6 + GRAPH)


def test_size_limits_hold_after_unpacking(monkeypatch, refusal):
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    monkeypatch.setattr(rows, "MAX_LINES", 1000)
    assert "limit of 1 MiB" in refusal("a", b" " * (2**20 + 1))
    assert "limit of 1 MiB" in refusal("a.gz", gzip.compress(b" " * 2**21))
    assert "limit of 1,000 lines" in refusal("a", "\n" * 1001)
    monkeypatch.undo()
    assert "4097 cities are past the limit" in refusal("a.csv", "x,y\n" + "1,2\n" * 4097)


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.sampled_from([None] * len(FORMATS) + list(FORMATS)),
    st.lists(st.tuples(st.integers(0, 99), st.text(' \n\t,;"#|-.0123ce\x0c\xa0é', max_size=3))),
)
def test_a_mangled_file_gives_a_problem_or_an_input_error(read, name, format_name, edits):
    text = SAMPLES[name]
    for position, patch in edits:
        position %= len(text) + 1
        text = text[:position] + patch + text[position + 1 :]
    with suppress(InputError):
        assert read(name, text, format=format_name).sense in ("min", "max")
