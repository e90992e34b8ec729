"""A neuron's field: its bias, and its neighbours' weighted outputs."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.pipeline import Pipeline, tree_levels
from foveate_hdl.lib.streams import send


class FieldAdder(Unit):
    """A multiplier for each lane and an accumulator, which turn `beats` into exact `fields`."""

    def __init__(self, rows: RowFormat) -> None:
        self._rows = rows
        super().__init__(beats=In(rows.beats), fields=Out(rows.fields))

    @staticmethod
    def latency(rows: RowFormat) -> int:
        """From a row's last beat: multiply, add up the lanes, and accumulate."""
        return 2 + tree_levels(rows.lanes)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows, numbers, beat = self._rows, self._rows.build.numbers, self.beats.payload
        bias = Fixed.on(numbers.state, beat.row.record.bias)
        m.submodules.terms = p = Pipeline(self.beats.valid, first=beat.first, bias=bias)
        pulls = {f"pull_{x}": beat.weights[x] * beat.outputs[x] for x in range(rows.lanes)}
        p.step(**pulls)
        p.add_up("pull", list(pulls))
        pull = Fixed(p.pull, numbers.weight.fraction + numbers.output.fraction)
        total = Signal(rows.field, reset_less=True)
        with m.If(p.valid):
            so_far = Mux(p.first, p.bias.code_at(rows.field_fraction), total)
            m.d.sync += total.eq(so_far + pull.code_at(rows.field_fraction))

        ends = Pipeline(self.beats.valid & beat.last, spacing=rows.spacing, row=beat.row)
        m.submodules.ends = ends
        ends.delay(p.latency + 1)
        ends.require_latency(self.latency(rows))
        m.d.comb += send(self.fields, ends.valid, row=ends.row, field=total)
        m.d.sync += self.busy.eq(ends.busy)
        return m
