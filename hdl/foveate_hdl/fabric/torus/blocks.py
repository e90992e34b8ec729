"""Block scores: the total bid of each block, and the kWTA that finds the best."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.torus.axis import axis_ports, overlaps
from foveate_hdl.fabric.torus.priorities import bid_changes
from foveate_hdl.lib.accumulators import Accumulators
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.kwta import KWinners
from foveate_hdl.lib.logic import lowest_bit, quotient, times
from foveate_hdl.lib.pipeline import Pipeline, tree_levels
from foveate_hdl.lib.ram import Ram
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.streams import send
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits

_PLACING_STEPS = 3


def window_total_bits(rows: RowFormat) -> int:
    return rows.bid_bits + tree_levels(rows.build.cells)


class BlockScores(Unit):
    """A table of the blocks' totals, which takes in the `changes` of the bids.

    The last block of a line may overlap the one before, so a neuron is in up to four. Its change
    then takes a clock for each, which the sender must leave free.

    `erase` zeroes the totals, and `search` finds the first block with the greatest, which is
    (`best_x`, `best_y`), with `best_total`. Either takes a clock a block.
    """

    def __init__(self, rows: RowFormat) -> None:
        self._rows, self._build = rows, rows.build
        across, down = rows.build.machine.axes
        super().__init__(
            **axis_ports(rows.build.machine),
            changes=In(bid_changes(rows)),
            erase=In(1),
            search=In(1),
            best_x=Out(index_bits(across.blocks)),
            best_y=Out(index_bits(down.blocks)),
            best_total=Out(window_total_bits(rows)),
        )

    @staticmethod
    def latency(rows: RowFormat) -> int:
        """From a change, or from the pulse to erase, until the first total has it."""
        return _PLACING_STEPS + Accumulators.latency(_blocks(rows.build), rows.spacing)

    @staticmethod
    def search_latency(build: Build) -> int:
        """From the last block's turn until the best is known."""
        return Ram.latency_for(_blocks(build))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.totals = totals = Accumulators(
            depth=_blocks(self._build), shape=len(self.best_total), spacing=self._rows.spacing
        )
        m.submodules.raster = raster = Raster(self.x.last_block, self.y.last_block)
        is_erasing = Signal()
        m.d.comb += [raster.start.eq(self.erase | self.search), raster.advance.eq(raster.valid)]
        with m.If(raster.start):
            m.d.sync += is_erasing.eq(self.erase)

        m.submodules.adding = adding = self._add_up(m, raster, raster.valid & is_erasing)
        adding.send(m, totals.additions)
        m.submodules.reading = reading = self._search(m, raster, raster.valid & ~is_erasing, totals)
        is_working = Signal()
        m.d.sync += is_working.eq(self.changes.valid | adding.busy | reading.busy)
        m.d.comb += self.busy.eq(is_working | totals.busy)
        return m

    def _address(self, x: Any, y: Any) -> Any:
        return times(y, self._build.machine.axes[0].blocks) + x

    def _add_up(self, m: Module, raster: Raster, erases: Any) -> Pipeline:
        change, (width, height) = self.changes.payload, self._build.machine.shape
        x, y = change.neuron[: len(self.x.origin)], change.neuron[len(self.x.origin) :]
        # Its own block, the last of its row of blocks, the last of its column, and the last of all.
        todo = Signal(4)
        block_x, block_y = Signal.like(self.best_x, name="x"), Signal.like(self.best_y, name="y")
        rise = Signal.like(change.rise, name="rise", reset_less=True)
        turn = lowest_bit(todo)
        m.d.sync += todo.eq(todo & ~turn)
        with m.If(self.changes.valid):
            in_x, in_y = overlaps(self.x, x), overlaps(self.y, y)
            m.d.sync += [todo.eq(Cat(1, in_x, in_y, in_x & in_y)), rise.eq(change.rise)]
            m.d.sync += [block_x.eq(quotient(x, width)), block_y.eq(quotient(y, height))]

        p = Pipeline(todo.any() | erases, restarts=erases)
        p.step(
            x=Mux(erases, raster.x, Mux(turn[1] | turn[3], self.x.last_block, block_x)),
            y=Mux(erases, raster.y, Mux(turn[2] | turn[3], self.y.last_block, block_y)),
            amount=Mux(erases, 0, rise),
        )
        p.step(address=self._address(p.x, p.y))
        p.require_latency(_PLACING_STEPS - 1)
        return p

    def _search(self, m: Module, raster: Raster, searches: Any, totals: Accumulators) -> Pipeline:
        p = Pipeline(searches, block=raster.place, is_last=raster.is_last)
        m.d.comb += send(totals.reads, p.valid, address=self._address(raster.x, raster.y))
        p.delay(self.search_latency(self._build))
        m.submodules.kwta = kwta = KWinners(
            k=1, score_bits=len(self.best_total), label_bits=len(p.block)
        )
        m.d.comb += [
            kwta.score_valid.eq(p.valid),
            kwta.score_value.eq(totals.total),
            kwta.score_label.eq(p.block),
            kwta.score_last.eq(p.is_last),
            kwta.winner_ready.eq(self.search),
            Cat(self.best_x, self.best_y).eq(kwta.winner_label),
            self.best_total.eq(kwta.winner_value),
        ]
        return p


def _blocks(build: Build) -> int:
    across, down = build.machine.axes
    return across.blocks * down.blocks
