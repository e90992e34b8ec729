"""The FPGA's end of the serial line: a Wishbone master that obeys `protocol`."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import enum
from amaranth.lib.wiring import In, Out

from foveate_hdl.fpga.protocol import (
    ADDRESS_BITS,
    ADDRESS_DIGITS,
    DIGIT_BITS,
    TAG_BITS,
    WORD_DIGITS,
)
from foveate_hdl.fpga.uart import Receiver, Transmitter
from foveate_hdl.host.wishbone import wishbone_pins
from foveate_hdl.lib.component import Component
from foveate_model.support.quantities import require_count


class _State(enum.Enum):
    IDLE = 0
    TAKE_ADDRESS = 1
    TAKE_WORD = 2
    BEGIN_ACCESS = 3
    ACCESS = 4
    SEND_HEADER = 5
    SEND_WORD = 6


class Bridge(Component):
    """A Wishbone master that makes one access for each command, and replies when it ends.

    A header abandons whatever was under way, even an access that the slave never answers. A
    command that is broken off or garbled has no effect. An address that needs more than
    `address_bits` gets an error without reaching the bus, where it would alias.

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

    def __init__(self, *, address_bits: int, clocks_per_bit: int) -> None:
        require_count("the number of address bits", address_bits, most=ADDRESS_BITS)
        self._clocks_per_bit = clocks_per_bit
        master = {name: pin.flip() for name, pin in wishbone_pins(address_bits).items()}
        super().__init__({"uart_rx": In(1), "uart_tx": Out(1)} | master)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.rx = rx = Receiver(clocks_per_bit=self._clocks_per_bit)
        m.submodules.tx = tx = Transmitter(clocks_per_bit=self._clocks_per_bit)
        step = Signal(_State)
        tag, failed = Signal(TAG_BITS), Signal()
        word = Signal(WORD_DIGITS * DIGIT_BITS, reset_less=True)
        digits_left = Signal(range(WORD_DIGITS))
        digit, is_header = rx.data[:DIGIT_BITS], rx.data[DIGIT_BITS]

        m.d.comb += [
            rx.line.eq(self.uart_rx),
            self.uart_tx.eq(tx.line),
            self.wb_stb.eq(self.wb_cyc),
            self.wb_dat_w.eq(word),
        ]

        def count_digit(*, then: object) -> None:
            m.d.sync += digits_left.eq(digits_left - 1)
            with m.If(digits_left == 0):
                m.d.sync += [step.eq(then), digits_left.eq(WORD_DIGITS - 1)]

        with m.Switch(step):
            with m.Case(_State.TAKE_ADDRESS), m.If(rx.valid):
                address = Cat(digit, self.wb_adr)
                m.d.sync += self.wb_adr.eq(address)
                m.d.sync += failed.eq(failed | address[len(self.wb_adr) :].any())
                count_digit(then=Mux(self.wb_we, _State.TAKE_WORD, _State.BEGIN_ACCESS))
            with m.Case(_State.TAKE_WORD), m.If(rx.valid):
                m.d.sync += word.eq(Cat(digit, word))
                count_digit(then=_State.BEGIN_ACCESS)
            with m.Case(_State.BEGIN_ACCESS):
                m.d.sync += self.wb_cyc.eq(~failed)
                m.d.sync += step.eq(Mux(failed, _State.SEND_HEADER, _State.ACCESS))
            with m.Case(_State.ACCESS):
                # Sampling on every clock keeps the acknowledgement off a wide enable.
                with m.If(~self.wb_we):
                    m.d.sync += word.eq(self.wb_dat_r)
                with m.If(self.wb_ack | self.wb_err):
                    m.d.sync += [self.wb_cyc.eq(0), failed.eq(self.wb_err)]
                    m.d.sync += step.eq(_State.SEND_HEADER)
            with m.Case(_State.SEND_HEADER):
                m.d.comb += [tx.valid.eq(1), tx.data.eq(Cat(tag, failed, 1))]
                with m.If(tx.ready):
                    m.d.sync += step.eq(Mux(self.wb_we | failed, _State.IDLE, _State.SEND_WORD))
            with m.Case(_State.SEND_WORD):
                m.d.comb += [tx.valid.eq(1), tx.data.eq(word[-DIGIT_BITS:])]
                with m.If(tx.ready):
                    m.d.sync += word.eq(Cat(digit, word))
                    count_digit(then=_State.IDLE)

        with m.If(rx.garbled):
            m.d.sync += [step.eq(_State.IDLE), self.wb_cyc.eq(0)]
        with m.If(rx.valid & is_header):
            m.d.sync += [step.eq(_State.TAKE_ADDRESS), self.wb_cyc.eq(0)]
            m.d.sync += [self.wb_adr.eq(0), failed.eq(0)]
            m.d.sync += [Cat(tag, self.wb_we).eq(digit), digits_left.eq(ADDRESS_DIGITS - 1)]
        return m
