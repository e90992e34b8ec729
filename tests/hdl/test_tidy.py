"""Yosys proves that tidying its Verilog changes nothing.

Wires and registers keep their names. If all are equal on one clock, each must be so on the next.
"""

import re
from functools import cache

import pytest

from foveate.hdl import Design
from foveate_hdl.fpga.flow import make_top
from foveate_hdl.fpga.target import Target
from foveate_hdl.fpga.yowasp import ToolFailure, ToolRunner
from foveate_hdl.lib.tidy import tidied
from foveate_hdl.lib.verilog import yosys_verilog
from foveate_hdl.sequencer.top import Sequencer
from foveate_hdl.top import Top
from tests.hdl.proofs.prover import TIME_LIMIT_SECONDS
from tests.sequenced_problems import GATES, timetable

_READ = (
    "read_verilog {0}.v; hierarchy -top dut; proc -norom; flatten; rename dut {0}; memory_collect"
)
_SCRIPT = f"""
{_READ.format("gold")}; opt_clean; design -stash first
{_READ.format("gate")}; opt_clean; design -copy-from first gold
equiv_make gold gate both; hierarchy -top both; opt_merge; equiv_simple -short; equiv_status -assert
"""


def top(machine, **options):
    return Top(build=Design(machine, **options).build)


COMPONENTS = {
    "sequencer": lambda: Sequencer(timetable=timetable(next(iter(GATES)))),
    "torus": lambda: top("torus:1x1", mesh="2x1"),
    "crossbar": lambda: top("crossbar:1", neurons=2, array="digital"),
    "membrane": lambda: top("torus:2x1", mesh="3x2", array="digital", membrane=True),
    "fpga": lambda: make_top(
        top("crossbar:2", neurons=2, memory="external"), Target.choose(part="up5k")
    ),
}
SLOW = ("membrane", "fpga")


@cache
def untidied(name):
    return yosys_verilog(COMPONENTS[name](), name="dut")


def prove_equal(gold, gate, folder):
    """The induction starts from the registers' first values, which must be the same."""
    assert re.findall(r"(?m)^  reg .*", gold) == re.findall(r"(?m)^  reg .*", gate)
    for name, text in (("gold.v", gold), ("gate.v", gate), ("equal.ys", _SCRIPT)):
        (folder / name).write_text(text)
    ToolRunner(folder, TIME_LIMIT_SECONDS).run("yosys", ["equal.ys"], work="proving")


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=pytest.mark.slow if x in SLOW else ()) for x in COMPONENTS]
)
def test_the_tidied_verilog_equals_yosyss_own(name, tmp_path):
    gold, gate = untidied(name), tidied(untidied(name))
    assert gate.count("always") < gold.count("always") / 2
    prove_equal(gold, gate, tmp_path)


@pytest.mark.parametrize(
    ("correct", "wrong"), [("    end else begin\n", ""), ("    if (rst) begin", "    if (0) begin")]
)
def test_a_wrong_rewriting_is_found(correct, wrong, tmp_path):
    gold = untidied("sequencer")
    with pytest.raises(ToolFailure, match="unproven"):
        prove_equal(gold, tidied(gold).replace(f"\n{correct}", f"\n{wrong}", 1), tmp_path)
