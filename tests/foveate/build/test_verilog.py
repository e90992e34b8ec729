import json
import os
import subprocess
import sys

import numpy as np
import pytest

import foveate as fv
from foveate.build.jobs import plan_job
from foveate.build.results import fabric_result
from foveate.hdl import Design, Driver
from foveate_hdl.host.map_files import c_header
from foveate_hdl.host.register_map import RegisterMap
from foveate_model.machines.build import Build
from foveate_model.machines.timing import Timing
from foveate_model.machines.torus import Torus
from foveate_model.machines.words import Words
from foveate_model.network.mesh import Mesh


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


SMALL = ("verilog", "--machine", "torus:2x1", "--mesh", "128x2")


def test_the_record_names_files_that_are_the_same_in_every_process_and_folder(cli, tmp_path):
    result = cli(*SMALL, "-o", tmp_path, "--json")
    assert result.exit_code == 0
    assert result.record == json.loads((tmp_path / "result.json").read_text())
    assert result.record.pop("seconds") > 0
    assert result.record == {
        "format_version": 1,
        "seed": None,
        "files": [
            "foveate_torus.v",
            "foveate_torus.h",
            "registers.md",
            "foveate_torus.vlt",
            "foveate_torus_tb.v",
        ],
        "top": "foveate_torus",
        "read": None,
        "warnings": [],
    }
    assert {file.name for file in tmp_path.iterdir()} == {
        *result.record["files"],
        "result.json",
        "provenance.json",
    }
    assert "\nmodule foveate_torus(" in (tmp_path / "foveate_torus.v").read_text()
    assert "| 0x001c | `width` | 1 to 128 |" in (tmp_path / "registers.md").read_text()

    run_foveate(*SMALL, cwd=tmp_path, env={**os.environ, "PYTHONHASHSEED": "1"})
    for file in result.record["files"]:
        expected = (tmp_path / file).read_bytes()
        assert (tmp_path / "build" / "verilog" / file).read_bytes() == expected
        assert b".py" not in expected, "a source path would differ between installations"


def test_every_option_reaches_the_build():
    words = {"score_bits": 3, "weight_bits": 4, "state_bits": 9, "output_bits": 5}
    words["weight_range"] = 0.5
    timing = {"tau_clocks": 5, "dead_clocks": 3, "dac_clocks": 6, "adc_clocks": 7, "converters": 2}
    design = Design("torus:3x5", mesh="12x4", memory="external", membrane=True, **words, **timing)
    machine = Torus((3, 5), mesh=Mesh(12, 4), words=Words(**words), timing=Timing(**timing))
    assert design.build == Build(machine=machine, memory="external", line_phase=True)
    with pytest.raises(fv.InputError, match="option 'score_bit'; the nearest is score_bits"):
        Design("torus:3x5", score_bit=3)


def test_a_problem_sets_the_capacity(examples):
    crossbar = Design("crossbar:4", problem=fv.read(examples / "prism.txt")).build
    assert (crossbar.machine.neurons, crossbar.machine.memory_words) == (10, 30)
    image = fv.read(examples / "shapes.png", image_model="membrane")
    torus = Design("torus:4x4", problem=image).build
    assert (torus.machine.mesh, torus.line_phase) == (Mesh(24, 16), True)


def warnings_of(couplings, fields=(0, 0, 0), **options):
    """For three spins, whose weights and biases reach the analog array as they are given."""
    v, (a, b, c) = fv.spin("v", 3), couplings
    objective = (v * (np.array([[0, a, b], [0, 0, c], [0, 0, 0]]) @ v + np.array(fields))).sum()
    job = plan_job(Design("crossbar:2", **options), fv.Problem(objective))
    return fabric_result(job, None, {}, 0.0).warnings


