"""The schedule: the count of cycles, and the gain, the noise and the parameters in each."""

from typing import Any

from amaranth import Elaboratable, Module, Signal
from amaranth.lib.data import StructLayout
from amaranth.lib.memory import Memory

from foveate_model.machines.sequencing.timetable import LEVEL_BITS, Timetable


class LevelTable(Elaboratable):
    """A ROM of just the cycles at which a level changes, so a steady schedule costs nothing.

    Ports
    -----
    restart : In(1)
        Go back to the first cycle.
    count : In(1)
        A cycle has ended. It comes two clocks or more after the last, or after `restart`.
    step : In(1)
        With `count`: another cycle follows, so take up its levels.
    cycle, levels : Out
        The cycles that have ended, and each DAC's code by its pin. All are registers.
    """

    def __init__(self, *, timetable: Timetable) -> None:
        codes = {pin: levels.codes.tolist() for pin, levels in timetable.dacs.items()}
        self._changes = [
            {"after": last, **{pin: x[last + 1] for pin, x in codes.items()}}
            for last in timetable.changes
        ]
        self._cycles = timetable.cycles
        self.restart = Signal()
        self.count = Signal()
        self.step = Signal()
        self.cycle = Signal(self._cycles.bit_length())
        self.levels = {pin: Signal(LEVEL_BITS, init=x[0], name=pin) for pin, x in codes.items()}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout = StructLayout({"after": len(self.cycle), **dict.fromkeys(self.levels, LEVEL_BITS)})
        rows = [*self._changes, {"after": self._cycles}]  # the last is never due
        changes: Memory[StructLayout, Any] = Memory(
            shape=layout, depth=max(len(rows), 2), init=rows
        )
        m.submodules.changes = changes
        upcoming = changes.read_port()
        row = Signal(len(upcoming.addr))
        change = upcoming.data
        m.d.comb += upcoming.addr.eq(row)

        with m.If(self.restart):
            m.d.sync += [x.eq(x.init) for x in (row, self.cycle, *self.levels.values())]
        with m.Elif(self.count):
            m.d.sync += self.cycle.eq(self.cycle + 1)
            with m.If(self.step & (self.cycle == change.after)):
                m.d.sync += [level.eq(change[pin]) for pin, level in self.levels.items()]
                m.d.sync += row.eq(row + 1)
        return m
