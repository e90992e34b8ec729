"""The weight that each link has the other way, which a stored field needs."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.accumulators import Accumulators
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import TablePort, read_port
from foveate_hdl.lib.streams import send, steady_stream


class Transposer(Component):
    """A counting sort that finds, for each link from j to i, the place of the link from i to j.

    It is given all `neurons`, and sets a cursor just before each one's row. It is then given the
    `beats` of all rows in turn. Each link moves its source's cursor on, and gives one of the
    `reverses`: a `weight` for that `place`. The places are right if each row lists its sources in
    rising order, and `is_ordered` then stays high.
    """

    neurons: Any
    beats: Any
    row_table: Any
    reverses: Any
    is_ordered: Signal

    def __init__(self, rows: RowFormat, places: TablePort) -> None:
        self._rows, self._read_latency = rows, places.latency
        reverse = {"place": places.table.field_bits("start"), "weight": rows.link["weight"].shape}
        super().__init__(
            {
                "neurons": In(steady_stream(neuron=rows.label_bits)),
                "beats": In(rows.beats),
                "row_table": Out(read_port(places.table)),
                "reverses": Out(steady_stream(**reverse)),
                "is_ordered": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth, beat, places = self._rows.neurons.depth, self.beats.payload, self.row_table
        m.submodules.cursors = cursors = Accumulators(depth=depth, shape=len(places.record.start))
        m.submodules.starts = starts = Pipeline.on(self.neurons)
        m.d.comb += [places.enable.eq(starts.valid), places.address.eq(starts.neuron)]
        starts.delay(self._read_latency)

        m.submodules.links = p = Pipeline(self.beats.valid & ~beat.first, weight=beat.link.weight)
        m.d.sync += send(
            cursors.additions,
            starts.valid | p.valid,
            address=Mux(starts.valid, starts.neuron, beat.link.neuron),
            amount=Mux(starts.valid, places.record.start - 1, 1),
            restarts=starts.valid,
        )
        follows_link = Signal()
        last_source = Signal.like(beat.link.neuron, name="last_source", reset_less=True)
        with m.If(self.beats.valid):
            m.d.sync += [follows_link.eq(~beat.first), last_source.eq(beat.link.neuron)]
        with m.If(starts.valid):
            m.d.sync += self.is_ordered.eq(1)
        with m.Elif(p.valid & follows_link & (beat.link.neuron <= last_source)):
            m.d.sync += self.is_ordered.eq(0)

        p.delay(1 + Accumulators.latency(depth))
        m.d.comb += send(self.reverses, p.valid, place=cursors.sum, weight=p.weight)
        return m
