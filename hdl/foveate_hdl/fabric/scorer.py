"""Score refresh: from a row of memory to its neuron's new bid."""

from typing import Any

from amaranth import Elaboratable, Module, Mux, Signal

from foveate_hdl.arrays.sigmoid import Sigmoid
from foveate_hdl.fabric.field import FIELD_LATENCY, Field
from foveate_hdl.fabric.row import ROW_CLOCKS, RowReader
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.lib.fixed import ONE, Fixed
from foveate_hdl.lib.pipeline import Pipeline
from foveate_model.machines.build import Build
from foveate_model.machines.words import WAIT_BITS


class PriorityUpdates:
    """A stream of each `neuron`'s new bid, and the one `replaced` if its record stores that."""

    def __init__(self, build: Build, label_bits: int) -> None:
        self.valid = Signal()
        self.neuron = Signal(label_bits)
        self.value = Signal(build.numbers.bid.bits - 1)
        self.replaced = Signal.like(self.value)


class Scorer(Elaboratable):
    """A pipeline that gives each row the bid |drive·step| + rate·wait, and takes it off the list.

    It works while `enable` is high, and `scored` pulses for each row whose score was stale. A line
    phase's `lines` add to the score.
    """

    def __init__(
        self,
        build: Build,
        rows: RowReader,
        field: Field,
        ticks: Ticks,
        bids: PriorityUpdates,
        enable: Any,
        lines: Any,
    ) -> None:
        self._numbers, self._sigmoid = build.numbers, Sigmoid(build)
        self._wiring: list[Any] = []
        self.scored = Signal()
        self.busy = Signal()
        held, is_due = rows.held, enable & rows.last
        self._pipeline = p = Pipeline(
            is_due,
            spacing=ROW_CLOCKS,
            neuron=rows.held_neuron,
            u=Fixed.on(self._numbers.state, held.u),
            v=Fixed.on(self._numbers.output, held.v),
            waited=Mux(ticks.is_fresh, 0, ticks.sweeps - held.stamp)[:WAIT_BITS],
        )
        self._is_stale = is_due & (held.stale | ticks.rescores_all)
        stores_bids = "bid" in rows.neurons.table.columns
        if stores_bids:
            p.take(replaced=Mux(ticks.rebids_all, 0, held.bid))
        p.delay(FIELD_LATENCY)
        self._score(p, field.total, ticks)
        if lines:
            p.step(score=p.score + lines.score_term(p.latency))
            p.round("score", self._numbers.score)
        p.step(bid=p.score + p.age.nearest(self._numbers.bid))
        p.step(bid=p.bid.clipped(self._numbers.bid).code)

        self._wiring += [bids.valid.eq(p.valid), bids.neuron.eq(p.neuron), bids.value.eq(p.bid)]
        if stores_bids:
            self._wiring.append(bids.replaced.eq(p.replaced))
        address = rows.address(p.neuron)
        rows.neurons.write(p.valid, address, bid=bids.value, listed=0, stale=0)
        rows.neurons.write(p.valid & ticks.is_fresh, address, stamp=0)

    def _score(self, p: Pipeline, field: Fixed, ticks: Ticks) -> None:
        numbers, sigmoid = self._numbers, self._sigmoid
        p.step(rest=-field)
        p.round("rest", numbers.state)
        gain = ONE if sigmoid.is_linear else Fixed.on(numbers.level, ticks.gain)
        p.step(drive=p.rest - p.u, argument=p.rest)
        p.step(drive=abs(p.drive), argument=gain * p.argument)
        p.round("argument", sigmoid.grid)
        self._wiring += [sigmoid.ask.eq(p.valid), sigmoid.argument.eq(p.argument.code)]
        p.step()
        p.step(move=Fixed.on(numbers.output, sigmoid.v))
        p.step(move=p.move - p.v)
        p.step(move=abs(p.move))
        p.step(score=p.drive * p.move)
        p.step(score=p.score.nearest(numbers.score), rate=Fixed.on(numbers.noise, ticks.rate))
        p.step(score=p.score.clipped(numbers.score), age=p.rate * Fixed(p.waited, 0))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.pipeline, m.submodules.sigmoid = self._pipeline, self._sigmoid
        m.d.comb += self._wiring
        m.d.sync += [self.scored.eq(self._is_stale), self.busy.eq(self._pipeline.busy)]
        return m
