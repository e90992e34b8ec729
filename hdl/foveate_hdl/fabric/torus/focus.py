"""A torus's attention: the next block in turn, the best block, or a roll unless a jump pays."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed

from foveate_hdl.fabric.focus import Focus
from foveate_hdl.fabric.scorer import PriorityUpdates
from foveate_hdl.fabric.torus.blocks import BlockScores
from foveate_hdl.fabric.torus.lines import LinePhase
from foveate_hdl.fabric.torus.roll import RollSearch
from foveate_hdl.fabric.torus.rows import MeshRows
from foveate_hdl.fabric.torus.window import WindowLogic
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.steps import Step


class TorusFocus(Focus):
    """The focus of a torus, which is a window on its mesh."""

    rows: MeshRows

    def _make_parts(self) -> None:
        build = self._build
        self.window = window = WindowLogic(build.machine)
        self.rows = MeshRows(build, self._tables["neuron"], window)
        self.bids = PriorityUpdates(build, len(self.rows.neuron))
        self._most_stale = build.cells + 2 * sum(build.machine.shape)  # a window and its border
        self._blocks = BlockScores(build, window, self.bids)
        self._roll = RollSearch(build, window, self.rows)

        self._may_roll = Signal()
        self._is_weighing = Signal()
        self._search, self._weigh, self._move = (
            Signal(name=x) for x in ("search", "weigh", "move")
        )
        self.prepare = [Step(self._blocks.erase, self._blocks.busy, self._ticks.rebids_all)]
        self.choose = [
            Step(self._search, self._blocks.busy | self._roll.busy, ~self._is_cyclic),
            Step(self._weigh, self._is_weighing, self._may_roll),
        ]
        self.move = [Step(self._move, window.x.busy)]

    def new_line_phase(self) -> LinePhase | None:
        if not self._build.line_phase:
            return None
        return LinePhase(self._build, self._settings, self._tables["share"], self, self._ticks)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        window, blocks = self.window, self._blocks
        m.submodules.window, m.submodules.rows = window, self.rows
        m.submodules.blocks, m.submodules.roll = blocks, self._roll
        self._connect_window(m)
        lists_all = self.list_all | self.list_pixels
        self._list_everyone(m, lists_all, window.x.last_neuron, window.y.last_neuron)
        self._aim(m)
        m.d.sync += [
            self.busy.eq(blocks.adding),
            self.is_spent.eq(~blocks.best_total.any()),
            self.size.eq(_product(window.x.span, window.y.span)),
        ]
        return m

    def _connect_window(self, m: Module) -> None:
        window, settings, array, cells = self.window, self._settings, self._array, self._cells
        x, y = window.x, window.y
        switches = (x.enables, y.enables, x.joins, y.joins)
        m.d.comb += [
            *(pin.eq(mask) for pin, mask in zip(array.switches.values(), switches, strict=True)),
            *(axis.move.eq(self._move) for axis in (x, y)),
            *(axis.forget.eq(self._ticks.starts) for axis in (x, y)),
            x.length.eq(settings.width),
            y.length.eq(settings.height),
            Cat(x.periodic, y.periodic).eq(settings.periodic),
            *(odd.eq(axis.odd) for odd, axis in zip(array.parities, (x, y), strict=True)),
            window.list_all.eq(
                self.list_focus | self.list_window | (self.list_swaps & self._build.line_phase)
            ),
            window.list_touched.eq(self.list_swaps),
            window.ready.eq(self.rows.ready),
            cells.valid.eq(window.valid),
            cells.busy.eq(window.busy),
            cells.neuron.eq(Cat(window.neuron_x, window.neuron_y)),
            cells.place.eq(Cat(window.column, window.row)),
        ]

    def _aim(self, m: Module) -> None:
        window, blocks, roll = self.window, self._blocks, self._roll
        m.submodules.turn = turn = Raster(window.x.last_block, window.y.last_block)
        m.d.comb += [
            turn.start.eq(self._ticks.starts),
            turn.advance.eq(self._move),
            blocks.search.eq(self._search),
            roll.search.eq(self._search & self._may_roll),
        ]
        with m.If(self._ticks.starts):
            m.d.sync += self._may_roll.eq(0)
        with m.Elif(self._move):
            rolling = self._build.machine.fabric_attentions.index("rolling")
            m.d.sync += self._may_roll.eq(self._settings.attention == rolling)

        rolls = self._may_roll & ~self._jump_pays(m)
        for axis, side, in_turn, best, rolled in zip(
            (window.x, window.y),
            self._build.machine.shape,
            (turn.x, turn.y),
            (blocks.best_x, blocks.best_y),
            (roll.best_x, roll.best_y),
            strict=True,
        ):
            m.d.sync += axis.target.eq(
                Mux(rolls, rolled, Mux(self._is_cyclic, in_turn, best) * side)
            )

    def _jump_pays(self, m: Module) -> Signal:
        """Whether the best block bids over `jump` times the best roll, by repeated subtraction."""
        block, roll = self._blocks.best_total, self._roll.best_total
        lead = Signal(signed(len(block) + 1))
        times_left = Signal.like(self._settings.jump, init=0)
        pays = Signal()
        m.d.sync += pays.eq(~lead[-1] & lead.any())
        m.d.comb += self._is_weighing.eq(times_left.any())
        with m.If(self._weigh):
            m.d.sync += [lead.eq(block), times_left.eq(self._settings.jump)]
        with m.Elif(self._is_weighing):
            m.d.sync += times_left.eq(times_left - 1)
            with m.If(~lead[-1]):
                m.d.sync += lead.eq(lead - roll)
        return pays


def _product(left: Any, right: Any) -> Any:
    """By shifts and adds, since these few bits do not deserve a multiplier block."""
    return sum(Mux(bit, left.shift_left(place), 0) for place, bit in enumerate(right))
