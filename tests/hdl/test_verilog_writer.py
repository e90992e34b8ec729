"""The Verilog means what Amaranth's netlist does: by Yosys's proof, and on random circuits."""

import operator
import random
import re
import subprocess
from functools import cache
from itertools import count

import pytest
from amaranth import Array, Cat, Const, Module, Mux, Shape, Signal
from amaranth.back import rtlil
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Component, In, Out
from amaranth.sim import Simulator

import foveate as fv
from foveate.build.verilog import top_of
from foveate.hdl import Design
from foveate_hdl.fpga.flow import make_top
from foveate_hdl.fpga.target import Target
from foveate_hdl.fpga.yowasp import ToolFailure, ToolRunner
from foveate_hdl.lib.verilog import to_verilog
from foveate_hdl.lib.verilog.graph import MEMORY
from foveate_hdl.lib.verilog.library import ModuleLibrary
from foveate_hdl.lib.verilog.lowering import lowered
from foveate_hdl.lib.verilog.names import Namespace, require_module_name
from foveate_hdl.sequencer.top import Sequencer
from tests.hdl.proofs.prover import TIME_LIMIT_SECONDS
from tests.sequenced_problems import GATES, timetable

# Amaranth fills every memory, and a `DualPortRam` is meant to start undefined.
_ZEROS = r'(?s)  cell \$meminit_v2 \S+\n    parameter \\MEMID "\\\\ram_words"\n.*?  end\n'
_READ = """
read_verilog -nomem2reg {side}.v; hierarchy -top dut; proc -norom; flatten
rename dut {side}; memory_collect
cd {side}
{renamings}
cd
rename -hide w:* c:* %u w:same_* %d c:same_* %d; opt_clean
"""
_RENAME = 'rename {0} same_{1}; setparam -set MEMID "same_{1}" c:* same_{1} %i'
_SCRIPT = """
read_rtlil gold.il; proc -norom; write_verilog gold.v; design -reset
{} design -stash first
{} design -copy-from first gold
equiv_make gold gate both; hierarchy -top both; opt_merge
equiv_simple -short -ignore-unknown-cells; equiv_induct -seq 1 -ignore-unknown-cells
equiv_induct -seq 4 -ignore-unknown-cells  # through registers that hold part of a signal
equiv_status -assert
"""


def top(machine, **options):
    return top_of(Design(machine, **options))


COMPONENTS = {
    "sequencer": lambda: Sequencer(timetable=timetable(next(iter(GATES)))),
    "lattice": lambda: top("lattice:1", mesh="2x2"),
    "sparse": lambda: top("sparse:2", neurons=4),
    "torus": lambda: top("torus:1x1", mesh="2x1"),
    "crossbar": lambda: top("crossbar:1", neurons=2, array="digital"),
    "membrane": lambda: top("torus:2x1", mesh="3x2", array="digital", membrane=True),
    "fpga": lambda: make_top(
        top("crossbar:2", neurons=2, memory="external"), Target.choose(part="up5k")
    ),
}
QUICK = ("sequencer",)


@cache
def both_ways(name):
    """Amaranth's RTLIL, the Verilog, and the two names of each wire and memory that both have."""
    gold = rtlil.convert(COMPONENTS[name](), name="dut", emit_src=False)
    declared = {
        path: set(re.findall(r"(?m)^  (?:wire|memory) .* \\(\S+)$", body))
        for path, body in re.findall(r"(?ms)^module \\dut\.?(\S*)$(.*?)^end$", gold)
    }
    library, pairs = ModuleLibrary("dut"), []
    gate = library.file(scope := lowered(COMPONENTS[name]()))

    def gather(scope, theirs, ours):
        writer, names = library.writers[scope], declared.get(".".join(theirs), ())
        signals = {x.bits: x.name for x in reversed(scope.signals) if x.name in names}
        for node, wire in writer.wires.items():
            signal = node.name if node.kind == MEMORY else signals.get(node.bits)
            if signal and (theirs or wire.name not in [x.name for x in scope.outputs]):
                pairs.append((".".join([*theirs, signal]), ".".join([*ours, wire.name])))
        for child in filter(writer.instances.get, scope.children):
            gather(child, [*theirs, child.name], [*ours, writer.instances[child]])

    gather(scope, [], [])
    return re.sub(_ZEROS, "", gold), gate, pairs


