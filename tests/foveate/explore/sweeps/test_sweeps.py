"""Whole sweeps: their answer, their workers, and what becomes of them when things go wrong."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

import foveate as fv
from foveate.explore.sweeps import run, store
from foveate.explore.sweeps.candidate import Candidate
from foveate.explore.workers import as_finished, processes

HOSTILE = "=<script>'a\"\n.control.txt"
SPEC = f"""problems = [{json.dumps(HOSTILE)}]
    machines = ["crossbar:2", "crossbar:4"]
    chips = 12
    [goal]
    quality = 0.9
    yield = 0.7
    [devices]
    opamp_offset = [0.001, 0.6]
    [run]
    visits = 40
"""
SMALL = "chips = 2\n[goal]\nquality = 0.5\n[run]\nvisits = 8\n"
TABLES = ("designs.csv", "runs.csv")
STORED = Path(__file__).parent / "stored"


def tables(folder):
    return [(folder / name).read_text() for name in TABLES]


def stored_points(folder):
    """From a copy, since a sweep that is running lets nobody else in."""
    copy = folder.with_name("copy")
    copy.mkdir(exist_ok=True)
    try:
        for file in folder.glob(f"{store.FILE}*"):
            shutil.copy(file, copy)
        with closing(sqlite3.connect(copy / store.FILE)) as database:
            return database.execute("SELECT count(*) FROM points").fetchone()[0]
    except (sqlite3.DatabaseError, FileNotFoundError):
        return 0
    finally:
        shutil.rmtree(copy)


def is_alive(group):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, own = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        if int(own) == group and state != "Z":
            return True
    return False


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def swept(tmp_path_factory, examples, cli, here):
    folder = tmp_path_factory.mktemp("sweep")
    shutil.copy(examples / "prism.txt", folder / HOSTILE)
    (spec := folder / "sweep.toml").write_text(SPEC)
    result = cli("sweep", spec, "-o", folder / "out", "--confirm", 2, "--json")
    assert result.exit_code == 0, result.output
    return spec, folder / "out", result.record


@pytest.mark.xdist_group("sweep")
class TestOneSweep:
    def test_it_names_and_confirms_the_smallest_machine_that_meets_the_goal(self, swept):
        _, folder, record = swept
        designs, runs = (pd.read_csv(folder / name) for name in TABLES)
        assert (len(designs), len(runs), record["runs"], record["failed"]) == (4, 48, 48, 0)
        assert list(designs.meets_goal) == [True, False, True, False]
        assert (record["choice"]["machine"], record["choice"]["design"]) == ("crossbar:2", 1)
        assert list(runs.groupby("design").success.mean()) == pytest.approx(list(designs["yield"]))
        assert list(runs.quality) == pytest.approx(list(runs.value / 13))
        assert list(designs.run_seconds) == pytest.approx(list(designs.clocks * 100e-6 / 64))
        confirmed = record["confirmation"]
        assert confirmed["agrees"] and confirmed["max_error"] < confirmed["tolerance"]
        assert confirmed["predicted_clocks"] == pytest.approx(confirmed["clocks"], rel=0.05)
        assert all((folder / name).is_file() for name in record["files"])
        assert json.loads((folder / "result.json").read_text()) == record
        verilog = [(folder / x / "foveate_crossbar.v").read_text() for x in ("verilog", "cosim")]
        assert verilog[0] == verilog[1]
        assert ".subckt foveate_array" in (folder / "netlist" / "array.cir").read_text()

    def test_a_hostile_name_stays_text(self, swept):
        _, folder, record = swept
        assert set(pd.read_csv(folder / "runs.csv").problem) == {f"./{HOSTILE}"}
        assert list(record["best_values"]) == [HOSTILE]
        for file in (*folder.rglob("*.cir"), *folder.rglob("*.v")):
            assert "\n.control" not in file.read_text()
        fv.report(folder)
        page = (folder / "report.html").read_text()
        assert "&lt;script&gt;" in page and "<script>" not in page

    @pytest.mark.usefixtures("tables_only")
    def test_a_killed_sweep_resumes_to_the_same_tables(self, swept, tmp_path, here, monkeypatch):
        spec, unbroken, _ = swept
        folder = tmp_path / "out"
        with started(spec, folder, workers=1) as process:
            wait_until(lambda: stored_points(folder) >= 6)
            process.kill()
        wait_until(lambda: not is_alive(process.pid), seconds=20)
        kept, made, original = stored_points(folder), [], run.run_batch
        assert 6 <= kept < 49 and not (folder / "result.json").exists()
        monkeypatch.setattr(run, "run_batch", lambda batch: made.extend(batch) or original(batch))
        fv.sweep(spec, folder, confirm=0)
        assert len(made) == 49 - kept
        assert tables(folder) == tables(unbroken)

    @pytest.mark.usefixtures("tables_only")
    @pytest.mark.parametrize("apart", [False, pytest.param(True, marks=pytest.mark.slow)])
    def test_a_cluster_gives_the_same_tables(self, swept, tmp_path, apart):
        """Its worker is reached over TCP, whether or not it is a process `apart`."""
        spec, unbroken, _ = swept
        with LocalCluster(
            processes=apart,
            protocol="tcp://",
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster:
            fv.sweep(spec, tmp_path, scheduler=cluster.scheduler_address, confirm=0)
        assert tables(tmp_path) == tables(unbroken)


def started(spec, folder, workers):
    command = [Path(sys.executable).with_name("foveate"), "sweep", spec, "-o", folder]
    return subprocess.Popen(
        [*command, "--workers", str(workers)], process_group=0, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.slow
@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("points", [0, 3])
def test_ctrl_c_ends_the_workers_quietly(written, tmp_path, points):
    folder = tmp_path / "out"
    with started(written("chips = 1000"), folder, workers=2) as process:
        wait_until(lambda: (folder / store.FILE).exists() and stored_points(folder) >= points)
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(20), process.stderr.read().strip()) == (130, "")
    wait_until(lambda: not is_alive(process.pid), seconds=20)
    assert [file.name for file in folder.iterdir()] == [store.FILE]


@pytest.mark.usefixtures("tables_only")
def test_a_failed_point_ends_no_other_and_is_tried_again(written, tmp_path, here, monkeypatch):
    spec, original = written(SMALL), Candidate.run
    with monkeypatch.context() as patch:
        patch.setattr(Candidate, "run", lambda *point: original(*point) if point[2][0] else 1 / 0)
        result = fv.sweep(spec, tmp_path, confirm=0)
    errors = pd.read_csv(tmp_path / "runs.csv").error
    assert list(errors.fillna("")) == ["ZeroDivisionError: division by zero", ""]
    assert (result.failed, result.choice, result.nearest["yield"]) == (1, None, 0.5)
    assert "count as misses" in result.warnings[0]
    again = fv.sweep(spec, tmp_path, confirm=0)
    assert (again.failed, again.reused, again.choice["yield"]) == (0, 1, 1)


def test_a_piece_of_work_that_kills_its_process_takes_no_other_with_it():
    calls = [(abs, -1), (os._exit, 3), (abs, -2), (abs, -3)]
    with processes(1) as slots:
        futures = [x for _, x in as_finished(lambda work, x: work(x), [calls], slots)]
    assert [None if x.exception() else x.result() for x in futures] == [1, None, 2, 3]


@pytest.mark.usefixtures("tables_only")
def test_a_changed_file_reuses_what_still_holds_and_withdraws_the_rest(
    written, tmp_path, here, cli
):
    assert fv.sweep(written(SMALL), tmp_path / "out", confirm=0).choice
    text = SMALL.replace("chips = 2", "chips = 3").replace("[run]", "seconds = 1e-9\n[run]")
    result = cli("sweep", written(text), "-o", tmp_path / "out", "--json")
    assert (result.exit_code, result.record["reused"], result.record["choice"]) == (1, 2, None)
    assert not list((tmp_path / "out").glob("*/*"))
    (tmp_path / "prism.txt").write_text("3 2\n1 2 1\n2 3 1\n")
    assert fv.sweep(written(text), tmp_path / "out", confirm=0).reused == 0


def test_a_second_sweep_and_a_damaged_or_newer_store_are_refused(written, tmp_path):
    spec = written(SMALL)
    with store.opened(tmp_path), pytest.raises(fv.InputError, match="another sweep is using it"):
        fv.sweep(spec, tmp_path)
    with closing(sqlite3.connect(tmp_path / store.FILE)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(fv.InputError, match=r"format version 99.*upgrade"):
        fv.sweep(spec, tmp_path)
    (tmp_path / store.FILE).write_text("something else" * 100)
    with pytest.raises(fv.InputError, match="damaged"):
        fv.sweep(spec, tmp_path)
    with pytest.raises(fv.InputError, match="cannot write there"):
        fv.sweep(spec, spec / "folder")


@pytest.mark.usefixtures("tables_only")
def test_a_disk_that_fills_is_a_clear_error_and_loses_no_point(written, tmp_path, here):
    spec, limits = written(SMALL.replace("= 2", "= 12")), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(work, fraction):
        if fraction > 0.3:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))

    try:
        with pytest.raises(fv.InputError, match=r"points\.sqlite: .*disk"):
            fv.sweep(spec, tmp_path, confirm=0, progress=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert fv.sweep(spec, tmp_path, confirm=0).reused == 3


@pytest.mark.usefixtures("tables_only")
def test_a_sweep_resumes_from_its_own_copy_of_the_file_and_keeps_it(written, tmp_path, here):
    fv.sweep(spec := written(SMALL), tmp_path, confirm=0)
    copy = tmp_path / "spec-as-run.toml"
    copy.write_bytes(edited := copy.read_bytes() + b"\r\n# a note\r\n")
    result = fv.sweep(copy, tmp_path, confirm=0)
    assert result.reused == result.runs
    with pytest.raises(fv.InputError, match=r"spec-as-run\.toml has"):
        fv.sweep(spec, tmp_path, confirm=0)
    assert copy.read_bytes() == edited


@pytest.mark.parametrize("stored", sorted(STORED.glob("format-*")), ids=lambda path: path.name)
@pytest.mark.usefixtures("tables_only")
def test_a_sweep_of_every_released_format_resumes_whole(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "out")
    fv.report(folder)
    assert "Build design" in (folder / "report.html").read_text()
    result = fv.sweep(folder / "sweep.toml", folder, confirm=0)
    assert result.reused == result.runs
    before, after = (pd.read_csv(x / "designs.csv") for x in (stored, folder))
    pd.testing.assert_frame_equal(after[before.columns], before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        ("prism.txt", 'machines = "full"\ntrim = true\ndevices.opamp_offset = 0.02'),
        ("prism.txt", 'machines = "crossbar:4"\ntrim = true\ndevices.opamp_offset = 0.02'),
        ("prism.txt", 'machines = "crossbar:4"\narrays = "digital"\nrun.sweeps = 10'),
        ("shapes.png", 'machines = "torus:4x4"\nrun.sweeps = 2'),
    ],
)
def test_every_kind_of_machine_is_confirmed(written, examples, tmp_path, problem, settings):
    start = f"problems = '{examples / problem}'\nchips = 3\ngoal.quality = 0.5\n"
    result = fv.sweep(written(settings, start), tmp_path / "out", confirm=2)
    assert result.confirmation.agrees and not result.failed
    assert result.confirmation.visits == 2


@pytest.mark.slow
def test_cosim_replays_a_row_of_the_table(written, tmp_path):
    text = "chips = 3\n[goal]\nquality = 0.1\n[devices]\nopamp_offset = 0.2\n[run]\nvisits = 9\n"
    result = fv.sweep(written(text), tmp_path, confirm=0)
    row = pd.read_csv(tmp_path / "runs.csv").iloc[2]
    replayed = fv.hdl.cosimulate(
        fv.read(tmp_path / "prism.txt"),
        "crossbar:4",
        tmp_path / "replay",
        devices=fv.Devices.read(tmp_path / "chosen-devices.toml"),
        lot=0,
        chip=int(row.chip),
        seed=int(row.seed),
        visits=int(row.visits),
        simulator="icarus",
        **result.options,
    )
    assert replayed.value == row.value
    assert replayed.clocks == pytest.approx(row.clocks, rel=0.05)


def test_a_malformed_address_is_refused(written, tmp_path):
    with pytest.raises(fv.InputError, match="write tcp://HOST:PORT"):
        fv.sweep(written(SMALL), tmp_path, scheduler="127.0.0.1:port")
