"""Stating claims about a component, and deciding them for all time.

Yosys turns the component and its claims into an and-inverter graph. The ABC inside Yosys then
searches for an inductive invariant by itself (`pdr`), so that a claim needs only the ports.
"""

from dataclasses import dataclass

from amaranth import Cat, ClockDomain, Module, Signal, Value
from amaranth.back import rtlil
from amaranth.lib.wiring import In

from foveate_hdl.fpga.yowasp import Workshop

SECONDS_FOR_A_GOAL = 600
TIME_LIMIT_SECONDS = 1800  # Yosys's first run compiles it.

# No pass here may optimise flip-flops: it would take an unknown first value for a free choice.
_YOSYS_SCRIPT = """
read_rtlil proof.il; hierarchy -top proof; proc -norom -noopt; flatten
delete t:$meminit_v2; memory_collect; memory_map -keepdc
setattr -unset init w:* w:started %d w:excused %d
techmap; dffunmap; opt_clean; setundef -undriven -anyseq; aigmap
write_aiger -zinit -map proof.map proof.aig; write_rtlil gates.il
design -reset; read_verilog gate.v; techmap; abc -script ./proof.abc
"""
# Yosys starts ABC only to map some logic, and wants that logic back.
_GATE = "module gate(input a, b, output y); assign y = a & b; endmodule"


@dataclass(frozen=True)
class Verdict:
    """`refuted` names a claim that can fail. If none can, `unreached` lists the vacuous covers."""

    refuted: str | None = None
    unreached: tuple[str, ...] = ()


class Proof:
    """A component, which powers up in any state and is then reset, under any inputs.

    A reset in mid-run is one case of that. Statements take effect under `m.If`, like assignments.
    """

    def __init__(self):
        self.m = Module()
        self._inputs, self._claims, self._covers = [], [], []
        self._illegal = Signal()

    def examine(self, component, *, driven=()):
        """Add a component. Its inputs are free on every clock, but for those in `driven`."""
        self.m.submodules += component
        for path, member, port in component.signature.flatten(component):
            if member.flow == In and path[0] not in driven:
                self.m.d.comb += port.eq(self.free(len(Value.cast(port))))
        return component

    def free(self, shape=1):
        """Any value, on each clock anew."""
        self._inputs.append(Signal(shape, name=f"free_{len(self._inputs)}"))
        return self._inputs[-1]

    def constant(self, shape, name):
        """Any one value, for the whole run."""
        value = Signal(shape, name=name, reset_less=True)
        self.m.d.sync += value.eq(value)
        return value

    def assume(self, condition):
        with self.m.If(Value.cast(condition) == 0):
            self.m.d.comb += self._illegal.eq(1)

    def claim(self, name, condition):
        self._claims.append((name, self._flag(Value.cast(condition) == 0)))

    def cover(self, name, condition=1):
        """Something that must be possible, or the assumptions have ruled out too much."""
        self._covers.append((name, self._flag(condition)))

    def decide(self, folder):
        (folder / "proof.il").write_text(self._to_rtlil())
        (folder / "proof.ys").write_text(_YOSYS_SCRIPT)
        (folder / "proof.abc").write_text(self._abc_script())
        (folder / "gate.v").write_text(_GATE)
        Workshop(folder, TIME_LIMIT_SECONDS).run("yosys", ["proof.ys"], work="proving")
        if (output := _output_raised(folder / "claims.status")) is not None:
            return Verdict(refuted=self._claims[output][0])
        return Verdict(
            unreached=tuple(
                name
                for index, (name, _) in enumerate(self._covers)
                if _output_raised(folder / f"cover_{index}.status") is None
            )
        )

    def _flag(self, condition):
        flag = Signal()
        self.m.d.comb += flag.eq(condition)
        return flag

    def _to_rtlil(self):
        """The outputs are high when a claim fails or a cover is met, in a run that is legal."""
        top = Module()
        top.domains.sync = domain = ClockDomain()
        top.submodules.statements = self.m
        started = Signal(reset_less=True)
        excused = Signal(reset_less=True)
        top.d.sync += [started.eq(1), excused.eq(excused | started & self._illegal)]
        top.d.comb += domain.rst.eq(~started)

        flags = Cat(flag for _, flag in self._claims + self._covers)
        goals = Signal(len(flags))
        with top.If(started & ~excused & ~self._illegal):
            top.d.comb += goals.eq(flags)
        return rtlil.convert(top, name="proof", ports=[domain.clk, *self._inputs, goals])

    def _abc_script(self):
        claims, search = len(self._claims), f"&put; pdr -T {SECONDS_FOR_A_GOAL}; write_status"
        lines = [f"&r proof.aig; &cone -O 0 -R {claims}; {search} claims.status"]
        for index in range(len(self._covers)):
            lines += [f"&r proof.aig; &cone -O {claims + index}; {search} cover_{index}.status"]
        return "\n".join(["write_blif gate.blif", *lines, "read gate.blif; strash", ""])


def _output_raised(status_file):
    """The output that ABC could raise, or None if it proved that none can be."""
    status, *details = status_file.read_text().splitlines()[0].split()
    assert status in ("snl_SAT", "snl_UNSAT"), f"{status_file.stem} is undecided: {status}"
    return int(details[2]) if status == "snl_SAT" else None
