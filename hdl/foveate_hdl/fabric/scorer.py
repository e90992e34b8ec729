"""Score refresh: from a neuron's field to its new bid."""

from amaranth import Module, Mux
from amaranth.lib.wiring import In, Out

from foveate_hdl.arrays.sigmoid import Sigmoid, argument_grid
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.delay_line import delay_in_ram
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.streams import send
from foveate_model.machines.build import Build
from foveate_model.machines.words import WAIT_BITS

SCORE_STEPS = 14
"""From a field to its score, which is when a line phase's `line_score` is due."""


def line_score(build: Build) -> Fixed:
    """The shape and the point of μ·ΣΔl², which a line phase adds to a score."""
    state, line = build.numbers.state, build.numbers.line
    return Fixed(state.bits + 2 * line.fraction + 3, state.fraction + 2 * line.fraction)


class Scorer(Unit):
    """A pipeline that gives each of the `fields` the bid |drive·step| + rate·wait.

    The other inputs are those of `Ticks`, and stay as they are while it is busy.
    """

    def __init__(self, rows: RowFormat) -> None:
        self._rows, self._numbers = rows, rows.build.numbers
        super().__init__(
            fields=In(rows.fields),
            bids=Out(rows.bids),
            line_score=In(line_score(rows.build).code),
            gain=In(self._numbers.level.bits - 1),
            rate=In(self._numbers.noise.bits - 1),
            sweeps=In(WAIT_BITS),
            is_fresh=In(1),
            rescores_all=In(1),
        )

    @staticmethod
    def latency(build: Build) -> int:
        return SCORE_STEPS + 3 * build.line_phase + 2

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows, build, numbers = self._rows, self._rows.build, self._numbers
        row = self.fields.payload.row
        m.submodules.pipeline = p = Pipeline(
            self.fields.valid,
            spacing=rows.spacing,
            field=Fixed(self.fields.payload.field, rows.field_fraction),
            u=Fixed.on(numbers.state, row.record.u),
            v=Fixed.on(numbers.output, row.record.v),
            waited=Mux(self.is_fresh, 0, self.sweeps - row.record.stamp)[:WAIT_BITS],
            was_stale=row.is_stale | self.rescores_all,
        )
        self._score(m, p)
        p.require_latency(SCORE_STEPS)
        if build.line_phase:
            p.step(score=p.score + Fixed(self.line_score, line_score(build).fraction))
            p.round("score", numbers.score)
        p.step(bid=p.score + p.age.nearest(numbers.bid))
        p.step(bid=p.bid.clipped(numbers.bid).code)
        p.require_latency(self.latency(build))

        labels = {"neuron": row.neuron}
        if "bid" in rows.neurons.columns:
            labels["replaced"] = row.record.bid
        m.submodules.labels = q = Pipeline(self.fields.valid, **labels)
        delay_in_ram(m, q, p.latency, *labels)
        labels = {name: getattr(q, name) for name in labels}
        m.d.comb += send(self.bids, p.valid, value=p.bid, was_stale=p.was_stale, **labels)
        m.d.sync += self.busy.eq(p.busy)
        return m

    def _score(self, m: Module, p: Pipeline) -> None:
        build, numbers = self._rows.build, self._numbers
        m.submodules.sigmoid = sigmoid = Sigmoid(build)
        p.step(rest=-p.field)
        p.round("rest", numbers.state)
        if build.line_phase:
            p.step(drive=p.rest - p.u)
            p.step(drive=abs(p.drive), argument=p.rest)
        else:
            # Both factors are negated, as a DSP absorbs no register whose sign bit is a constant.
            negated = Fixed.on(numbers.state, (-p.rest.code)[: numbers.state.bits].as_signed())
            p.step(drive=p.rest - p.u, argument=negated, gain=-Fixed.on(numbers.level, self.gain))
            p.step(drive=abs(p.drive), argument=p.gain * p.argument)
        p.round("argument", argument_grid(build))
        m.d.comb += [sigmoid.ask.eq(p.valid), sigmoid.argument.eq(p.argument.code)]
        p.step()
        p.step(move=Fixed.on(numbers.output, sigmoid.v))
        p.step(move=p.move - p.v)
        p.step(move=abs(p.move))
        p.step(score=p.drive * p.move)
        p.step(score=p.score.nearest(numbers.score), rate=Fixed.on(numbers.noise, self.rate))
        p.step(score=p.score.clipped(numbers.score), age=p.rate * Fixed(p.waited, 0))
