"""Stating claims about a component, and deciding them for all time.

Yosys turns the component and its claims into an and-inverter graph. The ABC inside Yosys then
searches for an inductive invariant by itself (`pdr`), so that a claim needs only the ports.
"""

from dataclasses import dataclass

from amaranth import Cat, ClockDomain, Module, Signal, Value
from amaranth.back import rtlil
from amaranth.lib.wiring import In

from foveate_hdl.fpga.yowasp import ToolRunner

INDUCTION = "pdr"
ENUMERATION = "dc2; reach -B 5000000"  # every reachable state, as a decision diagram
SECONDS_A_SEARCH = 600
TIME_LIMIT_SECONDS = 1800  # Yosys's first run compiles it.

# No pass here may optimise flip-flops: it would take an unknown first value for a free choice.
_YOSYS_SCRIPT = """
read_rtlil proof.il; hierarchy -top proof; proc -norom -noopt; flatten
delete t:$meminit_v2; memory_collect; memory_map -keepdc
setattr -unset init w:* w:started %d w:excused %d
techmap; dffunmap; opt_clean; setundef -undriven -anyseq; aigmap
write_aiger -zinit -map proof.map proof.aig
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
    Covers and bugs are looked for within `clocks` of the reset; the claims have no bound.
    """

    def __init__(self, *, engine=INDUCTION, clocks=24):
        self._engine, self._clocks = engine, clocks
        self.m = Module()
        self._inputs, self._claims, self._covers = [], [], []
        self._illegal = Signal()

    def examine(self, component, *, free=True):
        """Add a component, whose inputs are `free` unless the proof drives them."""
        self.m.submodules += component
        if free:
            ports = component.signature.flatten(component)
            self.release(*(port for _, member, port in ports if member.flow == In))
        return component

    def release(self, *inputs):
        self.m.d.comb += [port.eq(self.free(len(port))) for port in inputs]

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
        """Decide the claims for all time, and look for each cover."""
        claims = len(self._claims)
        searches = [f"&cone -O 0 -R {claims}; &put; {self._engine}"]
        searches += [self._find(claims + index) for index in range(len(self._covers))]
        (status, output), *covers = self._search(folder, self._claims, self._covers, searches)
        if status == "SAT":
            return Verdict(refuted=self._claims[output][0])
        assert status == "UNSAT", f"ABC did not decide the claims in {SECONDS_A_SEARCH} s"
        outcomes = zip(self._covers, covers, strict=True)
        return Verdict(unreached=tuple(name for (name, _), (x, _) in outcomes if x != "SAT"))

    def can_fail(self, claim, folder):
        """Look for a run that breaks one claim, which finds a bug sooner than `decide` does."""
        fails = Cat(flag for name, flag in self._claims if name == claim).any()
        ((status, _),) = self._search(folder, [], [(claim, fails)], [self._find(0)])
        return status == "SAT"

    def _find(self, output):
        """Asking only about the last clock spares the solver from ruling out each shorter run."""
        return f"&cone -O {output}; &put; bmc3 -S {self._clocks} -F {self._clocks + 1}"

    def _search(self, folder, claims, covers, searches):
        lines = [
            f"&r proof.aig; {search} -T {SECONDS_A_SEARCH}; write_status {index}.status"
            for index, search in enumerate(searches)
        ]
        abc_script = ["write_blif gate.blif", *lines, "read gate.blif; strash\n"]
        (folder / "proof.il").write_text(self._to_rtlil(claims, covers))
        (folder / "proof.ys").write_text(_YOSYS_SCRIPT)
        (folder / "proof.abc").write_text("\n".join(abc_script))
        (folder / "gate.v").write_text(_GATE)
        ToolRunner(folder, TIME_LIMIT_SECONDS).run("yosys", ["proof.ys"], work="proving")
        return [_outcome(folder / f"{index}.status") for index in range(len(searches))]

    def _flag(self, condition):
        flag = Signal()
        self.m.d.comb += flag.eq(condition)
        return flag

    def _to_rtlil(self, claims, covers):
        """An output for each claim is high as it fails, and for each cover once it has been met."""
        top = Module()
        top.domains.sync = domain = ClockDomain()
        top.submodules.statements = self.m
        started = Signal(reset_less=True)
        excused = Signal(reset_less=True)
        top.d.sync += [started.eq(1), excused.eq(excused | started & self._illegal)]
        top.d.comb += domain.rst.eq(~started)

        failing = Signal(len(claims))
        met = Signal(len(covers))
        with top.If(started & ~excused & ~self._illegal):
            top.d.comb += failing.eq(Cat(flag for _, flag in claims))
            top.d.sync += met.eq(met | Cat(flag for _, flag in covers))
        goals = Signal(len(claims) + len(covers))
        with top.If(started):
            top.d.comb += goals.eq(Cat(failing, met))
        return rtlil.convert(top, name="proof", ports=[domain.clk, *self._inputs, goals])


def _outcome(status_file):
    """Whether ABC could raise an output (SAT, UNSAT or UNK), and if so which."""
    status, _, _, *trace = status_file.read_text().splitlines()[0].split()
    return status.removeprefix("snl_"), int(trace[0]) if trace else None
