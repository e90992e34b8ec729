"""The FPGA's framing: bytes to the bits of checked frames, and back."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC  # type: ignore[import-untyped]
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from foveate_hdl.fpga.link.protocol import BUFFER_DIGITS, DIGIT_BITS
from foveate_hdl.fpga.link.word_master import RECEIVED
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.ram import DualPortRam

BITS = stream.Signature(StructLayout({"bit": 1, "last": 1}))
"""The bits of frames, each frame's `last` one marked."""


class FrameReceiver(Component):
    """A queue of frames, which holds each back until its CRC has matched, and drops any other.

    A digit's bits leave in nine clocks. Those of the CRC leave too.

    Ports
    -----
    received, bits : In(RECEIVED), Out(BITS)
    """

    received: Any
    bits: Any

    def __init__(self) -> None:
        super().__init__({"received": In(RECEIVED), "bits": Out(BITS)})

    def elaborate(self, platform: object) -> Module:
        m, byte = Module(), self.received.payload
        m.submodules.queue = queue = DualPortRam(8, BUFFER_DIGITS)
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=DIGIT_BITS).create()
        # The checked frames lie from `head` to `checked`, and the one that is arriving to `tail`.
        head, checked, tail = (
            Signal(range(BUFFER_DIGITS), name=name) for name in ("head", "checked", "tail")
        )
        is_full = Signal()
        has_overflowed = Signal()
        has_ended = Signal()

        m.d.comb += [crc.data.eq(byte), crc.valid.eq(self.received.valid), crc.start.eq(has_ended)]
        m.d.comb += queue.write(tail, byte, self.received.valid)
        m.d.sync += is_full.eq((tail + 1)[: len(tail)] == head)
        m.d.sync += has_ended.eq(self.received.valid & ~byte[DIGIT_BITS])
        with m.If(self.received.valid):
            m.d.sync += [tail.eq(tail + ~is_full), has_overflowed.eq(has_overflowed | is_full)]
        with m.If(has_ended):
            m.d.sync += has_overflowed.eq(0)
            with m.If(crc.match_detected & ~has_overflowed):
                m.d.sync += checked.eq(tail)
            with m.Else():
                m.d.sync += tail.eq(checked)

        digit = Signal(DIGIT_BITS, reset_less=True)
        more_follow = Signal(reset_less=True)
        is_fetched = Signal()
        place = Signal(range(DIGIT_BITS))
        bits, is_last_of_digit = self.bits, place == DIGIT_BITS - 1
        m.d.comb += queue.read(head)
        m.d.comb += [bits.p.bit.eq(digit[0]), bits.p.last.eq(is_last_of_digit & ~more_follow)]
        m.d.sync += is_fetched.eq(~bits.valid & ~is_fetched & (head != checked))
        with m.If(is_fetched):
            m.d.sync += [Cat(digit, more_follow).eq(queue.read_data), head.eq(head + 1)]
            m.d.sync += [bits.valid.eq(1), place.eq(0)]
        with m.Elif(bits.valid & bits.ready):
            m.d.sync += [digit.eq(digit[1:]), place.eq(place + 1), bits.valid.eq(~is_last_of_digit)]
        return m


class FrameSender(Component):
    """Adds a frame's CRC, and cuts it into digits. The last digit is filled up with zeros.

    Ports
    -----
    bits, sent : In(BITS), Out(stream of bytes)
    """

    bits: Any
    sent: Any

    def __init__(self) -> None:
        super().__init__({"bits": In(BITS), "sent": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m, bits, sent = Module(), self.bits, self.sent
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=1).create()
        digit = Signal(DIGIT_BITS, reset_less=True)
        place = Signal(range(DIGIT_BITS))
        crc_place = Signal(range(CRC32_ISO_HDLC.crc_width))
        bit = Signal()
        shifts = Signal()
        ends = Signal()

        with m.If(sent.valid):
            m.d.sync += sent.valid.eq(~sent.ready)
        with m.If(shifts):
            fills = place == DIGIT_BITS - 1
            m.d.sync += [digit.eq(Cat(digit[1:], bit)), place.eq(Mux(fills, 0, place + 1))]
            m.d.sync += sent.valid.eq(fills)
        m.d.comb += sent.payload.eq(Cat(digit, ~ends))

        with m.FSM():
            with m.State("payload"), m.If(~sent.valid):
                m.d.comb += [bits.ready.eq(1), shifts.eq(bits.valid), bit.eq(bits.p.bit)]
                m.d.comb += [crc.valid.eq(bits.valid), crc.data.eq(bit)]
                with m.If(bits.valid & bits.p.last):
                    m.next = "crc"
            with m.State("crc"), m.If(~sent.valid):
                # Fed its own lowest bit, the register only shifts.
                m.d.comb += [shifts.eq(1), bit.eq(crc.crc[0]), crc.valid.eq(1), crc.data.eq(~bit)]
                m.d.sync += crc_place.eq(crc_place + 1)
                with m.If(crc_place.all()):
                    m.next = "end"
            with m.State("end"):
                m.d.comb += [shifts.eq(~sent.valid), ends.eq(1), crc.start.eq(1)]
                with m.If(sent.valid & sent.ready):
                    m.next = "payload"
        return m
