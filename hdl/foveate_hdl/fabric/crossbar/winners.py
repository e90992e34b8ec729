"""The choice of a crossbar's focus: the neurons with the greatest bids, or the next in turn."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.streams import steady_stream


class WinnerPicker(Unit):
    """On `start`, names so many `winners` as the focus has `size`, and is busy until then.

    If attention `ranks`, each is the queue's `head`, and the next waits until the queue has
    withdrawn it. Otherwise they come in turn up to the `last_neuron`, from 0 after a `restart`.
    """

    clocks_a_winner = 3
    """Name it, withdraw it, and look at the queue."""

    def __init__(self, *, cells: int, label_bits: int) -> None:
        super().__init__(
            winners=Out(steady_stream(neuron=label_bits)),
            size=In(range(cells + 1)),
            head=In(label_bits),
            last_neuron=In(label_bits),
            **{name: In(1) for name in ("start", "restart", "ranks", "queue_is_busy")},
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        winners, left = self.winners, Signal.like(self.size, name="left")
        m.submodules.turn = turn = Raster(self.last_neuron)
        m.d.comb += [turn.start.eq(self.restart), turn.advance.eq(winners.valid)]
        m.d.sync += winners.valid.eq(0)
        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.start):
                m.d.sync += left.eq(self.size)
                m.next = "name"
            with m.State("name"):
                m.d.sync += winners.payload.neuron.eq(Mux(self.ranks, self.head, turn.x))
                m.d.sync += [winners.valid.eq(1), left.eq(left - 1)]
                m.next = "withdraw"
            with m.State("withdraw"):
                m.next = "wait"
            with m.State("wait"), m.If(~self.queue_is_busy):
                m.next = "idle"
                with m.If(left.any()):
                    m.next = "name"
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))
        return m
