"""A torus's attention: the next block in turn, the best block, or a roll unless a jump pays."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.torus.axis import axis_ports
from foveate_hdl.fabric.torus.blocks import window_total_bits
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.logic import times
from foveate_hdl.lib.raster import Raster
from foveate_model.machines.words import index_bits

MOST_JUMP = 255


class WindowTarget(Unit):
    """The origin (`target_x`, `target_y`) to which the window is to move next.

    Unless attention `ranks`, that is the next block in turn, from the first after a `restart`.
    Otherwise it is the best `block`, or if it `may_roll`, the best `roll`, unless the block bids
    over `jump` times as much. `weigh` finds that out, and is busy for a clock a time.
    """

    def __init__(self, rows: RowFormat) -> None:
        self._sides, (across, down) = rows.build.machine.shape, rows.build.machine.axes
        total = window_total_bits(rows)
        block = {"x": index_bits(across.blocks), "y": index_bits(down.blocks), "total": total}
        roll = {"x": across.neuron_bits, "y": down.neuron_bits, "total": total}
        super().__init__(
            **axis_ports(rows.build.machine),
            block=In(StructLayout(block)),
            roll=In(StructLayout(roll)),
            jump=In(range(MOST_JUMP + 1)),
            target_x=Out(across.neuron_bits),
            target_y=Out(down.neuron_bits),
            **{name: In(1) for name in ("ranks", "may_roll", "restart", "moves", "weigh")},
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.turn = turn = Raster(self.x.last_block, self.y.last_block)
        m.d.comb += [turn.start.eq(self.restart), turn.advance.eq(self.moves)]
        rolls = self.may_roll & ~self._jump_pays(m)
        for name, side in zip("xy", self._sides, strict=True):
            block = Mux(self.ranks, self.block[name], getattr(turn, name))
            m.d.sync += getattr(self, f"target_{name}").eq(
                Mux(rolls, self.roll[name], times(block, side))
            )
        return m

    def _jump_pays(self, m: Module) -> Signal:
        """By repeated subtraction, which spares a multiplier."""
        lead = Signal(signed(len(self.block.total) + 1))
        times_left = Signal.like(self.jump, name="times_left")
        pays = Signal()
        m.d.sync += pays.eq(~lead[-1] & lead.any())
        m.d.comb += self.busy.eq(times_left.any())
        with m.If(self.weigh):
            m.d.sync += [lead.eq(self.block.total), times_left.eq(self.jump)]
        with m.Elif(self.busy):
            m.d.sync += times_left.eq(times_left - 1)
            with m.If(~lead[-1]):
                m.d.sync += lead.eq(lead - self.roll.total)
        return pays
