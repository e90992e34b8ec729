import json
import os
import subprocess
import sys

import pytest

import foveate as fv
from foveate.driver import fabric_result, plan_job
from foveate.hdl import Design, Driver, write_verilog
from foveate_hdl import verilog as emitter
from foveate_hdl.host.listings import c_header
from foveate_hdl.host.register_map import RegisterMap
from foveate_model.build import Build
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
    result = cli("verilog", "--machine", "torus:2x2", "--mesh", "128x2", "-o", tmp_path, "--json")
    assert result.exit_code == 0
    assert result.record == json.loads((tmp_path / "result.json").read_text())
    assert result.record.pop("seconds") > 0
    assert result.record == {
        "format_version": 1,
        "seed": None,
        "files": ["foveate_torus.v", "foveate_torus.h", "registers.md"],
        "top": "foveate_torus",
    }
    assert {file.name for file in tmp_path.iterdir()} == {
        *result.record["files"],
        "result.json",
        "provenance.json",
    }
    assert "\nmodule foveate_torus(" in (tmp_path / "foveate_torus.v").read_text()
    assert "| 0x001c | `width` | 1 to 128 |" in (tmp_path / "registers.md").read_text()


def test_every_option_reaches_the_build():
    words = {"score_bits": 3, "weight_bits": 4, "state_bits": 9, "output_bits": 5}
    timing = {"tau_clocks": 5, "dead_clocks": 3, "dac_clocks": 6, "adc_clocks": 7, "converters": 2}
    design = Design("torus:3x5", mesh="12x4", memory="external", membrane=True, **words, **timing)
    machine = Machine(
        "torus", (3, 5), mesh=Mesh(12, 4), words=Words(**words), timing=Timing(**timing)
    )
    assert design.build == Build(machine=machine, memory="external", membrane=True)
    with pytest.raises(fv.InputError, match="no option 'score_bit'; give score_bits"):
        Design("torus:3x5", score_bit=3)


def test_a_problem_sets_the_capacity(examples):
    crossbar = Design("crossbar:4", problem=fv.read(examples / "prism.txt")).build
    assert (crossbar.neurons, crossbar.links) == (10, 30)
    image = fv.read(examples / "shapes.png", image_model="membrane")
    torus = Design("torus:4x4", problem=image).build
    assert (torus.machine.mesh, torus.membrane) == (Mesh(24, 16), True)


def test_weights_that_round_to_zero_are_reported():
    problem = fv.ising([[0, 1, 0.001], [1, 0, 1], [0.001, 1, 0]])
    for bits, warnings in (8, ["33.3 % of the weights round to zero"]), (16, []):
        job = plan_job(Design("crossbar:2", array="digital", weight_bits=bits).build, problem)
        result = fabric_result(job, "queue", None, {}, 0.0)
        assert [text.partition(";")[0] for text in result.warnings] == warnings


def test_the_driver_refuses_another_build():
    built = RegisterMap(Design("crossbar:4", weight_bits=7).build)
    with pytest.raises(fv.InputError, match="give the options that the machine was built with"):
        Driver(Design("crossbar:4"), lambda address: built.signature, print)


def test_a_c_compiler_finds_the_same_addresses(tmp_path):
    layout = RegisterMap(Design("torus:2x2", mesh="12x5", array="digital", membrane=True).build)
    (tmp_path / "m.h").write_text(c_header(layout, "m"))
    expected = {f"M_{name.upper()}": 4 * x.address for name, x in layout.registers.items()}
    expected |= {
        f"M_{name.upper()}(1 + 2)": 4 * x.address + 12 for name, x in layout.windows.items()
    }
    expected |= {"M_NEURON(1 + 2, 1 + 1)": 27, "M_PAIR(-2, 5)": 0x5FFFE}
    expected |= {"M_SIGNATURE_VALUE": layout.signature}
    checks = (f'_Static_assert({x} == {value}u, "{x}");\n' for x, value in expected.items())
    (tmp_path / "m.c").write_text('#include "m.h"\n' + "".join(checks))
    subprocess.run(["cc", "-Wall", "-Werror", "-c", "m.c"], cwd=tmp_path, check=True, timeout=60)


def test_the_verilog_is_the_same_in_every_process_and_folder(tmp_path):
    result = write_verilog("torus:3x2", tmp_path, mesh="9x9")
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    run_foveate("verilog", "--machine", "torus:3x2", "--mesh", "9x9", cwd=tmp_path, env=environment)
    for file in result.files:
        expected = (result.folder / file).read_bytes()
        assert (tmp_path / "build" / "verilog" / file).read_bytes() == expected
        assert b".py" not in expected, "a source path would differ between installations"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--machine torus:0x8", "width of torus:0x8 is 0; give a whole number from 1 to 1024"),
        ("--machine torus:8", "'torus:8' is not a machine"),
        (
            "--machine torus:64x64",
            "cells of torus:64x64 is 4096; give a whole number from 1 to 1024",
        ),
        ("--machine crossbar:200", "is 200; give a whole number from 1 to 128"),
        ("--machine virtual:20", "crossbar:20 and torus:5x5"),
        ("--machine full", "give a FILE"),
        ("--machine torus:8x8 --mesh 70000x8", "is 70000; give a whole number from 1 to 65536"),
        ("--machine torus:8x8 --mesh 1000x1000", "1,000,000 words of memory, and internal memory"),
        ("--machine torus:1x1 --mesh 999x999 --memory external", "998,001 blocks"),
        ("--machine torus:8x8 --neurons 5", "takes no neurons"),
        ("--machine torus:8x8 --neurons 0", "takes no neurons"),
        ("--machine crossbar:8 --mesh 4x4", "takes no mesh"),
        ("--machine crossbar:8 --neurons 0", "neurons is 0"),
        ("--machine crossbar:8 --converters 9", "converters is 9; give a whole number from 1 to 8"),
        ("--machine torus:8x8 --dead-clocks 0", "dead clocks is 0"),
        ("--machine torus:8x8 --state-bits 7", "state bits is 7"),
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
    result = cli("verilog", "--machine", "crossbar:1", "--neurons", "1", "-o", tmp_path / "out")
    assert result.exit_code == 3
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_help_loads_no_back_end():
    run = run_foveate("--help", python_options=("-X", "importtime"))
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "verilog" in run.stdout
    assert "click" in imported
    assert not imported & {"numpy", "amaranth"}
