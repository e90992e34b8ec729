"""The search for the best window within half a side of the present one."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.torus.axis import axis_ports
from foveate_hdl.fabric.torus.blocks import window_total_bits
from foveate_hdl.fabric.torus.priorities import totals_port
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.delay_line import delay_in_ram
from foveate_hdl.lib.kwta import KWinners
from foveate_hdl.lib.logic import is_below
from foveate_hdl.lib.moving_sum import MovingSum
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.raster import Raster
from foveate_model.machines.words import index_bits


class RollSearch(Unit):
    """A `search` for the origin (`best_x`, `best_y`) whose window has the greatest `best_total`.

    Of equal ones it is the nearest, and then the first, row by row. Each window's total is the last
    one's, with a row that enters added and a row that leaves taken off. A row takes so many `reads`
    of the `totals`; with more than one, a second moving sum does the same for columns.

    The search goes up each column of origins that the mesh has room for, from east to west, so
    that a window's sum is complete just as its origin is read. It makes one read a clock.
    """

    def __init__(self, rows: RowFormat, *, reads: int, total_latency: int) -> None:
        self._sides = rows.build.machine.shape
        self._reads, self._total_latency = reads, total_latency
        across, down = rows.build.machine.axes
        super().__init__(
            **axis_ports(rows.build.machine),
            totals=Out(totals_port(rows)),
            search=In(1),
            best_x=Out(across.neuron_bits),
            best_y=Out(down.neuron_bits),
            best_total=Out(window_total_bits(rows)),
        )

    @staticmethod
    def lines(height: int) -> int:
        """Those read for each column: the window's, and half as many above and below."""
        return height + 2 * (height // 2)

    @staticmethod
    def latency(reads: int, total_latency: int) -> int:
        """From the last read's turn until the best is known."""
        return 2 + total_latency + MovingSum.LATENCY * (1 + (reads > 1)) + 1

    def elaborate(self, platform: object) -> Module:
        m = Module()
        (width, height), reads = self._sides, self._reads
        lines = self.lines(height)
        east, last_column = self._columns(m)
        m.submodules.raster = raster = Raster(Const(lines - 1, index_bits(lines)), last_column)
        m.d.comb += [raster.start.eq(self.search), raster.advance.eq(raster.valid)]

        up, west = raster.x, raster.y
        m.submodules.pipeline = p = Pipeline(raster.valid, up=up, west=west, is_last=raster.is_last)
        offset = east + (reads - 1) - west
        p.step(x=self.x.origin + offset, y=self.y.origin + (lines - 1 - height // 2) - up)
        (x, in_x), (y, in_y) = _folded(self.x, p.x), _folded(self.y, p.y)
        p.step(x=x, y=y, exists=in_x & in_y)
        m.d.comb += self.totals.enable.eq(p.valid & p.exists)
        m.d.comb += self.totals.neuron.eq(Cat(p.x, p.y))
        is_whole = ~is_below(p.west, reads - 1) & ~is_below(p.up, height - 1)
        p.step(is_origin=p.exists & is_whole & (p.y <= self.y.last_origin))

        m.submodules.down = total = MovingSum(
            self.totals.total, length=height, stride=1, enable=self.busy
        )
        if reads > 1:
            m.submodules.across = total = MovingSum(
                total.total, length=reads, stride=lines, enable=self.busy
            )
        # The key's own steps are the last four.
        wait = self.latency(reads, self._total_latency) - 4 - p.latency
        delay_in_ram(m, p, wait, "x", "y", "west", "up", "is_origin")
        p.step(across=east + (reads - 1) - p.west, down=(lines - 1 - height // 2) - p.up)
        p.step(across=abs(p.across)[: index_bits(width)], down=abs(p.down)[: index_bits(height)])
        p.step(nearness=~(p.across + p.down))
        rank = Cat(p.west, p.up, p.nearness, total.total[: len(self.best_total)])
        p.step(key=Mux(p.is_origin, rank, 0))
        self._keep_best(m, p)
        m.d.sync += self.busy.eq(p.busy)
        return m

    def _columns(self, m: Module) -> tuple[Signal, Signal]:
        """How far east the window can roll, and the last column of the search."""
        axis, reach = self.x, self._sides[0] // 2
        room = Signal.like(axis.origin, name="room")
        east, west = (Signal(index_bits(reach + 1), name=name) for name in ("east", "west"))
        last_column = Signal(index_bits(2 * reach + self._reads))
        m.d.sync += [
            room.eq(axis.last_origin - axis.origin),
            east.eq(Mux(~axis.wraps & is_below(room, reach), room, reach)),
            west.eq(Mux(~axis.wraps & is_below(axis.origin, reach), axis.origin, reach)),
            last_column.eq(east + west + (self._reads - 1)),
        ]
        return east, last_column

    def _keep_best(self, m: Module, p: Pipeline) -> None:
        label = Cat(p.x, p.y)
        m.submodules.kwta = kwta = KWinners(k=1, score_bits=len(p.key), label_bits=len(label))
        m.d.comb += [
            kwta.score_valid.eq(p.valid),
            kwta.score_value.eq(p.key),
            kwta.score_label.eq(label),
            kwta.score_last.eq(p.is_last),
            kwta.winner_ready.eq(self.search),
            Cat(self.best_x, self.best_y).eq(kwta.winner_label),
            self.best_total.eq(kwta.winner_value[-len(self.best_total) :]),
        ]


def _folded(axis: Any, line: Any) -> tuple[Any, Any]:
    """A line beyond the mesh's edge as the one that it wraps round to, and whether it exists."""
    is_before, is_beyond = line < 0, line >= axis.length
    folded = Mux(is_before, line + axis.length, Mux(is_beyond, line - axis.length, line))
    return folded[: len(axis.origin)], axis.wraps | ~(is_before | is_beyond)
