"""A serial line with eight data bits, no parity and one stop bit."""

from amaranth import Cat, Module, Signal
from amaranth.lib.cdc import FFSynchronizer  # type: ignore[import-untyped]
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_model.support.quantities import require_count

FRAME_BITS = 10
LEAST_CLOCKS_PER_BIT = 8


class Receiver(Component):
    """A UART receiver that samples each bit once, in its middle.

    Ports
    -----
    line : In(1)
        Need not be synchronous to the clock.
    valid, data : Out(1), Out(8)
        A byte, for one clock.
    garbled : Out(1)
        High for one clock, in place of `valid`, when a byte has no stop bit.
    """

    line: Signal
    valid: Signal
    data: Signal
    garbled: Signal

    def __init__(self, *, clocks_per_bit: int) -> None:
        require_count("the number of clocks in a bit", clocks_per_bit, least=LEAST_CLOCKS_PER_BIT)
        self._clocks_per_bit = clocks_per_bit
        super().__init__({"line": In(1), "valid": Out(1), "data": Out(8), "garbled": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level = Signal(init=1)
        previous = Signal(init=1)
        clocks_left = Signal(range(self._clocks_per_bit))
        bits_left = Signal(range(FRAME_BITS + 1))
        m.submodules.synchroniser = FFSynchronizer(self.line, level, init=1)

        m.d.sync += [previous.eq(level), self.valid.eq(0), self.garbled.eq(0)]
        with m.If(bits_left == 0):
            m.d.sync += clocks_left.eq(self._clocks_per_bit // 2 - 1)
            with m.If(previous & ~level):
                m.d.sync += bits_left.eq(FRAME_BITS)
        with m.Elif(clocks_left.any()):
            m.d.sync += clocks_left.eq(clocks_left - 1)
        with m.Else():
            m.d.sync += [clocks_left.eq(self._clocks_per_bit - 1), bits_left.eq(bits_left - 1)]
            with m.If((bits_left == FRAME_BITS) & level):
                m.d.sync += bits_left.eq(0)  # a glitch, too short for a start bit
            with m.Elif(bits_left == 1):
                m.d.sync += [self.valid.eq(level), self.garbled.eq(~level)]
            with m.Else():
                m.d.sync += self.data.eq(Cat(self.data[1:], level))
        return m


class Transmitter(Component):
    """A UART transmitter that sends a byte in `10 * clocks_per_bit + 1` clocks.

    Ports
    -----
    valid, ready, data : stream in
    line : Out(1)
        Comes straight from a flip-flop.
    """

    valid: Signal
    ready: Signal
    data: Signal
    line: Signal

    def __init__(self, *, clocks_per_bit: int) -> None:
        require_count("the number of clocks in a bit", clocks_per_bit, least=LEAST_CLOCKS_PER_BIT)
        self._clocks_per_bit = clocks_per_bit
        super().__init__({"valid": In(1), "ready": Out(1), "data": In(8), "line": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        unsent = Signal(8)
        clocks_left = Signal(range(self._clocks_per_bit))
        bits_left = Signal(range(FRAME_BITS + 1))

        m.d.comb += self.ready.eq(bits_left == 0)
        with m.If(self.ready):
            m.d.sync += [clocks_left.eq(self._clocks_per_bit - 1), unsent.eq(self.data)]
            with m.If(self.valid):
                m.d.sync += [self.line.eq(0), bits_left.eq(FRAME_BITS)]
        with m.Elif(clocks_left.any()):
            m.d.sync += clocks_left.eq(clocks_left - 1)
        with m.Else():
            m.d.sync += [clocks_left.eq(self._clocks_per_bit - 1), bits_left.eq(bits_left - 1)]
            m.d.sync += Cat(self.line, unsent).eq(Cat(unsent, 1))
        return m
