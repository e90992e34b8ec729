"""A full disk or an unwritable place is one line and status 2, and the earlier result stands."""

import os
import resource
import shutil
import subprocess

import pytest

from foveate_model.support.folders import LEAST_ROOM
from tests.earlier_runs import leave_run
from tests.processes import RUNS, contents, finished, furnish

EVERY = [pytest.param(x, marks=() if x == "verilog" else pytest.mark.slow) for x in RUNS]
WITH_TOOLS = ["spice", "digital", "analog", "full", "sweep", "reproduce", "fpga"]
LARGE = {
    "spice": f"{RUNS['spice']} --cycles 100",
    "array": "spice --machine crossbar:64 --no-run",
    "digital": f"{RUNS['digital']} --waves --visits 100",
    "analog": f"{RUNS['analog']} --machine crossbar:6 --dwell 200",
    "full": f"{RUNS['full']} --cycles 4 --waves --tau-clocks 1000",
    "sweep": RUNS["sweep"],
    "fpga": RUNS["fpga"],
}
ROOM = LEAST_ROOM * 3 // 2


@pytest.fixture
def home(tmp_path):
    (furnish(tmp_path) / "out").mkdir()
    return tmp_path


@pytest.fixture
def small_disk():
    mounted = []

    def mount(folder):
        command = ["mount", "-t", "tmpfs", "-o", f"size={ROOM}", "tmpfs", folder]
        if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
            pytest.skip("this user may not mount a tmpfs")
        mounted.append(folder)

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


def refusal(line, home, **options):
    leave_run(home / "out", "solve")
    earlier = contents(home / "out")
    done = finished(line, home, "-o", "out", **options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    left = {x: text for x, text in contents(home / "out").items() if not x.match("points.sqlite*")}
    assert (left, contents(home / "tmp")) == (earlier, {})
    return done.stderr


@pytest.mark.parametrize("name", EVERY)
def test_no_room_is_refused_before_the_work(name, cli, home, monkeypatch):
    def work(*_, **__):
        pytest.fail("the work has begun")

    monkeypatch.chdir(home)
    monkeypatch.setattr(subprocess, "Popen", work)
    monkeypatch.setattr("tqdm.tqdm.update", work)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (LEAST_ROOM - 1, limits[1]))
    try:
        result = cli(*RUNS[name].split(), "-o", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 2
    assert result.stderr.endswith(": cannot write there (File too large); raise `ulimit -f`\n")


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_TOOLS)
def test_a_missing_temporary_folder(name, home):
    said = refusal(RUNS[name], home, env={"TMPDIR": str(home / "gone")})
    assert said.startswith(f"Error: {home}/gone: cannot write there") and "set TMPDIR" in said


@pytest.mark.slow
@pytest.mark.parametrize("name", ["spice", "array", "digital", "full", "sweep", "fpga"])
def test_the_results_fill_their_disk(name, home, small_disk):
    small_disk(home / "out")
    said = refusal(LARGE[name], home)
    assert said.replace(f"{home}/", "").startswith("Error: out: cannot write there")
    assert "make room" in said


@pytest.mark.slow
@pytest.mark.parametrize("name", ["digital", "analog", "full", "fpga"])
def test_a_tool_fills_the_temporary_folder(name, home, small_disk):
    small_disk(home / "tmp")
    said = refusal(LARGE[name], home)
    assert said.startswith(f"Error: {home}/tmp: cannot write there") and "make room" in said


def broken_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    os.dup2(writing, 1)


def full():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


@pytest.mark.parametrize(
    ("line", "prepare"),
    [
        (RUNS["solve"], lambda: os.close(1)),
        ("--help", full),
        ("solve --help", broken_pipe),
        pytest.param(RUNS["array"], full, marks=pytest.mark.slow),
        pytest.param(f"{RUNS['solve']} --json", broken_pipe, marks=pytest.mark.slow),
    ],
)
def test_a_standard_output_that_takes_nothing(line, prepare, home):
    done = finished(line, home, prepare=prepare, env={"PYTHONUNBUFFERED": ""})
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert done.stderr.startswith("Error: standard output")


@pytest.mark.slow
def test_a_closed_standard_error_does_no_harm(home):
    assert finished(RUNS["solve"], home, prepare=lambda: os.close(2)).stdout.startswith("value 13")
