"""A run replaces or removes only what a run wrote, and otherwise refuses before it works."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import foveate as fv
from foveate.runs import provenance
from foveate_model.support.folders import clear_staging, note_input, own_inputs
from tests.earlier_runs import leave_run
from tests.processes import RUNS, contents, furnish

STORED = Path(__file__).parent / "stored"
LINES = {
    **RUNS,
    "sequencer": "verilog three_phase_attention.py:problem --machine full",
    "digital": f"{RUNS['digital']} --waves",
    "full": f"{RUNS['full']} --waves",
    "fpga": "fpga --machine crossbar:1 --neurons 2 --board ulx3s",
}
QUICK = ("solve", "array")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(furnish(tmp_path))
    return tmp_path


def refusal(folder, *names, **options):
    before = contents(folder)
    with pytest.raises(fv.InputError) as caught:
        leave_run(folder, "solve", *names, **options)
    assert contents(folder) == before
    return str(caught.value)


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=() if x in QUICK else pytest.mark.slow) for x in LINES]
)
def test_each_file_of_a_command_is_refused_before_the_work(name, cli, home, monkeypatch):
    line = LINES[name].split()
    cli(*line, "-o", "first")
    written = [x.relative_to("first") for x in Path("first").rglob("*") if x.is_file()]
    assert len(written) > 1

    def work(*_, **__):
        pytest.fail("the work has begun")

    monkeypatch.setattr(subprocess, "Popen", work)
    monkeypatch.setattr("tqdm.tqdm.update", work)
    monkeypatch.setattr("foveate.runs.provenance.software_versions", work)
    for number, file in enumerate(written):
        (own := Path(str(number), file)).parent.mkdir(parents=True)
        own.write_text("the user's")
        before, result = contents(Path(str(number))), cli(*line, "-o", number)
        assert (result.exit_code, str(own) in result.stderr) == (2, True)
        assert contents(Path(str(number))) == before


def test_a_solve_leaves_the_user_s_files_that_it_has_no_need_to_replace(cli, home):
    own = [home / name for name in ("attention.gif", "report.html", "failed.log")]
    for file in own:
        file.write_text("the user's")
    for _ in range(2):
        assert cli("solve", "prism.txt", "-o", home).exit_code == 0
    (home / "energy.png").write_text("the user's")
    assert "energy.png has changed" in cli("solve", "prism.txt", "-o", home).stderr
    assert {file.read_text() for file in (*own, home / "energy.png")} == {"the user's"}


def test_a_run_does_not_replace_the_picture_that_it_solves(cli, examples, home):
    assert cli("solve", examples / "shapes.png", "-o", "out").exit_code == 0
    before, result = contents(home), cli("solve", "out/answer.png", "-o", "out")
    assert (result.exit_code, "has been read as an input" in result.stderr) == (2, True)
    assert contents(home) == before
    assert cli("solve", examples / "shapes.png", "-o", "out").exit_code == 0


def test_a_sweep_does_not_replace_the_devices_that_it_reads(cli, home):
    with provenance.recorded(home, "sweep") as scratch:
        (scratch / "chosen-devices.toml").write_text("opamp_offset = 1e-3")
        (scratch / "result.json").write_text('{"format_version": 1}')
    spec = 'problems = "prism.txt"\nmachines = "crossbar:2"\ndevices.file = "chosen-devices.toml"'
    (home / "again.toml").write_text(spec)
    result = cli("sweep", "again.toml", "-o", home)
    assert (result.exit_code, "has been read as an input" in result.stderr) == (2, True)


def test_a_failed_deck_does_not_replace_the_user_s(cli, home):
    (home / "failed.cir").write_text("the user's")
    result = cli("spice", "prism.txt", "--timeout", 0.001, "-o", home)
    assert (result.exit_code, "failed-2.log, and failed-2.cir" in result.stderr) == (3, True)
    assert (home / "failed.cir").read_text() == "the user's"


def test_a_file_that_has_changed_is_neither_replaced_nor_removed(tmp_path):
    leave_run(tmp_path, "solve", "a.png", "b.png", "c.png")
    (tmp_path / "a.png").write_text("the user's")
    assert "a.png has changed since Foveate wrote it" in refusal(tmp_path, "a.png")
    leave_run(tmp_path, "solve", outdates=["a.png", "b.png"])
    assert sorted(x.name for x in tmp_path.glob("*.png")) == ["a.png", "c.png"]


def test_what_remains_of_a_replaced_run_is_still_foveate_s(tmp_path):
    leave_run(tmp_path, "verilog", "top.v")
    for command in ("solve", "yield", "solve"):
        leave_run(tmp_path, command)
    leave_run(tmp_path, "cosim", "top.v")
    assert "cosim" in (tmp_path / "top.v").read_text()


def test_a_file_that_comes_during_the_work_is_kept(tmp_path):
    with pytest.raises(fv.InputError, match=r"result\.json is not on record"):
        with provenance.recorded(tmp_path, "solve") as scratch:
            (scratch / "result.json").write_text('{"format_version": 1}')
            (tmp_path / "result.json").write_text("the user's")
    assert contents(tmp_path) == {Path("result.json"): b"the user's"}


@pytest.mark.parametrize("text", ["{", '{"made by": "me"}', '{"format_version": 99, "runs": []}'])
def test_another_provenance_is_kept(text, tmp_path):
    (tmp_path / "provenance.json").write_text(text)
    assert "provenance.json is not a record" in refusal(tmp_path)


@pytest.mark.parametrize("name", ["a.png", "sub"])
@pytest.mark.parametrize("is_dangling", [False, True])
def test_a_link_is_neither_replaced_nor_followed(name, is_dangling, tmp_path):
    folder, files = tmp_path / "out", ["a.png", "sub/b.png"]
    leave_run(folder, "solve", *files)
    (folder / name).rename(tmp_path / name)
    (folder / name).symlink_to(tmp_path / ("nothing" if is_dangling else name))
    assert f"{name} is a symbolic link" in refusal(folder, *files)
    leave_run(folder, "solve", outdates=files)
    assert (folder / name).is_symlink()
    assert (tmp_path / ("sub/b.png" if name == "sub" else name)).exists()


def test_only_plain_files_in_real_folders_are_replaced(tmp_path):
    (tmp_path / "sub").touch()
    (tmp_path / "a.png").mkdir()
    os.mkfifo(tmp_path / "pipe")
    said = refusal(tmp_path, "sub/b.png", "a.png", "pipe")
    assert all(x in said for x in ("sub is not a folder", "png is a folder", "not a plain file"))


def test_a_run_into_a_subfolder_may_be_replaced_from_above(tmp_path):
    leave_run(tmp_path / "verilog", "verilog", "top.v")
    leave_run(tmp_path, "sweep", "verilog/top.v", "verilog/result.json")
    assert "sweep" in (tmp_path / "verilog/top.v").read_text()


def test_an_input_is_kept_by_whatever_name_it_was_read(tmp_path):
    leave_run(folder := tmp_path / "out", "solve", "a.png")
    (tmp_path / "link.png").symlink_to(folder / "a.png")
    with own_inputs():
        note_input(tmp_path / "link.png")
        assert "a.png has been read as an input" in refusal(folder, "a.png")
        leave_run(folder, "solve", outdates=["a.png"])
    assert (folder / "a.png").exists()
    leave_run(folder, "solve", outdates=["a.png"])
    assert not (folder / "a.png").exists()


def test_a_checked_deck_with_edits_stays_the_user_s(tmp_path):
    leave_run(tmp_path, "spice", "circuit.cir")
    leave_run(tmp_path, "check", reads=["circuit.cir"])
    leave_run(tmp_path, "spice", "circuit.cir")
    (tmp_path / "circuit.cir").write_text("edited")
    leave_run(tmp_path, "check", reads=["circuit.cir"])
    assert "circuit.cir has changed" in refusal(tmp_path, "circuit.cir")


def test_a_failure_s_log_takes_a_name_that_is_free(tmp_path):
    assert provenance.keep_failure(tmp_path, b"first", b"deck") == tmp_path / "failed.log"
    assert provenance.keep_failure(tmp_path, b"second").read_text().startswith("second\n")
    assert provenance.failure_files(tmp_path) == ["failed.log"]
    with (tmp_path / "failed.log").open("a") as log:
        log.write("the user's note\n")
    assert provenance.keep_failure(tmp_path, b"third", b"deck") == tmp_path / "failed-2.log"
    leave_run(tmp_path, "spice", outdates=[provenance.FAILED_LOG])
    assert provenance.failure_files(tmp_path) == ["failed.log"]
    assert "the user's note" in (tmp_path / "failed.log").read_text()


@pytest.mark.parametrize("lines", [slice(None), slice(-1)], ids=["checksum", "no checksum"])
def test_a_report_is_replaced_until_the_user_edits_it(lines, cli, tmp_path):
    fv.spice.write_array("crossbar:1", tmp_path)
    assert [cli("report", tmp_path).exit_code for _ in range(2)] == [0, 0]
    page = tmp_path / "report.html"
    edited = "".join(page.read_text().replace("<main>", "<main>Mine").splitlines(True)[lines])
    page.write_text(edited)
    assert "report.html is not on record" in cli("report", tmp_path).stderr
    fv.spice.write_array("crossbar:1", tmp_path)
    assert page.read_text() == edited


@pytest.mark.parametrize("stored", sorted(STORED.glob("provenance-*")), ids=lambda x: x.name)
def test_a_folder_of_every_released_format_is_reported_and_run_into(stored, tmp_path):
    for name in ("reported", "rerun"):
        shutil.copytree(stored, tmp_path / name)
    assert fv.report(tmp_path / "reported").warnings == ()
    fv.spice.write_array("crossbar:2", tmp_path / "rerun")
    assert not (tmp_path / "rerun/report.html").exists()


def test_release_1_counted_a_checked_deck_among_the_check_s_files(tmp_path):
    (tmp_path / "circuit.cir").write_text("edited")
    leave_run(tmp_path, "check", reads=["circuit.cir"])
    text = (record := tmp_path / "provenance.json").read_text()
    for new in (', "reads": ["circuit.cir"]', ', "leftovers": {}'):
        assert new in text
        text = text.replace(new, "")
    record.write_text(text.replace('"format_version": 2', '"format_version": 1'))
    assert "circuit.cir is not on record" in refusal(tmp_path, "circuit.cir")
    leave_run(tmp_path, "check", reads=["circuit.cir"])


def test_a_sweep_takes_no_other_database_or_staging_folder(cli, home):
    with closing(sqlite3.connect(home / "points.sqlite")) as database:
        database.execute("CREATE TABLE points (x, y)")
    (home / ".staging-area").mkdir()
    before = contents(home)
    assert "not a sweep's store" in cli(*RUNS["sweep"].split(), "-o", home).stderr
    clear_staging(home)
    assert contents(home) == before


def test_a_pin_file_that_a_run_wrote_is_not_replaced_by_the_run_that_reads_it(cli, tmp_path):
    with provenance.recorded(tmp_path, "fpga") as scratch:
        (scratch / "foveate_fpga.lpf").write_text("# no more pins\n")
        (scratch / "result.json").write_text('{"format_version": 1}')
    result = cli(*LINES["fpga"].split(), "--pins", tmp_path / "foveate_fpga.lpf", "-o", tmp_path)
    assert (result.exit_code, "has been read as an input" in result.stderr) == (2, True)
