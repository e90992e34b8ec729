"""A sparse matrix's rows: a neuron, and the source of each of its links."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.crossbar.allocator import cell_holding, placement_signature
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.logic import gated, one_hot_index
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import TablePort, read_port
from foveate_hdl.lib.streams import fill, send, stalling_stream


def row_requests(rows: RowFormat) -> Any:
    return stalling_stream(neuron=rows.label_bits, change=rows.change)


class SparseRows(Unit):
    """A reader of the requested rows, with a beat for the neuron and one for each of its links.

    It looks up the next row meanwhile, for which a short row waits. It has a port to each of the
    `tables`, and stops within a row when it is told to `pause`. While it `is_reversed`, each link
    has the weight of the one that leads back, if the table has that.
    """

    def __init__(self, rows: RowFormat, tables: Mapping[str, TablePort]) -> None:
        self._reads = {name: port.latency for name, port in tables.items()}
        super().__init__(
            requests=In(row_requests(rows)),
            beats=Out(rows.beats),
            placement=In(placement_signature(rows.build.cells, rows.label_bits)),
            is_swapping=In(1),
            is_reversed=In(1),
            pause=In(1),
            **{f"{x}_table": Out(read_port(tables[x].table)) for x in ("row", "link", "neuron")},
        )

    @staticmethod
    def shortest_row(reads: Mapping[str, int]) -> int:
        return reads["row"] + 2

    @classmethod
    def latency(cls, reads: Mapping[str, int]) -> int:
        """From a request to its first beat, given the latency of each table's `reads`."""
        return cls.shortest_row(reads) + (reads["link"] + 1) + (reads["neuron"] + 1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        links, neurons, placement = self.link_table, self.neuron_table, self.placement
        p, is_walking = self._walk(m)
        m.submodules.pipeline = p
        m.d.comb += [links.enable.eq(p.valid & ~p.first), links.address.eq(p.place)]
        p.delay(self._reads["link"])
        weight = links.record.weight
        if "reverse" in links.record.shape().members:
            weight = Mux(self.is_reversed, links.record.reverse, weight)
        p.step(
            neuron=Mux(p.first, p.neuron, links.record.source),
            weight=Mux(p.first, 0, weight),
        )
        m.d.comb += [neurons.enable.eq(p.valid), neurons.address.eq(p.neuron)]
        p.step(home=cell_holding(placement, p.neuron))
        p.step(
            cell=one_hot_index(p.home),
            is_wired=p.home.any(),
            is_new=(p.home & placement.is_new).any(),
        )
        p.delay(self._reads["neuron"] - 2)

        beat, record = self.beats.payload, neurons.record
        row = Signal.like(beat.row, name="own", reset_less=True)
        with m.If(p.valid & p.first):
            m.d.sync += row.is_stale.eq(record.stale)
            m.d.sync += fill(
                row, neuron=p.neuron, record=record, cell=p.cell, is_new=p.is_new, change=p.change
            )
        p.step(
            output=gated(record.v, ~(self.is_swapping & p.is_wired)),
            factor=p.weight,
            was_listed=record.listed,
        )
        p.require_latency(self.latency(self._reads) - self.shortest_row(self._reads))
        m.d.comb += [
            *send(self.beats, p.valid, first=p.first, last=p.last, row=row),
            *fill(beat, weights=p.factor, outputs=p.output),
            *fill(beat.link, exists=1, neuron=p.neuron, was_listed=p.was_listed, weight=p.weight),
            *fill(beat.link, is_wired=p.is_wired, is_new=p.is_new | row.is_new, slot=p.cell),
        ]
        m.d.sync += self.busy.eq(self.requests.valid | is_walking | p.busy)
        return m

    def _walk(self, m: Module) -> tuple[Pipeline, Any]:
        """Go through each row's links. Gives their pipeline, and whether a row is in hand."""
        requests, places = self.requests, self.row_table
        is_taken = requests.valid & requests.ready
        asked = Signal.like(requests.payload, reset_less=True)
        looking_up = Signal(self._reads["row"])
        is_next_known = Signal()
        m.d.sync += looking_up.eq(Cat(is_taken, looking_up))
        m.d.comb += [places.enable.eq(looking_up[0]), places.address.eq(asked.neuron)]
        with m.If(requests.ready):
            m.d.sync += asked.eq(requests.payload)
        with m.If(looking_up[-1]):
            m.d.sync += is_next_known.eq(1)

        is_walking = Signal()
        is_in_hand = Signal()
        valid, first, last = (Signal(name=name) for name in ("valid", "first", "last"))
        owner = Signal.like(asked, reset_less=True)
        place = Signal.like(self.link_table.address, name="place", reset_less=True)
        links_left = Signal.like(places.record.length, name="links_left", reset_less=True)
        begins = is_next_known & ~is_walking & ~self.pause
        m.d.sync += [valid.eq(0), requests.ready.eq(begins | (~is_in_hand & ~is_taken))]
        with m.If(is_taken | begins):
            m.d.sync += is_in_hand.eq(is_taken)
        with m.If(valid & ~first):
            m.d.sync += place.eq(place + 1)
        with m.If(begins):
            has_links = places.record.length.any()
            m.d.sync += [valid.eq(1), first.eq(1), last.eq(~has_links), is_walking.eq(has_links)]
            m.d.sync += [place.eq(places.record.start), links_left.eq(places.record.length)]
            m.d.sync += [owner.eq(asked), is_next_known.eq(0)]
        with m.Elif(is_walking & ~self.pause):
            has_more = links_left[1:].any()
            m.d.sync += [valid.eq(1), first.eq(0), last.eq(~has_more), is_walking.eq(has_more)]
            m.d.sync += links_left.eq(links_left - 1)
        p = Pipeline(
            valid, first=first, last=last, place=place, neuron=owner.neuron, change=owner.change
        )
        return p, is_walking | is_in_hand
