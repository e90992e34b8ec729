import json
import os
import subprocess
import sys

import pytest

from foveate.hdl import write_verilog
from foveate_hdl import verilog as emitter
from foveate_hdl.torus_fabric import TorusFabric
from foveate_model.machine import Machine, Mesh, Timing, Words


def run_foveate(*arguments, python_options=(), **process):
    program = "from foveate.cli import main; main()"
    return subprocess.run(
        [sys.executable, *python_options, "-c", program, *arguments],
        capture_output=True,
        text=True,
        check=True,
        timeout=300,
        **process,
    )


def test_the_record_names_the_files_and_the_top_module(cli, tmp_path):
    result = cli("verilog", "--machine", "torus:8x8", "--mesh", "128x128", "-o", tmp_path, "--json")
    assert result.exit_code == 0
    assert result.record == json.loads((tmp_path / "result.json").read_text())
    assert result.record.pop("seconds") > 0
    assert result.record == {
        "format_version": 1,
        "seed": None,
        "files": ["foveate_torus_core.v"],
        "top": "foveate_torus_core",
    }
    assert {file.name for file in tmp_path.iterdir()} == {"foveate_torus_core.v", "result.json"}
    assert "\nmodule foveate_torus_core(" in (tmp_path / "foveate_torus_core.v").read_text()


def test_every_option_reaches_the_fabric(cli, tmp_path):
    options = "--mesh 12x4 --periodic x --score-bits 3 --relax-clocks 5 --dead-clocks 3"
    result = cli("verilog", "--machine", "torus:3x5", *options.split(), "-o", tmp_path)
    assert "torus:3x5 over a 12x4 mesh, periodic in x" in result.stdout
    machine = Machine(
        "torus",
        (3, 5),
        mesh=Mesh(12, 4, "x"),
        words=Words(score_bits=3),
        timing=Timing(relax_clocks=5, dead_clocks=3),
    )
    expected = emitter.to_verilog(TorusFabric(machine=machine), name="foveate_torus_core")
    assert (tmp_path / "foveate_torus_core.v").read_text().endswith(expected)


def test_the_verilog_is_the_same_in_every_process_and_folder(tmp_path):
    result = write_verilog("torus:8x8", tmp_path)
    expected = (result.folder / result.files[0]).read_bytes()
    for hash_seed in ("1", "2"):
        folder = tmp_path / f"seed {hash_seed}"
        folder.mkdir()
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        run_foveate("verilog", "--machine", "torus:8x8", cwd=folder, env=environment)
        assert (folder / "build" / "verilog" / result.files[0]).read_bytes() == expected
    assert b".py" not in expected, "a source path would differ from one installation to the next"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--machine torus:0x8", "width of torus:0x8 is 0; give a whole number from 1 to 1024"),
        ("--machine torus:8", "'torus:8' is not a machine"),
        ("--machine crossbar:20", "crossbar:20 has no Verilog; the nearest machine that has is "),
        ("--machine virtual:20", "torus:5x5"),
        ("--machine full", "full has no Verilog"),
        ("--machine torus:8x8 --mesh 70000x8", "is 70000; give a whole number from 1 to 65536"),
        ("--machine torus:8x8 --dead-clocks 0", "dead clocks is 0"),
    ],
)
def test_a_bad_machine_exits_2_in_one_line_and_writes_nothing(options, message, cli, tmp_path):
    result = cli("verilog", *options.split(), "-o", tmp_path / "out")
    assert result.exit_code == 2
    (line,) = result.stderr.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("TIME_LIMIT_SECONDS", 0.001, "Yosys did not finish in 0.001 s"),
        ("_PASSES", ("misspelt",), "Yosys failed (ERROR: No such command: misspelt"),
    ],
)
def test_a_failing_yosys_exits_3_and_writes_nothing(
    setting, value, message, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(emitter, setting, value)
    result = cli("verilog", "--machine", "torus:1x1", "-o", tmp_path / "out")
    assert result.exit_code == 3
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_help_loads_no_back_end():
    run = run_foveate("--help", python_options=("-X", "importtime"))
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "verilog" in run.stdout
    assert "click" in imported
    assert not imported & {"numpy", "amaranth"}
