"""The schedule's counters: how far a run has come, and its next sweep's levels."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.registers import START, STOP
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.pipeline import delayed
from foveate_hdl.lib.ram import MemoryTable
from foveate_model.machines.streaming.machine import FINISH_CLOCKS, START_CLOCKS, StreamingMachine
from foveate_model.machines.streaming.words import MOST_TICKS, SWEEP_BITS


def level_layout(machine: StreamingMachine[Any]) -> StructLayout:
    return StructLayout(dict(machine.level_bits))


def tick_table(machine: StreamingMachine[Any]) -> MemoryTable:
    columns = {"levels": {"levels": level_layout(machine).size}, "sweeps": {"sweeps": SWEEP_BITS}}
    return MemoryTable("tick", MOST_TICKS, columns)


class SweepCounter(Component):
    """Begins a run's sweeps, one after another.

    Ports
    -----
    control, ticks : In
        The host's registers. `starts` marks the clock before a run.
    next_tick : Out; entry : In
        A row of the tick table, which may follow its address by a few clocks.
    begins, levels : Out
        A sweep begins with these levels, a clock after the last one is `finished`.
    is_settled : In
        With `finished`, it ends the tick early.
    """

    control: Signal
    ticks: Signal
    starts: Signal
    running: Signal
    done: Signal
    next_tick: Signal
    entry: Any
    begins: Signal
    levels: Any
    finished: Signal
    is_settled: Signal

    def __init__(self, machine: StreamingMachine[Any]) -> None:
        count = range(MOST_TICKS + 1)
        super().__init__(
            {"control": In(2), "ticks": In(count), "finished": In(1), "is_settled": In(1)}
            | {"entry": In(StructLayout(tick_table(machine).fields)), "next_tick": Out(count)}
            | {name: Out(1) for name in ("starts", "running", "done", "begins")}
            | {"levels": Out(level_layout(machine))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sweeps_left = Signal(SWEEP_BITS)
        stops = Signal()
        ends = Signal()
        is_last_sweep = delayed(m, ~sweeps_left[1:].any(), "is_last_sweep")
        is_last_tick = delayed(m, self.next_tick == self.ticks, "is_last_tick")
        is_ready = delayed(m, self.starts, "is_ready", START_CLOCKS, resets=True)
        ends_tick = is_last_sweep | self.is_settled

        m.d.sync += self.starts.eq((self.control == START) & ~self.running)
        m.d.sync += [self.begins.eq(0), ends.eq(0)]
        with m.If(self.control == STOP):
            m.d.sync += stops.eq(1)
        with m.If(self.starts):
            m.d.sync += [self.running.eq(1), self.done.eq(0), self.next_tick.eq(0), stops.eq(0)]
        with m.If(delayed(m, ends, "has_drained", FINISH_CLOCKS - 1, resets=True)):
            m.d.sync += [self.running.eq(0), self.done.eq(1)]

        with m.If(self.finished & (stops | ends_tick & is_last_tick)):
            m.d.sync += ends.eq(1)
        with m.Elif(is_ready | self.finished & ends_tick):
            m.d.sync += [self.levels.eq(self.entry.levels), sweeps_left.eq(self.entry.sweeps)]
            m.d.sync += [self.begins.eq(1), self.next_tick.eq(self.next_tick + 1)]
        with m.Elif(self.finished):
            m.d.sync += [self.begins.eq(1), sweeps_left.eq(sweeps_left - 1)]
        return m
