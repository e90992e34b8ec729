"""The search for the best window within half a side of the present one."""

from typing import Any

from amaranth import Cat, Const, Elaboratable, Module, Mux, Signal

from foveate_hdl.fabric.torus.axis import WindowAxis
from foveate_hdl.fabric.torus.rows import MeshRows
from foveate_hdl.fabric.torus.window import WindowLogic
from foveate_hdl.lib.kwta import KWinners
from foveate_hdl.lib.logic import is_below
from foveate_hdl.lib.moving_sum import MovingSum
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.raster import Raster
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits


class RollSearch(Elaboratable):
    """A `search` of each bid within reach, one a clock, which is `busy` until it has the answer.

    That is the origin (`best_x`, `best_y`) with the greatest `best_total`. Of equal ones it is the
    nearest, and then the first, row by row. The search goes backwards through the mesh, so that a
    window's sum is complete just as its origin is read.
    """

    def __init__(self, build: Build, window: WindowLogic, rows: MeshRows) -> None:
        self._sides = width, height = build.machine.shape
        self._lines = [side + 2 * (side // 2) for side in self._sides]
        self._raster = raster = Raster(*(Const(x - 1, index_bits(x)) for x in self._lines))
        self._record = rows.record
        self.search = Signal()
        self.busy = Signal()
        self.best_x = Signal.like(window.x.origin)
        self.best_y = Signal.like(window.y.origin)
        self.best_total = Signal(len(rows.record.bid) + (build.cells - 1).bit_length())

        self._pipeline = p = Pipeline(raster.valid, i=raster.x, j=raster.y, is_last=raster.is_last)
        axes = {"x": (window.x, width, raster.x), "y": (window.y, height, raster.y)}
        p.step(**{name: _line(*how) for name, how in axes.items()})
        (x, in_x), (y, in_y) = _folded(window.x, p.x), _folded(window.y, p.y)
        p.step(x=x, y=y, exists=in_x & in_y)
        rows.neurons.read(p.valid & p.exists, rows.address(Cat(p.x, p.y)))
        fits = (p.x <= window.x.last_origin) & (p.y <= window.y.last_origin)
        p.step(is_origin=p.exists & fits & ~is_below(p.i, width - 1) & ~is_below(p.j, height - 1))
        p.delay(rows.neurons.latency - 1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.raster, m.submodules.pipeline = raster, p = self._raster, self._pipeline
        width, height = self._sides
        m.d.comb += [raster.start.eq(self.search), raster.advance.eq(raster.valid)]

        bid = Signal.like(self._record.bid)
        m.d.sync += bid.eq(Mux(p.valid & p.exists, self._record.bid, 0))
        m.submodules.across = across = MovingSum(bid, length=width, stride=1, enable=self.busy)
        m.submodules.down = down = MovingSum(
            across.total, length=height, stride=self._lines[0], enable=self.busy
        )
        p.step(across=_distance(p.i, width), down=_distance(p.j, height))
        p.step(nearness=~(p.across + p.down))
        p.delay(2 * MovingSum.LATENCY - 1)
        p.step(
            key=Mux(p.is_origin, Cat(p.i, p.j, p.nearness, down.total[: len(self.best_total)]), 0)
        )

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
        m.d.sync += self.busy.eq(p.busy)
        return m


def _present(side: int) -> int:
    """The count of lines at which the search comes to the present origin."""
    return side - 1 + side // 2


def _line(axis: WindowAxis, side: int, count: Any) -> Any:
    return axis.origin + _present(side) - count


def _distance(count: Any, side: int) -> Any:
    return abs(count - _present(side))[: len(count)]


def _folded(axis: WindowAxis, line: Any) -> tuple[Any, Any]:
    """A line beyond the mesh's edge as the one that it wraps round to, and whether it exists."""
    is_before, is_beyond = line < 0, line >= axis.length
    folded = Mux(is_before, line + axis.length, Mux(is_beyond, line - axis.length, line))
    return folded[: len(axis.origin)], axis.wraps | ~(is_before | is_beyond)
