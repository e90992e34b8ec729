"""Read-back: from the array's samples to what has changed in each neuron."""

from amaranth import Cat, Module, Mux
from amaranth.lib.data import StructLayout, View
from amaranth.lib.wiring import In, Out

from foveate_hdl.arrays.port import sample_stream
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam


class WriteBack(Unit):
    """A pipeline that turns `samples` into `results`, one a clock, with no read of the memory.

    It keeps each cell's neuron with its stored u and v, which it learns from a swap's `beats`.
    """

    latency = 2

    def __init__(self, rows: RowFormat) -> None:
        self._rows = rows
        super().__init__(
            beats=In(rows.beats), samples=In(sample_stream(rows.build)), results=Out(rows.results)
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        row, sample = self.beats.payload.row, self.samples.payload
        resident = StructLayout(
            {"neuron": len(row.neuron), "u": sample.u.shape(), "v": sample.v.shape()}
        )
        m.submodules.residents = residents = DualPortRam(resident.size, self._rows.build.cells)
        m.submodules.pipeline = p = Pipeline.on(self.samples)
        m.d.comb += residents.read(p.cell, p.valid)
        p.step()
        p.take(old=View(resident, residents.read_data))

        is_newcomer = self.beats.valid & self.beats.payload.first & row.is_new
        word = Mux(
            p.valid, Cat(p.old.neuron, p.u, p.v), Cat(row.neuron, row.record.u, row.record.v)
        )
        m.d.comb += residents.write(Mux(p.valid, p.cell, row.cell), word, p.valid | is_newcomer)
        p.step(
            neuron=p.old.neuron,
            change=p.v - p.old.v,
            has_moved=p.v != p.old.v,
            is_stale=(p.u != p.old.u) | (p.v != p.old.v),
        )
        p.require_latency(self.latency)
        p.send(m, self.results)
        m.d.sync += self.busy.eq(p.busy)
        return m
