"""The scoreboard of a sequencer: it compares the monitor's events with the model on every clock."""

import math
from collections.abc import Callable, Sequence

from foveate.verify.cosim.full import harness
from foveate.verify.cosim.full.circuit import PhaseRun, SequencedCircuit
from foveate.verify.cosim.monitor import UNDEFINED, read_event
from foveate_model.machines.sequencing.nodes import settled_node
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_sim.fabric.sequencer import SequencerModel
from foveate_spice.ir.waveforms import Change


class SequencerScoreboard:
    """A scoreboard whose `mismatches` describe the first clock on which anything differed.

    The run `has_ended` with the model's, or else with the phase of that clock. `changes` are those
    of the Verilog's `pins`. `drive` sets its inputs to what the ADC, the detectors and the
    comparators read in the `circuit`.
    """

    def __init__(
        self,
        timetable: Timetable,
        pins: Sequence[str],
        cycles: int,
        circuit: SequencedCircuit,
        drive: Callable[[str, int], None],
    ) -> None:
        self.timetable, self._restoration, self._pins = timetable, timetable.restoration, pins
        self._cycles, self._circuit, self._drive = cycles, circuit, drive
        self._model = SequencerModel(timetable)
        self._model.tick(start=True)
        self._codes: Sequence[int] = ()
        self._settled: Sequence[str] = ()
        self.clock = self.code = self._bits = 0
        self.has_ended = False
        self.changes: list[Change] = []
        self.phases: list[PhaseRun] = []
        self.mismatches: list[str] = []

    def follow(self, line: str) -> None:
        if self.has_ended:
            return
        match read_event(line):
            case harness.PINS, [clock, *values]:
                self._advance(clock)
                self.changes.append((clock, dict(zip(self._pins, values, strict=True))))
            case harness.CONVERT, [clock]:
                self._advance(clock)
                self._answer()
            case harness.SENSE, [clock]:
                self._advance(clock)
                self._sense()
            case harness.SAMPLE, [clock]:
                self._advance(clock)
                self._bits = self._circuit.compare(self.changes, self.clock)
                self._drive("bits", self._bits)
            case harness.TAKEN, [code] if code != self.code and not self.mismatches:
                self._note(_wrong_code(code, self.code))
            case harness.DONE, []:
                self._advance(math.inf)

    def _advance(self, clock: float) -> None:
        model = self._model
        while self.clock < clock and not self.has_ended:
            self._compare()
            self.has_ended = not model.pins["busy"] or bool(self.mismatches and not model.stage)
            if not self.has_ended:
                was_waiting = model.stage is None
                is_last = model.pins["cycle"] == self._cycles - 1
                model.tick(stop=is_last, code=self.code, settled=self._settled, bits=self._bits)
                self.clock, self._settled = self.clock + 1, ()
                if was_waiting and model.stage:
                    gates = (x for x in self._restoration.enables if x.stage is model.stage)
                    enables = {gate: bool(model.pins[gate.node]) for gate in gates}
                    self.phases.append(PhaseRun(model.stage, self.clock, enables))
                if model.stage:
                    self.phases[-1].clocks += 1

    def _compare(self) -> None:
        expected, (_, found) = self._model.pins, self.changes[-1]
        if not self.mismatches and not expected.items() <= found.items():
            for pin in (pin for pin in expected if found[pin] != expected[pin]):
                self._note(
                    f"{pin}{self._meaning(pin)} is {_shown(pin, found[pin])} in the Verilog, "
                    f"and {_shown(pin, expected[pin])} in the model"
                )

    def _answer(self) -> None:
        self._compare()
        if not self.mismatches:
            kwta_round = self._restoration.kwta_rounds[self.phases[-1].stage]
            place = kwta_round.channels.index(self._model.pins["adc_channel"])
            if not place:
                self._codes = self._circuit.convert(self.changes, kwta_round, self.clock)
            self.code = self._codes[place]
            self._drive("adc_code", self.code)

    def _sense(self) -> None:
        self._compare()
        if not self.mismatches and (stage := self._model.stage):
            node, is_high = (
                settled_node(stage.number),
                self._circuit.has_settled(self.changes, stage, self.clock),
            )
            self._settled = [node] * is_high
            self._drive(node, is_high)

    def _meaning(self, pin: str) -> str:
        for gate in self._restoration.enables:
            if gate.node == pin:
                first, *others = gate.entries
                more = f" and {len(others)} more" if others else ""
                return f", which frees {gate.motion.variable.label(first)}{more},"
        return ""

    def _note(self, difference: str) -> None:
        place = "before the first phase"
        if self.phases:
            when = "in" if self._model.stage else "after"
            cycle = (len(self.phases) - 1) // len(self.timetable.problem.network.cycle) + 1
            place = f"{when} {self.phases[-1].stage} of cycle {cycle}"
        self.mismatches.append(f"clock {self.clock}, {place}: {difference}")


def _shown(pin: str, value: int) -> str:
    if value == UNDEFINED:
        return "X"
    if pin in ("winners", "answer"):
        return str([channel for channel in range(value.bit_length()) if value >> channel & 1])
    return str(value)


def _wrong_code(taken: int, given: int) -> str:
    text = f"the ADC gave {given}, and the Verilog took {_shown('adc_code', taken)}"
    if taken != UNDEFINED and (taken ^ given).bit_count() == 1:
        bit = (taken ^ given).bit_length() - 1
        text += f"; bit {bit} of adc_code looks stuck at {taken >> bit & 1}"
    return text
