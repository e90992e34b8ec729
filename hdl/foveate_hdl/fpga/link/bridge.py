"""The FPGA's end of the serial line: a Wishbone master that obeys `protocol`."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out, connect

from foveate_hdl.fpga.link.burst_master import BurstMaster
from foveate_hdl.fpga.link.frames import FrameReceiver, FrameSender
from foveate_hdl.fpga.link.protocol import ADDRESS_BITS
from foveate_hdl.fpga.link.uart import Receiver, Transmitter
from foveate_hdl.fpga.link.word_master import WordMaster
from foveate_hdl.host.wishbone import wishbone_pins
from foveate_hdl.lib.component import Component
from foveate_model.support.quantities import require_count


class Bridge(Component):
    """A UART and a bus master for word messages. With `bursts`, a second master obeys frames.

    Both hear every byte. A frame goes first, and cancels a word message that is under way.

    Ports
    -----
    uart_rx, uart_tx : In(1), Out(1)
    wb_cyc, wb_stb, wb_we, wb_adr, wb_dat_w, wb_dat_r, wb_ack, wb_err : classic Wishbone master
    """

    uart_rx: Signal
    uart_tx: Signal
    wb_cyc: Signal
    wb_stb: Signal
    wb_we: Signal
    wb_adr: Signal
    wb_dat_w: Signal
    wb_dat_r: Signal
    wb_ack: Signal
    wb_err: Signal

    def __init__(self, *, address_bits: int, clocks_per_bit: int, bursts: bool) -> None:
        require_count("the number of address bits", address_bits, most=ADDRESS_BITS)
        self._clocks_per_bit, self._bursts = clocks_per_bit, bursts
        master = {name: pin.flip() for name, pin in wishbone_pins(address_bits).items()}
        super().__init__({"uart_rx": In(1), "uart_tx": Out(1)} | master)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.rx = rx = Receiver(clocks_per_bit=self._clocks_per_bit)
        m.submodules.tx = tx = Transmitter(clocks_per_bit=self._clocks_per_bit)
        m.submodules.words = words = WordMaster(address_bits=len(self.wb_adr))
        m.d.comb += [rx.line.eq(self.uart_rx), self.uart_tx.eq(tx.line)]
        m.d.comb += [*_hear(rx, words.received), *_send(words.sent, tx), *self._grant(words.bus)]
        m.d.comb += words.cancel.eq(rx.garbled)
        if not self._bursts:
            return m

        m.submodules.receiver = receiver = FrameReceiver()
        m.submodules.bursts = bursts = BurstMaster(address_bits=len(self.wb_adr))
        m.submodules.sender = sender = FrameSender()
        connect(m, receiver.bits, bursts.command)
        connect(m, bursts.reply, sender.bits)
        m.d.comb += _hear(rx, receiver.received)
        with m.If(sender.sent.valid):
            m.d.comb += _send(sender.sent, tx)
        with m.If(bursts.busy):
            m.d.comb += [*self._grant(bursts.bus), words.cancel.eq(1)]
        return m

    def _grant(self, bus: Any) -> list[Any]:
        return [
            self.wb_cyc.eq(bus.request),
            self.wb_stb.eq(bus.request),
            self.wb_we.eq(bus.writes),
            self.wb_adr.eq(bus.address),
            self.wb_dat_w.eq(bus.write_data),
            bus.acknowledged.eq(self.wb_ack),
            bus.refused.eq(self.wb_err),
            bus.read_data.eq(self.wb_dat_r),
        ]


def _hear(rx: Receiver, received: Any) -> list[Any]:
    return [received.valid.eq(rx.valid), received.payload.eq(rx.data)]


def _send(sent: Any, tx: Transmitter) -> list[Any]:
    return [tx.valid.eq(sent.valid), tx.data.eq(sent.payload), sent.ready.eq(tx.ready)]
