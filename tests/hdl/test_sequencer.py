"""The emitted sequencer under Icarus."""

import re
import shutil
import subprocess
from functools import cache

import pytest

import foveate as fv
from foveate.build import design as designs
from foveate.build.verilog import verilog_sources
from foveate_hdl.fpga.yowasp import ToolRunner
from foveate_model import storage
from tests.hdl.icarus import BenchError, Design, run_bench
from tests.sequenced_problems import GATES, SHIPPED, problem

ATTENTION = "three_phase_attention.py:problem"
CLOCKS = {"tau_clocks": 2, "dead_clocks": 1, "score_bits": 3}
QUICK = [ATTENTION, "prism.txt", "any weights", "self-timed", 4, 5, 7]


def emitted(problem, **clocks):
    """The file that a user gets, with the ports that it declares."""
    *_, files = verilog_sources(designs.Design("full", problem=problem, **CLOCKS | clocks))
    top, verilog = "foveate_sequencer", files["foveate_sequencer.v"]
    body = re.search(rf"^module {top}\(.*?^endmodule", verilog, re.M | re.S)[0]
    inputs, outputs = (
        tuple(re.findall(rf"^  {flow} (?:\[.*\] )?(?!clk;|rst;)(\w+);", body, re.M))
        for flow in ("input", "output")
    )
    return Design(top, verilog, inputs, outputs)


def run(problem, folder, design=None, standard="2012", **clocks):
    storage.save(folder, {"problem": problem})
    design = design or emitted(problem, **clocks)
    run_bench("sequencer", design, folder, standard=standard, **CLOCKS | clocks)


@pytest.mark.parametrize(
    "name",
    [
        name if name in QUICK else pytest.param(name, marks=pytest.mark.slow)
        for name in [*SHIPPED, *GATES, "self-timed", *range(24)]
    ],
)
def test_every_clock_matches_the_model(name, tmp_path):
    seed = name if isinstance(name, int) else 0
    clocks = {"tau_clocks": 2 + seed % 2, "dead_clocks": 1 + seed % 4}
    run(problem(name), tmp_path, standard=("2012", "2005")[seed % 2], **clocks)


def test_levels_keep_up_with_the_shortest_cycle(tmp_path):
    x = fv.spin("x", 2)
    schedule = fv.Schedule(16, gain=(1, 2, 2, 9), noise=(1, 0, 0, 0))
    run(fv.Problem(fv.phase(x @ x, duration=1), schedule), tmp_path, tau_clocks=1)


@cache
def sound_design():
    return emitted(problem(4))


@pytest.mark.parametrize(
    ("pattern", "fault", "symptom"),
    [
        (r"laps_0 \+ 1'h1", "laps_0 + 2'h2", r"clock\d is \d, expected"),
        (r"places_left - \d+'h1", "places_left", r"winners is \d+, expected"),
        (r"(gate\d_1 <= )(.*);", r"\1\2 | clock1;", r"gate\d_1 is 1, expected 0"),
        (r"(row <= row) \+ \d+'h1", r"\1", r"(gain|noise) is \d+, expected"),
    ],
    ids=["a lap is skipped", "too many win", "a gate opens out of phase", "the schedule sticks"],
)
def test_the_bench_finds_a_planted_fault(pattern, fault, symptom, tmp_path):
    with pytest.raises(BenchError, match=symptom):
        run(problem(4), tmp_path, sound_design().edited(pattern, fault))


def test_the_bench_finds_a_detector_that_is_ignored(tmp_path):
    deaf = emitted(problem("self-timed")).edited(r"(?<== |\? |: )settled2\b", "1'h0")
    with pytest.raises(BenchError, match="clock2 is 1, expected 0"):
        run(problem("self-timed"), tmp_path, deaf)


def test_repeat_counts_take_counters_and_not_text():
    x = fv.spin("x", 2)

    def size(repeat):
        inner = fv.clocked(x @ x, x.sum(), repeat=repeat)
        return len(emitted(fv.Problem(fv.clocked(inner, x[0], repeat=repeat))).verilog)

    assert size(200) < 1.02 * size(5)


def test_names_stay_text(tmp_path):
    names = ["module", 'a"\nendmodule\r`define', "χ\u2028/* \\", "clock1", "Clock_1", "\udc80\0"]
    variables = [fv.binary(name, 2) for name in names]
    phases = [
        fv.phase((x.when(gate) ** 2).sum(), name, duration=1, winners=(x, 1))
        for name, x, gate in zip(names, variables, variables[1:] + variables[:1], strict=True)
    ]
    named = fv.Problem(fv.clocked(*phases), fv.Schedule(2))
    design = emitted(named)
    header = design.verilog[: design.verilog.index("\n\n")]
    assert all(line.startswith("//") and line.isprintable() for line in header.splitlines())
    assert all(repr(name) in header for name in names)
    run(named, tmp_path, design)


@pytest.mark.skipif(not shutil.which("verilator"), reason="Verilator is not on PATH")
@pytest.mark.parametrize("name", [ATTENTION, "tsp.py:problem", "a function", "self-timed", 4, 6])
def test_verilator_finds_no_lint(name, tmp_path):
    (tmp_path / "design.v").write_text(emitted(problem(name)).verilog)
    command = ["verilator", "--lint-only", "design.v"]
    lint = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert lint.returncode == 0, lint.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", [ATTENTION, "self-timed", 4])
def test_yosys_synthesises_it_with_a_flip_flop_behind_every_output(name, tmp_path):
    design, runner = emitted(problem(name)), ToolRunner(tmp_path, timeout=600)
    (tmp_path / "design.v").write_text(design.verilog)
    script = (
        f"read_verilog design.v; synth -flatten -top {design.top}; check -assert; write_json net"
    )
    runner.run("yosys", ["-p", script], work="synthesis")
    module = runner.read_json("net")["modules"][design.top]
    cells = module["cells"].values()
    assert not [cell for cell in cells if "LATCH" in cell["type"]]
    stored = {bit for cell in cells if "DFF" in cell["type"] for bit in cell["connections"]["Q"]}
    driven = {bit for port in design.outputs for bit in module["ports"][port]["bits"]}
    assert driven & stored and driven <= {*stored, "0", "1"}
