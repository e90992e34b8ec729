"""A crossbar's stored fields, which each change of an output keeps up to date."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.field import FieldAdder
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.accumulators import Accumulators
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import Ram
from foveate_hdl.lib.streams import fill, send, steady_stream


class StoredFields(Unit):
    """Every neuron's field. Sums are exact, so it has the same bits as if it were summed afresh.

    Ports
    -----
    sums : stream in
        Fields to store.
    beats : stream in
        The rows of neurons that have changed. Each link has its reverse weight, and adds that
        times the row's change to the field at its other end.
    lookups, record, fields : stream in, In, stream out
        A neuron comes out with its field and its record, which the owner of that table reads.
    """

    def __init__(self, rows: RowFormat) -> None:
        self._rows = rows
        super().__init__(
            sums=In(rows.fields),
            beats=In(rows.beats),
            lookups=In(steady_stream(neuron=rows.label_bits)),
            record=In(rows.record),
            fields=Out(rows.fields),
        )

    @staticmethod
    def read_latency(rows: RowFormat) -> int:
        return Ram.latency_for(rows.neurons.depth)

    @staticmethod
    def write_latency(rows: RowFormat) -> int:
        """From a beat. A link's product takes as long as a row's sum."""
        return FieldAdder.latency(rows) + 1 + Accumulators.latency(rows.neurons.depth)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows, numbers = self._rows, self._rows.build.numbers
        beat, sums = self.beats.payload, self.sums
        m.submodules.totals = totals = Accumulators(depth=rows.neurons.depth, shape=rows.field)

        m.submodules.pulls = p = Pipeline(
            self.beats.valid, first=beat.first, neuron=beat.link.neuron
        )
        p.step(
            weight=Fixed.on(numbers.weight, beat.link.weight),
            change=Fixed.on(numbers.output, beat.row.change),
        )
        p.step(pull=p.weight * p.change)
        p.require_latency(FieldAdder.latency(rows))
        # A row's first beat adds nothing, so that a pass ends as late whatever its last row is.
        pull = Mux(p.first, 0, p.pull.code_at(rows.field_fraction))
        m.d.sync += send(
            totals.additions,
            p.valid | sums.valid,
            address=Mux(sums.valid, sums.payload.row.neuron, p.neuron),
            amount=Mux(sums.valid, sums.payload.field, pull),
            restarts=sums.valid,
        )

        m.submodules.reading = q = Pipeline.on(self.lookups)
        m.d.comb += send(totals.reads, q.valid, address=q.neuron)
        q.delay(self.read_latency(rows))
        row = self.fields.payload.row
        m.d.comb += [
            *send(self.fields, q.valid, field=totals.total),
            *fill(row, neuron=q.neuron, record=self.record, is_stale=self.record.stale),
        ]
        is_working = Signal()
        m.d.sync += is_working.eq(p.busy | sums.valid | q.busy)
        m.d.comb += self.busy.eq(is_working | totals.busy)
        return m
