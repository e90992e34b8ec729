"""`script.py:name` as a command's FILE."""

import pytest

SCRIPT = """\
import foveate as fv
from neighbour import TARGET

print("chatter")
x = fv.linear("x", 2)
bowl = ((x - TARGET) ** 2).sum()
cycle = bowl ^ fv.phase(bowl.held + 0 * x.sum())

def make():
    return fv.Problem(bowl, fv.Schedule(cycles=2))

def broken():
    return x + fv.spin("y", 3)
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "neighbour.py").write_text("TARGET = [1, -2]\n")
    (tmp_path / "script.py").write_text(SCRIPT)
    return tmp_path / "script.py"


@pytest.mark.parametrize("name", ["bowl", "cycle", "make"])
def test_an_expression_a_cycle_or_a_function(cli, script, name):
    result = cli("solve", f"{script}:{name}", "--json")
    assert result.record["solution"]["x"] == pytest.approx([1, -2], abs=1e-5)
    assert result.record["value"] == pytest.approx(0, abs=1e-9)
    assert "chatter" in result.stderr


@pytest.mark.parametrize(
    ("suffix", "options", "message"),
    [
        ("", [], "no objective is named; write {0}:cycle"),
        (":bolw", [], "bolw is not a problem or an objective there; write {0}:cycle"),
        (":TARGET", [], "TARGET is not a problem"),
        (":broken", [], "{0}, line 13: cannot add x of shape (2,) and y of shape (3,)"),
        (":x", [], "phase 1: x has shape (2,); sum it"),
        (":bowl", ["--smoothness", 0], "--smoothness does not apply to a script"),
        ("x.py:bowl", [], "there is no such script"),
    ],
)
def test_mistakes_exit_2(cli, script, suffix, options, message):
    result = cli("solve", f"{script}{suffix}", *options)
    assert result.exit_code == 2
    assert message.format(script) in result.stderr


@pytest.mark.parametrize(
    ("text", "message"), [("\n1/0", "line 2: ZeroDivisionError"), ("def", "line 1")]
)
def test_a_script_that_fails_gives_its_line(cli, script, text, message):
    script.write_text(text)
    result = cli("spice", f"{script}:problem")
    assert result.exit_code == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr
