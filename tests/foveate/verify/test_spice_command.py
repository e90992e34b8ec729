"""`foveate spice` and `foveate check` as a user meets them, failures included."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import foveate as fv


@pytest.fixture(scope="module")
def finished(tmp_path_factory, cli, examples):
    folder = tmp_path_factory.mktemp("a folder with 'quotes' & spaces")
    return folder, cli("spice", examples / "prism.txt", "-o", folder, "--json", "--seed", 3)


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "copy")


def test_the_result_and_its_files(finished, examples):
    folder, result = finished
    record = result.record
    assert (result.exit_code, record["agrees"], record["value"], record["seed"]) == (0, True, 13, 3)
    assert fv.read(examples / "prism.txt").instance.score(record["solution"]) == 13
    assert json.loads((folder / "result.json").read_text()) == record
    assert set(record) == {
        *("format_version", "seed", "seconds", "value", "sense", "feasible", "solution", "cost"),
        *("warnings", "deck", "picture", "cells", "tau", "cycles", "max_error", "tolerance"),
        *("agrees", "disagreement", "drift", "chip", "ideal_error", "zeroed_weights"),
        *("model_value", "read", "dynamics", "readout", "broken"),
    }
    assert Image.open(folder / record["picture"]).width > 1000


def test_the_deck_runs_by_itself_and_prints_the_answer(finished, tmp_path):
    folder, result = finished
    shutil.copy(folder / result.record["deck"], tmp_path / "alone.cir")
    run = subprocess.run(
        ["ngspice", "-b", "alone.cir"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    finals = dict(re.findall(r"^s_(\d+)_final\s*=\s*(\S+)", run.stdout, re.M))
    assert [int(float(finals[str(k)]) > 0) for k in range(10)] == result.record["solution"]


def test_behavioural_sources_stay_inside_cells(finished):
    outside_cells = re.sub(
        r"\.subckt.*?\.ends", "", (finished[0] / "circuit.cir").read_text(), flags=re.S
    )
    assert set(re.findall(r"^[A-Z]", outside_cells.split("\n", 1)[1], re.M)) == {"X", "R", "V"}


@pytest.mark.parametrize("content", [None, "", "3 2\n1 2 1\n", "<html>not found</html>\n"])
def test_a_bad_file_exits_2(cli, tmp_path, content):
    file = tmp_path / "graph.txt"
    if content is not None:
        file.write_text(content)
    result = cli("spice", file, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert "graph.txt" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("content", ["0 0\n", "1 0\n", "3 0\n"])
def test_a_graph_with_no_edges_is_solved(cli, tmp_path, content):
    (tmp_path / "graph.txt").write_text(content)
    result = cli(
        "spice",
        tmp_path / "graph.txt",
        "--format",
        "maxcut",
        "--cycles",
        2,
        "-o",
        tmp_path,
        "--json",
    )
    assert (result.exit_code, result.record["value"]) == (0, 0)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (fv.spin("s", 6000).sum(), "6,000 neurons, and a deck takes 5,000"),
        (fv.Problem(fv.spin("s").sum(), fv.Schedule(10**6)), "lower --cycles"),
        ((lambda s: s @ np.ones((1100, 1100)) @ s)(fv.spin("s", 1100)), "1,210,000 resistors"),
    ],
)
def test_too_large_a_deck_is_refused(tmp_path, problem, message):
    with pytest.raises(fv.InputError, match=message):
        fv.spice.run(problem, tmp_path)


def test_too_large_an_instance_is_refused_before_it_is_formulated(cli, tmp_path, monkeypatch):
    monkeypatch.delattr("foveate.verify.circuits.designing.formulate")
    (tmp_path / "graph.txt").write_text("6000 1\n1 2 1\n")
    result = cli("spice", tmp_path / "graph.txt", "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert "6,000 neurons, and a deck takes 5,000" in result.stderr


@pytest.mark.parametrize("value", ["nan", "inf", "-1", "0", "1e-300", "1e300"])
@pytest.mark.parametrize(
    "words", ["spice --tau", "spice --timeout", "yield --tau", "check --timeout"]
)
def test_a_number_out_of_bounds_exits_2(cli, examples, finished, tmp_path, words, value):
    command, flag = words.split()
    files = examples / "prism.txt", "--devices", examples / "chip.toml", "-o", tmp_path
    result = cli(command, *(finished[:1] if command == "check" else files), flag, value)
    assert result.exit_code == 2
    assert re.search(rf"{flag[2:]} is \S+; give \S+ to \S+ seconds", result.stderr)


def test_a_tau_within_the_op_amps_delay_is_refused(tmp_path):
    with pytest.raises(fv.InputError, match=r"tau is 1e-09 s.*give at least 5e-08"):
        fv.spice.run(fv.Problem(fv.spin("s").sum(), fv.Schedule(1)), tmp_path, tau=1e-9)


def test_a_deck_is_written_without_ngspice_and_checked_later(
    cli, examples, finished, folder, monkeypatch, undrawn
):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(folder))
        written = cli("spice", examples / "prism.txt", "--seed", 3, "--no-run", "-o", folder)
    assert written.exit_code == 0
    assert [file.name for file in folder.glob("circuit.*")] == ["circuit.cir"]
    assert (folder / "circuit.cir").read_text() == (finished[0] / "circuit.cir").read_text()
    assert "No cross-check" in cli("report", folder).stdout
    checked, first = cli("check", folder, "--json").record, finished[1].record
    assert all(checked[key] == first[key] for key in ("solution", "max_error", "model_value"))
    assert "The circuit agrees" in cli("report", folder).stdout


def test_a_circuit_that_agrees_can_end_on_another_answer(tmp_path, undrawn):
    """From a start on the other side, the circuit follows the model's equations to a worse cut."""
    s = fv.spin("s", 2, initial=[0.9, -0.9])
    instance = fv.maxcut(np.array([[0, 1], [1, 0]])).instance
    problem = fv.Problem(-(s**2).sum(), fv.Schedule(1, gain=2), instance=instance)
    same = fv.spice.run(problem, tmp_path)
    assert (same.value, same.model_value, same.warnings) == (1, 1, ())
    deck = tmp_path / "circuit.cir"
    deck.write_text(deck.read_text().replace("u0=-", "u0="))
    other = fv.spice.check(tmp_path)
    assert (other.agrees, other.value, other.model_value) == (True, 0, 1)
    assert "the free-running model ends on value 1" in str(other)
    assert "circuit ends on value 0, and the free-running model on value 1" in other.warnings[0]


def test_a_missing_ngspice_exits_3(cli, examples, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli("spice", examples / "prism.txt", "-o", tmp_path / "out")
    assert result.exit_code == 3
    assert "ngspice is not on PATH" in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("clock1 clamp", "clock1 clump", "unknown subckt"),
        (r"(\.tran \S+) \S+", r"\1 0.002", "stopped at 0.002 s of"),
        (r"v\(s_4_u\)", "v(s_4_typo)", "did not save the node s_4_u"),
        (r"\.tran .*", "", "ngspice"),
        (
            "Vone ",
            "Bwall wall 0 v=1/(time < 0.003 ? 1 : 0) + sqrt(0.003 - time)\nVone ",
            "ngspice stopped",
        ),
    ],
)
def test_a_failing_deck_exits_3_and_leaves_no_result(cli, folder, old, new, cause):
    deck = folder / "circuit.cir"
    deck.write_text(re.sub(old, new, deck.read_text(), count=1))
    result = cli("check", folder, "--json")
    assert (result.exit_code, result.stdout) == (3, "")
    assert cause in result.stderr
    assert (folder / "failed.log").exists()
    assert not list(folder.glob("check.*"))


def test_a_time_limit_keeps_the_earlier_result(cli, examples, folder):
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    result = cli("spice", examples / "prism.txt", "-o", folder, "--timeout", 0.01)
    assert result.exit_code == 3
    assert "did not finish in 0.01 s" in result.stderr
    assert {name: (folder / name).read_bytes() for name in before} == before


def test_a_new_run_removes_the_check_of_the_old_deck(cli, examples, folder, undrawn):
    assert cli("check", folder).exit_code == 0
    assert (folder / "check.png").exists()
    cli("spice", examples / "prism.txt", "-o", folder, "--cycles", 2)
    assert not list(folder.glob("check.*"))


def test_a_paged_run_resumes_from_the_circuits_answer(cli, examples, finished):
    folder, earlier = finished
    options = "--machine", "crossbar:4", "--init", folder, "--json"
    resumed = cli("solve", examples / "prism.txt", *options)
    assert resumed.record["solution"] == earlier.record["solution"]


def test_check_needs_a_circuit(cli, examples, tmp_path):
    assert "run.npz" in cli("check", tmp_path).stderr
    cli("solve", examples / "prism.txt", "--stepper", "reference", "-o", tmp_path)
    result = cli("check", tmp_path)
    assert result.exit_code == 2
    assert "holds no circuit" in result.stderr


def test_names_stay_text(tmp_path):
    attack = f"\n.control\nshell touch {tmp_path / 'ran'}\n.endc\n*# $x$ \\\\"
    names = [attack, "X", "x", "gnd", "time", "1", "λ", "clock1", "sum1", "temper", "$^$"]
    objective = sum((fv.spin(name) - k / 10) ** 2 for k, name in enumerate(names))
    result = fv.spice.run(fv.Problem(fv.phase(objective, attack), fv.Schedule(1)), tmp_path)
    assert result.agrees
    assert list(result.solution) == names
    assert not (tmp_path / "ran").exists()
    lines = (tmp_path / "circuit.cir").read_text().splitlines()
    assert all(line.startswith("* ") for line in lines if ".control" in line or "*#" in line)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def ngspice_in(folder):
    """The live processes that work in this folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder and "ngspice" in (
                process / "comm"
            ).read_text():
                found.append(process)
        except OSError:
            continue
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ngspice_dies_with_its_parent(folder, how):
    deck = folder / "circuit.cir"
    deck.write_text(re.sub(r"(\.tran \S+) \S+", r"\1 1000", deck.read_text()))
    command = [Path(sys.executable).with_name("foveate"), "check", folder]
    # A shell that starts the tests in the background leaves SIGINT ignored.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as parent:
        try:
            wait_until(lambda: ngspice_in(folder))
            os.kill(parent.pid, how)
            parent.wait(timeout=60)
        finally:
            parent.kill()
    wait_until(lambda: not ngspice_in(folder))
    assert parent.returncode == (130 if how == signal.SIGINT else -how)
    assert not (folder / "check.json").exists()
