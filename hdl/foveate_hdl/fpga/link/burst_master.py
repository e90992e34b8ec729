"""The bus master that obeys frames."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import enum
from amaranth.lib.wiring import In, Out

from foveate_hdl.fpga.link.frames import BITS
from foveate_hdl.fpga.link.protocol import COUNT_BITS, FRAME_TAG_BITS
from foveate_hdl.fpga.link.word_master import access_port
from foveate_hdl.host.register_map import WORD_BITS
from foveate_hdl.lib.component import Component

MOST_WAIT_CLOCKS = 1024


class _Field(enum.Enum):
    COMMAND = 0
    ADDRESS = 1
    MASK = 2
    FIRST_WORD = 3
    CHANGES = 4


class BurstMaster(Component):
    """Makes a frame's accesses at consecutive addresses, and replies. It moves a bit a clock.

    A burst ends at its first error: a refusal, no answer in `MOST_WAIT_CLOCKS`, an address beyond
    `address_bits`, or a frame too short for its count. A write with the tag of the one just made
    is a retry whose reply was lost, and is answered without being made again.

    Ports
    -----
    command, reply : In(BITS), Out(BITS)
    bus : Out(access_port)
    busy : Out(1)
        Rises 64 clocks or more before the first access.
    """

    command: Any
    reply: Any
    bus: Any
    busy: Signal

    def __init__(self, *, address_bits: int) -> None:
        streams = {"command": In(BITS), "reply": Out(BITS)}
        super().__init__(streams | {"bus": Out(access_port(address_bits)), "busy": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, command, reply, bus = Module(), self.command, self.reply, self.bus
        word = Signal(WORD_BITS, reset_less=True)
        mask = Signal(WORD_BITS, reset_less=True)
        tag = Signal(FRAME_TAG_BITS)
        words_left = Signal(COUNT_BITS, reset_less=True)
        field = Signal(_Field)
        place = Signal(range(WORD_BITS))
        waited = Signal(range(MOST_WAIT_CLOCKS), reset_less=True)
        failed = Signal()
        is_retry = Signal()
        is_beyond = Signal()
        m.d.comb += bus.write_data.eq(word)
        m.d.sync += waited.eq(Mux(bus.request, waited + 1, 0))

        def shift(bit: Any, *, then: str) -> None:
            m.d.sync += [word.eq(Cat(word[1:], bit)), mask.eq(mask.rotate_right(1))]
            m.d.sync += place.eq(place + 1)
            with m.If(place.all()):
                m.next = then

        with m.FSM() as states:
            with m.State("idle"):
                m.d.sync += [field.eq(_Field.COMMAND), place.eq(0)]
                with m.If(command.valid):
                    m.next = "take"
            with m.State("take"):
                with m.If((field == _Field.CHANGES) & ~mask[0]):
                    shift(word[0], then="decode")
                with m.Elif(command.valid & command.p.last):
                    m.d.sync += [failed.eq(1), place.eq(0)]
                    m.next = "status"
                with m.Elif(command.valid):
                    m.d.comb += command.ready.eq(1)
                    shift(command.p.bit, then="decode")
            with m.State("decode"), m.Switch(field):
                with m.Case(_Field.COMMAND):
                    header = Cat(tag, bus.writes)
                    m.d.sync += is_retry.eq((word[: len(header)] == header) & bus.writes & ~failed)
                    m.d.sync += [Cat(header, words_left).eq(word), failed.eq(0)]
                    m.d.sync += field.eq(_Field.ADDRESS)
                    m.next = "take"
                with m.Case(_Field.ADDRESS):
                    m.d.sync += [bus.address.eq(word), is_beyond.eq(word[len(bus.address) :].any())]
                    m.d.sync += field.eq(_Field.MASK)
                    with m.If(is_retry):
                        m.next = "status"
                    with m.Elif(bus.writes):
                        m.next = "take"
                    with m.Else():
                        m.next = "request"
                with m.Case(_Field.MASK):
                    m.d.sync += [mask.eq(word), field.eq(_Field.FIRST_WORD)]
                    m.next = "take"
                with m.Default():
                    m.d.sync += field.eq(_Field.CHANGES)
                    m.next = "request"
            with m.State("request"):
                m.d.sync += [bus.request.eq(~is_beyond), failed.eq(is_beyond)]
                m.next = "access"
            with m.State("access"):
                with m.If(bus.request):
                    # Sampling on every clock keeps the acknowledgement off a wide enable.
                    with m.If(~bus.writes):
                        m.d.sync += word.eq(bus.read_data)
                    with m.If(bus.acknowledged | bus.refused | waited.all()):
                        m.d.sync += [bus.request.eq(0), failed.eq(~bus.acknowledged)]
                with m.Elif(bus.writes | failed):
                    m.next = "advance"
                with m.Else():
                    m.next = "send"
            with m.State("send"):
                m.d.comb += [reply.valid.eq(1), reply.p.bit.eq(word[0])]
                with m.If(reply.ready):
                    shift(word[0], then="advance")
            with m.State("advance"):
                m.d.sync += Cat(bus.address, is_beyond).eq(bus.address + 1)
                m.d.sync += words_left.eq(words_left - 1)
                with m.If(failed | (words_left == 0)):
                    m.next = "status"
                with m.Elif(bus.writes):
                    m.next = "take"
                with m.Else():
                    m.next = "request"
            with m.State("status"):
                status, index = Cat(tag, failed), place[:3]
                m.d.comb += [reply.valid.eq(1), reply.p.bit.eq(status.bit_select(index, 1))]
                m.d.comb += reply.p.last.eq(index.all())
                with m.If(reply.ready):
                    m.d.sync += place.eq(place + 1)
                    with m.If(reply.p.last):
                        m.next = "skip"
            with m.State("skip"):
                m.d.comb += command.ready.eq(1)
                with m.If(command.valid & command.p.last):
                    m.next = "idle"
        m.d.sync += self.busy.eq(~states.ongoing("idle"))
        return m
