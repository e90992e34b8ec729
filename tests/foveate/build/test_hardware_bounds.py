"""Every number that a hardware command takes is bounded, and every size is refused in good time."""

import gc
import resource
import subprocess
import sys

import click
import numpy as np
import pytest

import foveate as fv
from foveate.build import design
from foveate.cli.commands import load_command
from foveate_hdl.lib.webassembly import require_it_had_memory
from foveate_model.machines.array_port import cells_by_converter, converter_of
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.segmentation import TwoLabel

HUGE = "1" + "0" * 400
RUNS = {
    "verilog": "verilog --machine crossbar:2",
    "sequencer": "verilog {}/prism.txt --machine full",
    "cosim": "cosim {}/prism.txt --machine crossbar:2 --array analog",
    "closed loop": "cosim {}/prism.txt --machine full",
    "fpga": "fpga --machine crossbar:2 --part ecp5-85k",
}
MAY_BE_ZERO = ("seed", "lot", "chip", "stalls")
OF_THE_FILE = ("smoothness", "line_cost")


@pytest.mark.parametrize("run", RUNS)
def test_every_number_is_bounded(run, cli, examples, tmp_path):
    words = [word.format(examples) for word in RUNS[run].split()]
    numeric = [
        option
        for option in load_command(words[0]).params
        if option.type in (click.INT, click.FLOAT) and option.name not in OF_THE_FILE
    ]
    assert len(numeric) > 10
    for option in numeric:
        values = ["nan", "inf", "-inf", "-1", HUGE]
        values += [] if option.name in MAY_BE_ZERO else ["0"]
        values += [] if option.name == "timeout" else [str(2**64), "1e308"]
        for value in values:
            result = cli(*words, f"{option.opts[0]}={value}", "-o", tmp_path / "out")
            assert result.exit_code == 2, f"{option.opts[0]} {value:.20}"
            assert not (tmp_path / "out").exists()


def test_the_least_weight_range_is_refused_with_the_nearest():
    with pytest.raises(fv.InputError, match=r"such as 0\.00390625"):
        fv.hdl.Design("crossbar:2", weight_range=5e-324)


@pytest.mark.parametrize(
    ("machine", "options"),
    [
        ("crossbar:4", {"memory": "external"}),
        ("torus:4x4", {}),
        ("torus:1x1", {"memory": "external"}),
        ("torus:4x4", {"memory": "external", "mesh": "64x64"}),
    ],
)
def test_too_large_a_problem_is_refused_unformulated(machine, options, tmp_path, monkeypatch):
    monkeypatch.delattr(design, "formulate")
    image = TwoLabel(np.zeros((513, 512)), (0.25, 0.75), 1.0)
    with pytest.raises(fv.InputError, match="has 262,656 neurons, and this machine can hold"):
        fv.hdl.Design(machine, problem=image, **options)
    with pytest.raises(fv.InputError, match="has 262,656 neurons"):
        fv.hdl.cosimulate(image, machine, tmp_path, **options)


def test_a_membranes_lines_take_no_room_of_their_own():
    membrane = Membrane(np.zeros((300, 300)), 1.0, 0.1)
    assert membrane.variables > 2**18
    assert fv.hdl.Design("torus:4x4", problem=membrane).build.machine.memory_words == 90_000


@pytest.mark.parametrize("machine", ["torus:8x8", "torus:5x3", "torus:2x7", "crossbar:9"])
def test_every_converter_serves_a_cell(machine):
    cells = fv.hdl.Design(machine).build.cells
    for converters in range(1, cells + 1):
        build = fv.hdl.Design(machine, converters=converters).build
        loads = list(map(len, cells_by_converter(build)))
        width = build.machine.shape[0]
        rows, columns = np.divmod(np.arange(cells), width)
        assert min(loads) > 0
        if converters <= max(rows + columns) + 1:
            assert (converter_of(build, np.arange(cells)) == (rows + columns) % converters).all()
        else:
            assert max(loads) - min(loads) <= 1


def limited(gigabytes, *arguments):
    limit = (gigabytes * 2**30,) * 2
    return subprocess.run(
        [sys.executable, "-c", "from foveate.cli import main; main()", *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=1800,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits address space")
@pytest.mark.parametrize("command", ["verilog", "fpga --part ecp5-25k --array digital"])
def test_hardware_is_built_where_address_space_is_limited(command, tmp_path):
    run = limited(6, *command.split(), "--machine", "crossbar:1", "--neurons", 2, "-o", tmp_path)
    assert (run.returncode, run.stderr) == (0, "")


def test_a_tool_that_runs_out_of_memory_is_not_called_broken():
    require_it_had_memory("Yosys", "ERROR: syntax error")
    with pytest.raises(fv.ToolError, match=r"Yosys ran out of memory.* use a smaller machine"):
        require_it_had_memory("Yosys", "Caused by:\n    Cannot allocate memory (os error 12)\n")


def test_amaranth_says_nothing_of_a_machine_that_is_refused_unbuilt(tmp_path, recwarn):
    gc.collect()
    recwarn.clear()
    with pytest.raises(fv.InputError, match="a DSP for each"):
        fv.hdl.build_bitstream("torus:32x32", tmp_path, board="ulx3s")
    gc.collect()
    assert not recwarn.list
