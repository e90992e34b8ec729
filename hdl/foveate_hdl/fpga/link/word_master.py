"""The bus master that obeys word messages."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import enum, stream
from amaranth.lib.wiring import In, Out, Signature

from foveate_hdl.fpga.link.protocol import ADDRESS_DIGITS, DIGIT_BITS, TAG_BITS, WORD_DIGITS
from foveate_hdl.host.register_map import WORD_BITS
from foveate_hdl.lib.component import Component

RECEIVED = stream.Signature(8, always_ready=True)
"""The bytes from a serial line, which cannot wait."""


def access_port(address_bits: int) -> Signature:
    """A master's side of a bus. It holds a `request` until it is `acknowledged` or `refused`."""
    request = {"request": 1, "writes": 1, "address": address_bits, "write_data": WORD_BITS}
    answer = {"acknowledged": 1, "refused": 1, "read_data": WORD_BITS}
    return Signature(
        {name: Out(bits) for name, bits in request.items()}
        | {name: In(bits) for name, bits in answer.items()}
    )


class _State(enum.Enum):
    IDLE = 0
    TAKE_ADDRESS = 1
    TAKE_WORD = 2
    BEGIN_ACCESS = 3
    ACCESS = 4
    SEND_HEADER = 5
    SEND_WORD = 6


class WordMaster(Component):
    """Makes one access for each command, and replies when it ends.

    A header abandons whatever was under way, even an access that the slave never answers, so a
    command that is broken off has no effect. An address that needs more than `address_bits` gets
    an error without reaching the bus, where it would alias.

    Ports
    -----
    received, sent : In(RECEIVED), Out(stream of bytes)
    bus : Out(access_port)
    cancel : In(1)
        Abandons the command.
    """

    received: Any
    sent: Any
    bus: Any
    cancel: Signal

    def __init__(self, *, address_bits: int) -> None:
        streams = {"received": In(RECEIVED), "sent": Out(stream.Signature(8))}
        super().__init__(streams | {"bus": Out(access_port(address_bits)), "cancel": In(1)})

    def elaborate(self, platform: object) -> Module:
        m, received, sent, bus = Module(), self.received, self.sent, self.bus
        step = Signal(_State)
        tag = Signal(TAG_BITS)
        failed = Signal()
        word = Signal(WORD_DIGITS * DIGIT_BITS, reset_less=True)
        digits_left = Signal(range(WORD_DIGITS))
        digit, is_header = received.payload[:DIGIT_BITS], received.payload[DIGIT_BITS]
        m.d.comb += bus.write_data.eq(word)

        def count_digit(*, then: object) -> None:
            m.d.sync += digits_left.eq(digits_left - 1)
            with m.If(digits_left == 0):
                m.d.sync += [step.eq(then), digits_left.eq(WORD_DIGITS - 1)]

        with m.Switch(step):
            with m.Case(_State.TAKE_ADDRESS), m.If(received.valid):
                address = Cat(digit, bus.address)
                m.d.sync += bus.address.eq(address)
                m.d.sync += failed.eq(failed | address[len(bus.address) :].any())
                count_digit(then=Mux(bus.writes, _State.TAKE_WORD, _State.BEGIN_ACCESS))
            with m.Case(_State.TAKE_WORD), m.If(received.valid):
                m.d.sync += word.eq(Cat(digit, word))
                count_digit(then=_State.BEGIN_ACCESS)
            with m.Case(_State.BEGIN_ACCESS):
                m.d.sync += bus.request.eq(~failed)
                m.d.sync += step.eq(Mux(failed, _State.SEND_HEADER, _State.ACCESS))
            with m.Case(_State.ACCESS):
                # Sampling on every clock keeps the acknowledgement off a wide enable.
                with m.If(~bus.writes):
                    m.d.sync += word.eq(bus.read_data)
                with m.If(bus.acknowledged | bus.refused):
                    m.d.sync += [bus.request.eq(0), failed.eq(bus.refused)]
                    m.d.sync += step.eq(_State.SEND_HEADER)
            with m.Case(_State.SEND_HEADER):
                m.d.comb += [sent.valid.eq(1), sent.payload.eq(Cat(tag, failed, 1))]
                with m.If(sent.ready):
                    m.d.sync += step.eq(Mux(bus.writes | failed, _State.IDLE, _State.SEND_WORD))
            with m.Case(_State.SEND_WORD):
                m.d.comb += [sent.valid.eq(1), sent.payload.eq(word[-DIGIT_BITS:])]
                with m.If(sent.ready):
                    m.d.sync += word.eq(Cat(digit, word))
                    count_digit(then=_State.IDLE)

        with m.If(received.valid & is_header):
            m.d.sync += [step.eq(_State.TAKE_ADDRESS), bus.request.eq(0)]
            m.d.sync += [bus.address.eq(0), failed.eq(0)]
            m.d.sync += [Cat(tag, bus.writes).eq(digit), digits_left.eq(ADDRESS_DIGITS - 1)]
        with m.If(self.cancel):
            m.d.sync += [step.eq(_State.IDLE), bus.request.eq(0)]
        return m
