"""The comparison of every row that a streaming machine writes with its bit-exact model's."""

from collections import deque
from collections.abc import Iterator

from foveate.build.end_state import EndState
from foveate.verify.cosim.monitor import read_event
from foveate.verify.cosim.streaming import harness
from foveate_hdl.fabric.streaming.datapath import STATES
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_sim.fabric.streaming import StreamingModel

SWEEP_COLUMNS = ("sweep", "rows", "last_write_clock")
_MOST_SHOWN = 10


class SweepScoreboard:
    """Follows the monitor's events. The `mismatches` are all in the first sweep with any."""

    def __init__(self, job: StreamingJob) -> None:
        self.model, self._table = StreamingModel(job.run), job.topology.tables[STATES]
        self._sweeps = self.model.advance(most_sweeps=1)
        self._due: deque[tuple[int, int]] = deque()
        self.mismatches: list[str] = []
        self.sweeps: list[list[int]] = []
        self.has_ended = self.has_hung = False
        self._busy_clocks = 0

    def follow(self, line: str) -> None:
        letter, numbers = read_event(line)
        if letter == harness.WRITE:
            self._compare(*numbers)
        elif letter == harness.DONE:
            self.has_ended, self._busy_clocks = True, numbers[0]
            if not self.mismatches and self._has_more():
                self._note(f"the Verilog ends, and the model writes row {self._due[0][0]}")
        elif letter in (harness.HUNG, harness.UNDEFINED) and not self.has_ended:
            self.has_ended = self.has_hung = True
            self._note("the machine hangs" if letter == harness.HUNG else "an output is undefined")

    def final_differences(self, end: EndState) -> Iterator[str]:
        """In what the host reads back."""
        model, clocks = self.model, end.counters["clocks"]
        yield from end.differences(EndState.streaming(model.run, model.states, model.counters))
        if clocks != self._busy_clocks:
            yield f"it counts {clocks:,} clocks, and was busy for {self._busy_clocks:,}"

    def _has_more(self) -> bool:
        """Whether a row is due, for which the model may have to make another sweep."""
        while not self._due and (rows := next(self._sweeps, None)) is not None:
            _, words = self._table.entries(rows, state=self.model.states[rows])
            by_row = words.reshape(self._table.slices, len(rows)).T.astype("<u4")
            packed = (int.from_bytes(row.tobytes(), "little") for row in by_row)
            self._due.extend(zip(rows.tolist(), packed, strict=True))
            self.sweeps.append([len(self.sweeps) + 1, len(rows), 0])
        return bool(self._due)

    def _compare(self, clock: int, row: int, word: int) -> None:
        if self.mismatches and not self._due:
            return None
        if not self._has_more():
            return self._note(f"the Verilog writes row {row} after the model has ended")
        due_row, due_word = self._due.popleft()
        self.sweeps[-1][-1] = clock
        if row != due_row:
            self._note(f"the Verilog writes row {row}, and the model row {due_row}")
        elif word < 0:
            self._note(f"row {row} is undefined")
        elif word != due_word:
            bits = self._table.width // self._table.items
            cell = ((word ^ due_word) & -(word ^ due_word)).bit_length() - 1
            found, due = (x >> cell // bits * bits & (1 << bits) - 1 for x in (word, due_word))
            self._note(f"cell {cell // bits} of row {row} is {found:#x}, and the model's {due:#x}")
        return None

    def _note(self, difference: str) -> None:
        if len(self.mismatches) < _MOST_SHOWN:
            self.mismatches.append(f"sweep {max(len(self.sweeps), 1)}: {difference}")
