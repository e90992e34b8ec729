"""A small Wishbone slave with a machine's kinds of port, for trying the bridge and the flow."""

from amaranth import Module, Mux, Signal
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Component, In, Out

REFUSED, SILENT, PRODUCT, WRITES = 1, 2, 3, 4


class Scratchpad(Component):
    """Words of memory, but word `REFUSED` is a bus error and word `SILENT` never answers.

    `busy` and `done` are the last word's low bits. With `multipliers`, word `PRODUCT` reads as
    that word's low byte, raised to one more than their number, modulo 2**16. If it
    `counts_writes`, word `WRITES` reads as their number. With `divider_bits`, word `PRODUCT`
    reads as a quotient, which is slow.
    """

    def __init__(
        self, *, words=256, multipliers=0, array_pins=0, counts_writes=False, divider_bits=0
    ):
        self._divider_bits = divider_bits
        self._words, self._multipliers, self._counts_writes = words, multipliers, counts_writes
        array = {"array_level": Out(array_pins), "array_ready": In(1)} if array_pins else {}
        super().__init__(
            {
                "wb_cyc": In(1),
                "wb_stb": In(1),
                "wb_we": In(1),
                "wb_adr": In(range(words)),
                "wb_dat_w": In(32),
                "wb_dat_r": Out(32),
                "wb_ack": Out(1),
                "wb_err": Out(1),
                "busy": Out(1),
                "done": Out(1),
                "phase_relax": Out(1),
                **array,
            }
        )

    def elaborate(self, platform):
        m = Module()
        m.submodules.memory = memory = Memory(shape=32, depth=self._words, init=[])
        reader, writer = memory.read_port(), memory.write_port()
        last = Signal(32)
        asked = self.wb_cyc & self.wb_stb & ~self.wb_ack & ~self.wb_err
        m.d.comb += [
            reader.addr.eq(self.wb_adr),
            writer.addr.eq(self.wb_adr),
            writer.data.eq(self.wb_dat_w),
            writer.en.eq(asked & self.wb_we),
            self.wb_dat_r.eq(reader.data),
            self.busy.eq(last[0]),
            self.done.eq(last[1]),
            self.phase_relax.eq(last[2]),
        ]
        m.d.sync += [
            self.wb_ack.eq(asked & (self.wb_adr != REFUSED) & (self.wb_adr != SILENT)),
            self.wb_err.eq(asked & (self.wb_adr == REFUSED)),
        ]
        with m.If(writer.en):
            m.d.sync += last.eq(self.wb_dat_w)

        if self._counts_writes:
            writes = Signal(16)
            m.d.sync += writes.eq(writes + writer.en)
            with m.If(self.wb_adr == WRITES):
                m.d.comb += self.wb_dat_r.eq(writes)
        if bits := self._divider_bits:
            quotient, remainder = Signal(bits), 0
            for place in reversed(range(bits)):
                trial = 2 * remainder + last[place]
                fits = trial >= last[-bits:]
                remainder = Signal(bits, name=f"remainder_{place}")
                m.d.comb += remainder.eq(trial - Mux(fits, last[-bits:], 0))
                m.d.sync += quotient[place].eq(fits)
            with m.If(self.wb_adr == PRODUCT):
                m.d.comb += self.wb_dat_r.eq(quotient)
        power = last[:8]
        for stage in range(self._multipliers):
            power, lower = Signal(16, name=f"power_{stage}"), power
            m.d.sync += power.eq(lower * last[:8])
            with m.If(self.wb_adr == PRODUCT):
                m.d.comb += self.wb_dat_r.eq(power)
        if "array_level" in self.signature.members:
            with m.If(self.array_ready):
                m.d.sync += self.array_level.eq(self.array_level << 1 | last[3])
        return m
