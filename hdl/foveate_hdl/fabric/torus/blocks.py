"""Block scores: the total bid of each block, and the kWTA that finds the best."""

from itertools import product
from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal

from foveate_hdl.fabric.row import ROW_CLOCKS
from foveate_hdl.fabric.scorer import PriorityUpdates
from foveate_hdl.fabric.torus.window import WindowLogic
from foveate_hdl.lib.kwta import KWinners
from foveate_hdl.lib.logic import one_hot_mux, quotient
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import MemoryTable, Ram
from foveate_hdl.lib.raster import Raster
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits


class BlockScores(Elaboratable):
    """A table of the blocks' totals, which is `adding` while it takes in new `bids`.

    `erase` zeroes them, and `search` finds the first block with the greatest total, which is
    (`best_x`, `best_y`), with `best_total`. Either is `busy` for about a clock a block.
    """

    def __init__(self, build: Build, window: WindowLogic, bids: PriorityUpdates) -> None:
        self._build, self._window, self._bids = build, window, bids
        bits = len(bids.value) + index_bits(build.cells)
        across, down = (axis.blocks for axis in build.machine.axes)
        # Banks would lengthen a read, so that one addition could miss the result of the last.
        self._totals = Ram(
            MemoryTable("block", across * down, {"total": {"total": bits}}), banked=False
        )
        self.erase = Signal()
        self.search = Signal()
        self.busy = Signal()
        self.adding = Signal()
        self.best_x = Signal.like(window.x.last_block)
        self.best_y = Signal.like(window.y.last_block)
        self.best_total = Signal(bits)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._add_up(m)
        self._scan(m)
        m.submodules.totals = self._totals
        return m

    def _address(self, x: Any, y: Any) -> Any:
        return y * self._build.machine.axes[0].blocks + x

    def _add_up(self, m: Module) -> None:
        """The last block of a line may overlap the one before, so a neuron is in up to four."""
        bids, totals, x, y = self._bids, self._totals, self._window.x, self._window.y
        neuron_x, neuron_y = bids.neuron[: len(x.origin)], bids.neuron[len(x.origin) :]
        width, height = self._build.machine.shape
        m.submodules.placing = p = Pipeline(bids.valid, spacing=ROW_CLOCKS)
        p.step(
            change=bids.value - bids.replaced,
            x=quotient(neuron_x, width),
            y=quotient(neuron_y, height),
            in_last_x=neuron_x >= x.last_block_origin,
            in_last_y=neuron_y >= y.last_block_origin,
        )
        columns = [(p.x != x.last_block, p.x), (p.in_last_x, x.last_block)]
        rows = [(p.y != y.last_block, p.y), (p.in_last_y, y.last_block)]
        # Each of the four has a clock of its own, so no block comes twice within a row's clocks.
        turns = []
        for (in_column, column), (in_row, row) in product(columns, rows):
            turns.append((p.valid & in_column & in_row, column, row))
            p.step()

        m.submodules.additions = q = Pipeline(Cat(when for when, _, _ in turns).any())
        q.step(
            x=one_hot_mux((when, column) for when, column, _ in turns),
            y=one_hot_mux((when, row) for when, _, row in turns),
        )
        q.step(address=self._address(q.x, q.y)[: totals.table.address_bits])
        totals.read(q.valid, q.address)
        q.delay(totals.latency)
        p.delay(q.latency - len(turns))
        totals.write(q.valid, q.address, total=totals.record.total + p.change)
        m.d.comb += self.adding.eq(p.busy | q.busy)

    def _scan(self, m: Module) -> None:
        totals = self._totals
        is_erasing = Signal()
        m.submodules.raster = raster = Raster(self._window.x.last_block, self._window.y.last_block)
        m.d.comb += [raster.start.eq(self.erase | self.search), raster.advance.eq(raster.valid)]
        with m.If(raster.start):
            m.d.sync += is_erasing.eq(self.erase)
        address = self._address(raster.x, raster.y)
        totals.write(raster.valid & is_erasing, address, total=0)

        m.submodules.reading = p = Pipeline(
            raster.valid & ~is_erasing, block=raster.place, is_last=raster.is_last
        )
        totals.read(p.valid, address)
        p.delay(totals.latency)
        m.submodules.kwta = kwta = KWinners(
            k=1, score_bits=len(self.best_total), label_bits=len(p.block)
        )
        m.d.comb += [
            kwta.score_valid.eq(p.valid),
            kwta.score_value.eq(totals.record.total),
            kwta.score_label.eq(p.block),
            kwta.score_last.eq(p.is_last),
            kwta.winner_ready.eq(self.search),
            Cat(self.best_x, self.best_y).eq(kwta.winner_label),
            self.best_total.eq(kwta.winner_value),
        ]
        m.d.sync += self.busy.eq(raster.valid | p.busy)
