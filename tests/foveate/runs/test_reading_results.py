"""Every result says how its file was read, and answers named vertices by name."""

import json

import pytest

import foveate as fv

TRIANGLE = "id,source,target,km\n7,ann,bob,3\n8,bob,cy,4\n5,ann,cy,1\n"
LINE = (
    "read as edges: 3 vertices, 3 edges; source 'source', target 'target', weight 'km'; "
    "ignored 'id'"
)


@pytest.fixture
def home(tmp_path, monkeypatch, undrawn):
    (tmp_path / "g.csv").write_text(TRIANGLE)
    (tmp_path / "chip.toml").write_text("opamp_offset = 1e-4")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "solve g.csv",
        "solve g.csv --machine crossbar:2 --visits 20",
        "spice g.csv --no-run",
        "spice g.csv --machine crossbar:2 --no-run",
        "yield g.csv --devices chip.toml --chips 2 --cycles 2",
        "verilog g.csv --machine crossbar:2",
        "cosim g.csv --machine crossbar:2 --visits 2 --simulator icarus",
        pytest.param("cosim g.csv --machine full --cycles 1", marks=pytest.mark.slow),
    ],
)
def test_every_command_tells_of_the_reading(cli, home, command):
    lines = cli(*command.split(), "-o", "out").stdout.splitlines()
    warning = "g.csv: the column 'km' is taken as the weight; --columns settles it"
    assert (lines.count(LINE), lines.count(f"warning: {warning}")) == (1, 1)
    name = "yield.json" if command.startswith("yield") else "result.json"
    record = json.loads((home / "out" / name).read_text())
    assert (record["read"]["columns"]["weight"], record["warnings"][0]) == ("km", warning)


def test_a_check_and_a_report_tell_of_it_and_keep_the_names(cli, home):
    first = cli("spice", "g.csv", "--cycles", 4, "-o", "out", "--json").record
    again = cli("check", "out", "--json").record
    assert (again["read"], again["solution"]) == (first["read"], first["solution"])
    assert first["solution"]["ann"] == first["solution"]["cy"] != first["solution"]["bob"]
    fv.report("out")
    page = (home / "out" / "report.html").read_text()
    assert "read as edges: 3 vertices" in page and ">bob<" in page


def test_a_sweep_tells_of_each_file(home):
    problem = '{file = "g.csv", columns = ["source", "target", "km"]}'
    spec = f'problems = [{problem}]\nmachines = "crossbar:2"\narrays = "digital"\nrun.visits = 8'
    (home / "s.toml").write_text(spec)
    result = fv.sweep("s.toml", "out", workers=1, confirm=0)
    assert result.readings["g.csv"]["ignored"] == ["id"] and f"g.csv: {LINE}" in str(result)


def test_a_problem_from_python_was_read_from_nothing():
    assert fv.solve(fv.maxcut([[0, 1], [1, 0]])).read is None


@pytest.mark.parametrize("keeps_state", [False, True])
def test_a_run_resumes_by_name_when_the_rows_are_in_another_order(home, keeps_state):
    chain = [f"v{k},v{k + 1}\n" for k in range(30)]
    (home / "g.csv").write_text("".join(["u,v\n", *chain]))
    (home / "h.csv").write_text("".join(["u,v\n", *chain[1::2], *chain[::2]]))
    first = fv.solve(fv.read("g.csv"), folder="out")
    if not keeps_state:
        (home / "out" / "run.npz").unlink()
    for init in ("out/result.json", first):
        again = fv.solve(fv.read("h.csv"), machine="crossbar:2", visits=1, init=init)
        assert (first.value, again.solution) == (30, first.solution)


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        ("spice g.csv --cycles 1 --no-run", "a run of 1 cycle has only"),
        ("yield g.csv --devices chip.toml --chips 2 --cycles 1", "a run of 1 cycle has only"),
        (
            "yield g.csv --devices chip.toml --chips 2 --machine crossbar:2 --visits 1",
            "too few to reach every neuron",
        ),
    ],
)
def test_a_run_that_is_too_short_says_so(cli, home, command, warning):
    assert warning in cli(*command.split(), "-o", "out").stdout