def prove_equal(gold, gate, pairs, folder):
    """If the paired wires are equal for a while, they and the outputs must stay so."""
    reads = (
        _READ.format(side=side, renamings="\n".join(map(_RENAME.format, names, count())))
        for side, names in zip(("gold", "gate"), zip(*pairs, strict=True), strict=True)
    )
    for name, text in (("gold.il", gold), ("gate.v", gate), ("equal.ys", _SCRIPT.format(*reads))):
        (folder / name).write_text(text)
    ToolRunner(folder, TIME_LIMIT_SECONDS).run("yosys", ["equal.ys"], work="proving")


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=() if x in QUICK else pytest.mark.slow) for x in COMPONENTS]
)
def test_the_verilog_equals_amaranths_own(name, tmp_path):
    prove_equal(*both_ways(name), tmp_path)


@pytest.mark.parametrize(("correct", "wrong"), [("end else if", "end if"), ("if (rst)", "if (0)")])
def test_a_wrong_translation_is_found(correct, wrong, tmp_path):
    gold, gate, pairs = both_ways("sequencer")
    with pytest.raises(ToolFailure, match="unproven"):
        prove_equal(gold, gate.replace(correct, wrong), pairs, tmp_path)


class RandomCircuit(Component):
    """Expressions of every kind, signed and not, under nested conditions and across modules."""

    BINARY = "add sub mul and_ or_ xor eq ne lt le gt ge"

    def __init__(self, seed):
        self.dice = random.Random(seed)
        inputs = {f"i{k}": In(self.shape()) for k in range(5)}
        super().__init__(inputs | {f"o{k}": Out(self.shape()) for k in range(40)})

    def shape(self):
        return Shape(self.dice.randint(1, 9), self.dice.random() < 0.5)

    def value(self, depth=3):
        dice = self.dice
        if not depth or dice.random() < 0.1:
            constant = Const(dice.choice([0, -1, dice.getrandbits(9)]), self.shape())
            return constant if dice.random() < 0.2 else dice.choice(self.pool)
        a, b, c = (self.value(depth - 1) for _ in range(3))
        few, cut = b[:3].as_unsigned(), dice.randrange(len(a))
        binary = getattr(operator, dice.choice(self.BINARY.split()))(a, b)
        others = [-a, ~a, a.any(), a.all(), a.xor(), a.as_signed(), a.as_unsigned(), a[cut:]]
        others += [a << few, a >> few, Cat(a, b), a[-1].replicate(3), Mux(a, b, c)]
        # Amaranth's simulator differs from its netlist beyond the top of a formula, such as ~x.
        word = dice.choice(self.pool)
        others += [word.bit_select(few, 2), word.word_select(few, 3), Array([a, c, ~a])[few[:2]]]
        return binary if dice.random() < 0.5 else dice.choice(others)

    def assign(self, m, domain, targets, depth=2):
        for _ in range(3):
            target, kind = self.dice.choice(targets), self.dice.randrange(5 if depth else 2)
            if kind < 2:
                part = target[self.dice.randrange(len(target)) :] if kind else target
                m.d[domain] += part.eq(self.value(2))
            elif kind < 4:
                for branch in (
                    lambda: m.If(self.value(1).any()),
                    lambda: m.Elif(self.value(1)[0]),
                    m.Else,
                ):
                    with branch():
                        self.assign(m, domain, targets, depth - 1)
            else:
                with m.Switch(Cat(self.value(1), Const(0, 2))[:2]):
                    for case in ((0, 3), ("1-",), (1,)):
                        with m.Case(*case):
                            self.assign(m, domain, targets, depth - 1)

    def elaborate(self, platform):
        m, inner, dice = Module(), Module(), self.dice
        m.submodules.inner = inner
        ports = [getattr(self, name) for name in self.signature.members]
        registers = [Signal(self.shape(), name="reg") for _ in range(6)]
        registers += [Signal(5, name="begin", init=19), Signal(4, reset_less=True, init=3)]
        self.pool = ports[:5] + registers
        for module in (inner, m):
            wires = [Signal(self.shape(), name="wire") for _ in range(3)]
            self.assign(module, "comb", wires)
            self.pool += wires
        self.pool.append((~Cat(self.i0) * Cat(self.i1, 1))[len(self.i0) :])
        inner.submodules.words = words = Memory(shape=6, depth=4, init=[5, 9, 33])
        write = words.write_port(granularity=3)
        read = words.read_port(transparent_for=[write] * dice.randrange(2))
        inner.d.comb += [x.eq(self.value(1)) for x in (write.addr, write.data, write.en, read.addr)]
        self.assign(inner, "sync", registers[:4])
        self.assign(m, "sync", registers[4:])
        for port, value in zip(ports[5:], [read.data, *self.pool[5:], *[None] * 40], strict=False):
            dice.choice([m, inner]).d.comb += port.eq(self.value() if value is None else value)
        return m


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(x, marks=pytest.mark.slow) for x in range(1, 16))]
)
def test_a_random_circuit_behaves_as_in_amaranths_simulator(seed, tmp_path):
    circuit, dice, expected = RandomCircuit(seed), random.Random(seed), []
    ports = {name: getattr(circuit, name) for name in circuit.signature.members}
    inputs, outputs = ({x: ports[x] for x in ports if x[0] == kind} for kind in "io")
    stimuli = [{x: dice.getrandbits(len(port)) for x, port in inputs.items()} for _ in range(40)]

    async def bench(context):
        for stimulus in stimuli:
            for name, value in stimulus.items():
                context.set(inputs[name], value)
            await context.tick()
            expected.append([context.get(x) for x in outputs.values()])

    simulator = Simulator(circuit)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()

    show = f'$display("{"%0d " * len(outputs)}", {", ".join(f"dut.{x}" for x in outputs)});'
    steps = (
        "".join(f"{x} = {value}; " for x, value in stimulus.items())
        + f"#1 clk = 1; #1 {show} clk = 0;"
        for stimulus in stimuli
    )
    (tmp_path / "bench.v").write_text(
        to_verilog(RandomCircuit(seed), name="dut")
        + "module bench; reg clk = 0;"
        + "".join(f"reg [{len(port) - 1}:0] {x};" for x, port in inputs.items())
        + f"dut dut(.clk(clk), .rst(1'b0){''.join(f', .{x}({x})' for x in inputs)});"
        + f"initial begin {' '.join(steps)} end endmodule"
    )
    subprocess.run(["iverilog", "bench.v"], cwd=tmp_path, check=True, timeout=60)
    printed = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True, timeout=60)
    assert [line.split() for line in printed.splitlines()] == [[*map(str, x)] for x in expected]


def test_names_are_plain_and_each_is_given_once():
    names = Namespace()
    wanted = ["a__b$12", "a_b", "a_b_2", "cell", "cell", "$signal", "0"]
    expected = ["a_b", "a_b_2", "a_b_2_2", "cell_", "cell_2", "signal", "n0"]
    assert [*map(names.claim, wanted)] == expected


@pytest.mark.parametrize(
    "name",
    ["", "2fast", "_a", "a-b", "a b", "a\n", "../a", "é", "a$", "module", "logic", "a" * 65, 3],
)
def test_a_bad_name_for_a_module_is_refused(name):
    with pytest.raises(fv.InputError, match="the top module's name is"):
        require_module_name(name)