@pytest.mark.parametrize(
    ("couplings", "options", "warning", "remedy"),
    [
        (
            (1.5, 1, 0.001),
            {},
            "33.3 % of the weights round to zero; raise --w",
            {"weight_bits": 12},
        ),
        (
            (0.2, -0.2, 0.1),
            {"weight_bits": 3},
            "100 % of the weights round to zero; give --weight-range 0.25, or raise --weight-bits",
            {"weight_range": 0.25},
        ),
        (
            (1, -3, 1),
            {},
            "reach 3, and saturate at 1.98; give --weight-range 4",
            {"weight_range": 4},
        ),
    ],
)
def test_lost_weights_are_reported_with_a_remedy_that_works(couplings, options, warning, remedy):
    (text,) = warnings_of(couplings, **options)
    assert warning in text
    assert warnings_of(couplings, **options | remedy) == ()


def test_what_no_word_holds_is_reported():
    assert warnings_of((9, 1, 1), (0, -10, 0), weight_range=8) == (
        "the weights reach 9, and saturate at 7.94; scale the objective down",
        "the biases reach 10, and saturate at 8; scale the objective down",
    )
    assert warnings_of((20, 1, 1))[0].endswith("scale the objective down")


@pytest.mark.parametrize("options", [{"weight_bits": 7}, {"weight_range": 1}])
def test_the_driver_refuses_another_build(options):
    built = RegisterMap(Design("crossbar:4", **options).build)
    with pytest.raises(fv.InputError, match="give the options that the machine was built with"):
        Driver(Design("crossbar:4"), lambda address: built.signature, print)


def test_a_c_compiler_finds_the_same_addresses(tmp_path):
    design = Design("torus:2x2", mesh="12x5", array="digital", membrane=True, weight_range=0.5)
    layout = RegisterMap(design.build)
    (tmp_path / "m.h").write_text(c_header(layout, "m"))
    expected = {f"M_{name.upper()}": 4 * x.address for name, x in layout.registers.items()}
    expected |= {
        f"M_{name.upper()}(1 + 2)": 4 * x.address + 12 for name, x in layout.windows.items()
    }
    expected |= {"M_NEURON(1 + 2, 1 + 1)": 27, "M_PAIR(-2, 5)": 0x5FFFE}
    expected |= {"M_SIGNATURE_VALUE": layout.signature, "M_WEIGHT_FRACTION": 16}
    checks = (f'_Static_assert({x} == {value}u, "{x}");\n' for x, value in expected.items())
    (tmp_path / "m.c").write_text('#include "m.h"\n' + "".join(checks))
    subprocess.run(["cc", "-Wall", "-Werror", "-c", "m.c"], cwd=tmp_path, check=True, timeout=60)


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
        ("--machine virtual:20", "crossbar:20 or torus:5x5"),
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
        ("--machine torus:8x8 --top my-top", "'my-top'; give a letter, and then only letters"),
        ("--machine torus:8x8 --top logic", "a reserved word"),
        ("--machine torus:8x8 --top Foveate_Driver", "as is the C driver's"),
        ("--machine torus:8x8 --seed 0", "takes no seed; that is for the load image of a FILE"),
        ("--machine torus:8x8 --state-bits 7", "state bits is 7"),
        ("--machine torus:8x8 --weight-range 0.3", "from 0.00390625 to 8, such as 0.25"),
    ],
)
def test_a_bad_machine_exits_2_in_one_line_and_writes_nothing(options, message, cli, tmp_path):
    result = cli("verilog", *options.split(), "-o", tmp_path / "out")
    assert result.exit_code == 2
    (line,) = result.stderr.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_help_loads_no_back_end():
    run = run_foveate("--help", python_options=("-X", "importtime"))
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "verilog" in run.stdout
    assert "click" in imported
    assert not imported & {"numpy", "amaranth"}


@pytest.mark.parametrize(
    ("command", "option", "status"),
    [
        ("verilog", ("--colours", 3), 2),
        ("verilog", ("--format", "cnf"), 2),
        ("fpga", ("--maximize",), 2),
        ("verilog", ("--smoothness", 0), 0),  # as release 1 accepted
    ],
)
def test_a_reading_option_with_no_file_is_reported(cli, tmp_path, command, option, status):
    found = cli(command, "--machine", "torus:2x2", *option, "-o", tmp_path)
    assert found.exit_code == status and f"no FILE to read with {option[0]}" in found.stderr
