"""The scoreboard of a paged machine: it follows the monitor's events, and judges each visit."""

from collections.abc import Callable

from foveate.build.jobs import PlannedJob
from foveate.verify.arrays.spice_array import CheckedArray
from foveate.verify.cosim.monitor import read_event
from foveate.verify.cosim.paged import harness
from foveate.verify.cosim.paged.pins import PinChecker
from foveate.verify.cosim.paged.reference_model import ReferenceModel
from foveate.verify.cosim.paged.shadow_state import ShadowState
from foveate_model.machines.macro_port import MacroPort

VISIT_COLUMNS = ("visit", "first_neuron", *harness.VISIT_COUNTERS, *harness.TALLIES)


class VisitScoreboard:
    """`mismatches` describes what differed in the first visit where anything did.

    `visits` has a row of `VISIT_COLUMNS` for each visit. `convert` is given the codes for the ADCs,
    which come from the `circuit`, or else from the model's own array.
    """

    def __init__(
        self,
        job: PlannedJob,
        convert: Callable[[int], None],
        circuit: CheckedArray | None = None,
        macro: MacroPort | None = None,
    ) -> None:
        self._job, self._convert, self._circuit = job, convert, circuit
        self.model, self.shadow = ReferenceModel(job, circuit, macro), ShadowState(job)
        pins, is_analog = harness.logged_pins(job.build, macro), job.build.array == "analog"
        self._pins = PinChecker(job, self.shadow, pins) if is_analog else None
        self.mismatches: list[str] = []
        self.visits: list[list[int]] = []
        self.has_ended = self.has_hung = False
        shadow = self.shadow
        self._handlers: dict[str, Callable[..., None]] = {
            harness.LOAD: shadow.load,
            harness.SET: shadow.set,
            harness.RUN: shadow.run,
            harness.WRITE: shadow.write,
            harness.BID: shadow.bid,
            harness.PINS: self._follow_pins,
            harness.CONVERT: self._give_samples,
            harness.VISIT: self._judge,
            harness.UNDEFINED: lambda: self._hang("an output, or a write to memory, is X"),
            harness.HUNG: lambda: self._hang("a phase does not end"),
            harness.DONE: self._end,
        }

    def follow(self, line: str) -> None:
        letter, numbers = read_event(line)
        if self.has_ended:
            return
        if not self.mismatches or letter in (harness.HUNG, harness.UNDEFINED, harness.DONE):
            try:
                self._handlers[letter](*numbers)
            except IndexError:
                self._note([f"the Verilog addresses what is not there: {line.strip()}"])

    def _follow_pins(self, clock: int, *values: int) -> None:
        assert self._pins is not None
        self._pins.change(clock, values)
        self._note(self._pins.faults)
        if self._circuit is not None:
            self._circuit.changes.append((clock, self._pins.now))

    def _give_samples(self) -> None:
        self.model.advance()
        if self.model.last is not None:
            self._convert(self.model.samples())

    def _judge(self, *numbers: int) -> None:
        if self._pins is None:
            self.model.advance()
        counters = dict(zip(harness.VISIT_COUNTERS, numbers, strict=False))
        # The host's loading of the states comes before the first visit's.
        del self.shadow.stored[: 0 if self.visits else self._job.mapping.size]
        self._note(self.model.differences(self.shadow, counters))
        first = -1 if self.model.last is None else int(self.model.last.focus[0])
        self.visits.append([len(self.visits) + 1, first, *numbers])
        self.shadow.begin_visit()

    def _hang(self, reason: str) -> None:
        self._note([reason])
        self.has_ended = self.has_hung = True

    def _end(self) -> None:
        self.has_ended = True

    def _note(self, differences: list[str]) -> None:
        self.mismatches += [f"visit {len(self.visits) + 1}: {text}" for text in differences]
