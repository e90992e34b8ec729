"""What a folder records of how it was made."""

import hashlib
import json
import shlex
import sys

import pytest

import foveate as fv
from foveate.runs import provenance
from foveate.runs.manifest import Manifest
from foveate_model.support.tools import tool_version
from tests.earlier_runs import leave_run

ARRAY = ("spice", "--machine", "crossbar:1", "--no-run")


def commands(folder):
    return [run.command for run in Manifest.read(folder).runs]


def test_the_command_line_is_quoted_and_the_files_are_hashed(cli, tmp_path):
    folder = tmp_path / 'it\'s "$(a)"\n; b'
    printed = cli(*ARRAY, "-o", folder, "--json").record
    assert printed == json.loads((folder / "result.json").read_text())
    (run,) = Manifest.read(folder).runs
    assert shlex.split(run.command_line) == ["foveate", *ARRAY, "-o", str(folder), "--json"]
    assert run.files.keys() == {*printed["files"], "result.json"}
    assert run.files["pins.csv"] == hashlib.sha256((folder / "pins.csv").read_bytes()).hexdigest()
    assert run.versions["Python"] == sys.version.split()[0]
    assert "ngspice" not in run.versions


def test_a_call_from_python_has_no_command_line(cli, tmp_path):
    cli(*ARRAY, "-o", tmp_path)
    fv.spice.write_array("crossbar:1", tmp_path)
    assert [run.command_line for run in Manifest.read(tmp_path).runs] == [None]


def test_a_new_result_ends_the_old_one_and_its_check(tmp_path):
    for command in ("spice", "yield", "check", "check"):
        leave_run(tmp_path, command)
    assert commands(tmp_path) == ["spice", "yield", "check"]
    leave_run(tmp_path, "solve")
    assert commands(tmp_path) == ["yield", "solve"]


def test_a_run_removes_the_reports_that_it_outdates_unless_it_fails(tmp_path):
    leave_run(tmp_path, "sweep", "cosim/result.json")
    reports = [tmp_path / "report.html", tmp_path / "cosim/report.html"]
    for report in reports:
        provenance.write_report(report.parent, b"a page")
    with pytest.raises(KeyboardInterrupt), provenance.recorded(tmp_path, "solve"):
        raise KeyboardInterrupt
    assert (commands(tmp_path), all(x.exists() for x in reports)) == (["sweep"], True)
    leave_run(tmp_path, "sweep", "cosim/result.json")
    assert not any(report.exists() for report in reports)


def test_a_tool_that_is_missing_or_fails_has_no_version():
    assert tool_version(["ngspice", "--version"]).split(".")[0].rstrip("+").isdigit()
    assert tool_version(["no-such-tool"]) == "unknown"
    assert tool_version([sys.executable, "-Sc", "print(1); raise SystemExit(1)"]) == "unknown"
