"""A torus's line phase, in the arithmetic of `foveate_sim.kernels.line_phase`."""

from amaranth import Array, Module, Mux, Signal, signed
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.field import FieldAdder
from foveate_hdl.fabric.scorer import SCORE_STEPS, line_score
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.fixed import ONE, Fixed
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import TablePort, read_port
from foveate_hdl.lib.streams import send, steady_stream
from foveate_model.network.mesh import DIRECTIONS

LINES = tuple(f"line_{direction}" for direction in DIRECTIONS)


class LineSettler(Unit):
    """A pipeline that finds where the line on each link of the `beats` comes to rest.

    For a score, it gives μ·ΣΔl² over the steps that a row's lines have yet to take, as the `Scorer`
    needs it. While it `is_settling` it gives the lines to store, and a row must wait until the last
    has left. Both ends of a link keep a copy of its line: `far_ends` has those that have changed,
    by the row's `slot`, and `pixels` has the row's own four.
    """

    latency = 14

    def __init__(self, rows: RowFormat) -> None:
        self._rows, self._numbers = rows, rows.build.numbers
        numbers, neuron = self._numbers, rows.label_bits
        line = numbers.line.bits - 1
        super().__init__(
            beats=In(rows.beats),
            far_ends=Out(steady_stream(neuron=neuron, slot=range(len(LINES)), line=line)),
            pixels=Out(
                steady_stream(neuron=neuron, lines=ArrayLayout(line, len(LINES)), has_moved=1)
            ),
            line_score=Out(line_score(rows.build).code),
            is_settling=In(1),
            gain=In(numbers.level.bits - 1),
            sharpness=In(numbers.level.bits - 1),
            line_cost=In(numbers.state.bits - 1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.rests = p = self._find_rests()
        p.require_latency(self.latency - 1)
        self._add_up_squares(m, p)

        pixel, settles = self.pixels.payload, self.is_settling & p.valid
        moves = settles & p.change.code.any()
        m.d.comb += send(self.far_ends, moves, neuron=p.neuron, slot=p.slot, line=p.line.code)
        m.d.sync += [
            self.pixels.valid.eq(settles & p.last),
            pixel.has_moved.eq(moves | (pixel.has_moved & ~self.pixels.valid)),
            self.busy.eq(p.busy | self.pixels.valid),
        ]
        with m.If(self.beats.valid):
            m.d.sync += pixel.neuron.eq(self.beats.payload.row.neuron)
        with m.If(p.valid):
            m.d.sync += pixel.lines[p.slot].eq(p.line.code)
        return m

    def _find_rests(self) -> Pipeline:
        """Where each line comes to rest, and by how much that is a `change`."""
        beat, numbers = self.beats.payload, self._numbers
        p = Pipeline(
            self.beats.valid & ~beat.first,
            exists=beat.link.exists,
            last=beat.last,
            slot=beat.link.slot,
            neuron=beat.link.neuron,
            old=Array(beat.row.record[name] for name in LINES)[beat.link.slot],
        )
        p.step(rise=Fixed.on(numbers.output, beat.outputs[0] - beat.row.record.v))
        p.step(rise=abs(p.rise))
        p.step(strain=Fixed.on(numbers.level, self.sharpness) * p.rise)
        p.round("strain", numbers.state)
        p.step(excess=p.strain * p.strain)
        p.step(excess=p.excess - ONE)
        p.round("excess", numbers.state)
        p.step(line=Fixed.on(numbers.level, self.gain) * p.excess)
        twice = p.line + ONE
        p.step(line=Fixed(twice.code, twice.fraction + 1).nearest(numbers.line))
        line, whole = p.line.code, ONE.code_at(numbers.line.fraction)
        rest = Mux(line < 0, 0, Mux(line > whole, whole, line))[: len(whole)]
        p.step(line=Fixed.on(numbers.line, Mux(p.exists, rest, p.old)))
        p.step(change=p.line - Fixed.on(numbers.line, p.old))
        return p

    def _add_up_squares(self, m: Module, rests: Pipeline) -> None:
        m.submodules.squares = squares = Pipeline(rests.valid, last=rests.last)
        squares.step(square=(rests.change * rests.change).code.as_unsigned())
        total = Signal(2 * self._numbers.line.fraction + 3)
        with m.If(squares.valid):
            m.d.sync += total.eq(Mux(squares.last, 0, total + squares.square))
        m.submodules.sums = sums = Pipeline(squares.valid & squares.last)
        sums.step(total=(total + squares.square)[: len(total)])
        sums.step(total=self.line_cost * sums.total)
        due = FieldAdder.latency(self._rows) + SCORE_STEPS
        sums.require_latency(due - rests.latency - squares.latency)
        m.d.comb += self.line_score.eq(sums.total)


class LineWeigher(Unit):
    """A pipeline that works out each row's weights and bias from its lines."""

    def __init__(self, rows: RowFormat, shares: TablePort) -> None:
        self._rows, self._share_latency = rows, shares.latency
        numbers = rows.build.numbers
        weights = dict.fromkeys(DIRECTIONS, signed(numbers.weight.bits))
        super().__init__(
            beats=In(rows.beats),
            weights=Out(
                steady_stream(neuron=rows.label_bits, bias=signed(numbers.state.bits), **weights)
            ),
            share_table=Out(read_port(shares.table)),
        )

    @staticmethod
    def latency(share_latency: int) -> int:
        """From a row's first beat."""
        return 9 + share_latency

    def elaborate(self, platform: object) -> Module:
        m = Module()
        numbers, row, shares = self._rows.build.numbers, self.beats.payload.row, self.share_table
        lines = [Fixed.on(numbers.line, row.record[name]) for name in LINES]
        m.submodules.pipeline = p = Pipeline(
            self.beats.valid & self.beats.payload.first,
            spacing=self._rows.spacing,
            neuron=row.neuron,
            datum=Fixed.on(numbers.state, row.record.datum),
        )
        p.step(**{name: line - ONE for name, line in zip(DIRECTIONS, lines, strict=True)})
        p.step(intact=-sum(getattr(p, name).code for name in DIRECTIONS))
        m.d.comb += [shares.enable.eq(p.valid), shares.address.eq(p.intact)]
        p.delay(self._share_latency)
        share = Fixed.on(numbers.share, shares.record.share)
        p.step(**{name: getattr(p, name) * share for name in DIRECTIONS})
        p.step(**{name: getattr(p, name).nearest(numbers.weight) for name in DIRECTIONS})
        p.step(**{name: getattr(p, name).clipped(numbers.weight) for name in DIRECTIONS})
        p.step(own=sum((getattr(p, name) for name in DIRECTIONS), start=ONE), datum=-p.datum)
        p.step(bias=p.datum * p.own)
        p.round("bias", numbers.state)
        p.require_latency(self.latency(self._share_latency))
        p.send(m, self.weights)
        m.d.sync += self.busy.eq(p.busy)
        return m
