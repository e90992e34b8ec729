"""Read-back: from the array's results to memory, with the scores that they make stale."""

from typing import Any

from amaranth import Elaboratable, Module, Signal

from foveate_hdl.arrays.port import SAMPLE_LATENCY, ArrayPort
from foveate_hdl.fabric.row import RowReader
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.fabric.worklist import Worklist
from foveate_hdl.lib.pipeline import Pipeline


class WriteBack(Elaboratable):
    """A pipeline that stores each cell's u and v and lists its neuron, while `enable` is high.

    Its score is stale if either has changed, and so are its neighbours' if v has.
    """

    def __init__(
        self, rows: RowReader, array: ArrayPort, worklist: Worklist, ticks: Ticks, enable: Any
    ) -> None:
        self._rows, self._array = rows, array
        self._u_moved = Signal(reset_less=True)
        self._v_moved = Signal(reset_less=True)
        self.busy = Signal()

        self._pipeline = p = Pipeline(
            enable & (rows.own | rows.other),
            own=rows.own,
            neuron=rows.neuron,
            listed=rows.record.listed,
        )
        p.delay(SAMPLE_LATENCY)
        self._is_sampled = p.valid & p.own
        p.step(u=array.sample_u, v=array.sample_v)
        self.stored = p.valid & p.own
        spoils = p.valid & (self._v_moved | (p.own & self._u_moved))
        address = rows.address(p.neuron)
        rows.neurons.write(self.stored, address, u=p.u, v=p.v, stamp=ticks.sweeps)
        rows.neurons.write(spoils, address, stale=1)
        worklist.add(self.stored | spoils, p.neuron, p.listed, lag=rows.neurons.latency + p.latency)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.pipeline = self._pipeline
        rows, array = self._rows, self._array
        m.d.comb += array.sample_cell.eq(rows.cell)
        m.d.sync += self.busy.eq(self._pipeline.busy)
        with m.If(self._is_sampled):
            m.d.sync += self._u_moved.eq(array.sample_u != rows.held.u)
            m.d.sync += self._v_moved.eq(array.sample_v != rows.held.v)
        return m
