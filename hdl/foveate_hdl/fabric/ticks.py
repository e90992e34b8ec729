"""The schedule's counters: how far a run has come, and its next visit's gain and noise."""

from typing import Any

from amaranth import Elaboratable, Module, Mux, Signal

from foveate_hdl.fabric.registers import START, STOP, HostRegisters
from foveate_hdl.fabric.tables import MOST_TICKS, VISIT_BITS
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import Ram, TablePort
from foveate_hdl.lib.steps import Step
from foveate_model.machines.build import Build
from foveate_model.machines.words import WAIT_BITS


class Ticks(Elaboratable):
    """The counters of a run. A cycle of its phases begins with `fetch`, and ends with `count`.

    It is a visit if `visiting` is high by then. Otherwise nothing was left, and the tick ends.
    The first cycle `is_fresh`. In one that `rebids_all`, the gain or every bid's ageing has moved,
    and if it `rescores_all` it was the gain. Bids age at the `rate` for each of the `sweeps`.
    """

    fetch_latency = Ram.latency_for(MOST_TICKS) + 1

    def __init__(
        self, build: Build, settings: HostRegisters, table: TablePort, visiting: Any
    ) -> None:
        self._settings, self._table, self._visiting = settings, table, visiting
        numbers = build.numbers
        self.running = Signal()
        self.done = Signal()
        self.is_fresh = Signal()
        self.gain = Signal(numbers.level.bits - 1)
        self.noise = Signal(numbers.noise.bits - 1)
        self.rate = Signal.like(self.noise)
        self.sweeps = Signal(WAIT_BITS)
        self.rebids_all = Signal()
        self.rescores_all = Signal()
        self.starts = Signal()

        self._tick = Signal.like(settings.ticks, init=0)
        self._is_over = Signal()
        fetch = Signal()
        count = Signal()
        self._reading = Pipeline(fetch)
        self._reading.delay(table.latency)
        self._reading.require_latency(self.fetch_latency - 1)
        table.read(fetch, self._tick[: table.table.address_bits])
        self.fetch, self.count = Step(fetch, self._reading.busy, self._is_over), Step(count)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.reading = self._reading
        settings, entry = self._settings, self._table.record
        visits_left = Signal(VISIT_BITS)
        in_sweep = Signal.like(settings.sweep)
        stops = Signal()
        ages = Signal()
        ends_tick = Signal()
        is_last_visit = Signal()
        is_last_tick = Signal()
        ends_sweep = Signal()
        m.d.comb += ends_tick.eq(is_last_visit | ~self._visiting)
        m.d.comb += self.rate.eq(Mux(ages, self.noise, 0))
        m.d.sync += [
            self.starts.eq((settings.control == START) & ~self.running),
            ages.eq(settings.sweep.any()),
            is_last_visit.eq(~visits_left[1:].any()),
            is_last_tick.eq(self._tick == settings.ticks),
            ends_sweep.eq(in_sweep == settings.sweep),
        ]
        with m.If(settings.control == STOP):
            m.d.sync += stops.eq(1)

        with m.If(self.starts):
            m.d.sync += [x.eq(0) for x in (self.done, self._tick, self.sweeps, stops)]
            m.d.sync += [x.eq(1) for x in (self.running, self.is_fresh, self._is_over, in_sweep)]
            m.d.sync += [self.rebids_all.eq(1), self.rescores_all.eq(1)]

        with m.If(self._reading.valid):
            m.d.sync += [self.gain.eq(entry.gain), self.noise.eq(entry.noise)]
            m.d.sync += [visits_left.eq(entry.visits), self._tick.eq(self._tick + 1)]
            with m.If(entry.gain != self.gain):
                m.d.sync += [self.rebids_all.eq(1), self.rescores_all.eq(1)]
            with m.If(ages & (entry.noise != self.noise)):
                m.d.sync += self.rebids_all.eq(1)

        with m.If(self.count.start):
            m.d.sync += [x.eq(0) for x in (self.is_fresh, self.rebids_all, self.rescores_all)]
            m.d.sync += [visits_left.eq(visits_left - 1), self._is_over.eq(ends_tick)]
            with m.If(stops | (ends_tick & is_last_tick)):
                m.d.sync += [self.running.eq(0), self.done.eq(1)]
            with m.If(self._visiting):
                m.d.sync += in_sweep.eq(Mux(ends_sweep, 1, in_sweep + 1))
            with m.If(self._visiting & ends_sweep):
                m.d.sync += [self.sweeps.eq(self.sweeps + 1), self.rebids_all.eq(self.rate.any())]
        return m
