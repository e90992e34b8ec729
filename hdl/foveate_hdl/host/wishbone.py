"""The host's port: registers and memory on a classic Wishbone bus."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Elaboratable, Module, Signal
from amaranth.lib.wiring import In, Member, Out

from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.tables import SECOND_FIELD_SHIFT
from foveate_hdl.host.register_map import WORD_BITS, AddressMap, AddressRange
from foveate_hdl.lib.logic import is_below, one_hot_mux
from foveate_hdl.lib.ram import TablePort


def wishbone_pins(address_bits: int) -> dict[str, Member]:
    return {
        "wb_cyc": In(1),
        "wb_stb": In(1),
        "wb_we": In(1),
        "wb_adr": In(address_bits),
        "wb_dat_w": In(WORD_BITS),
        "wb_dat_r": Out(WORD_BITS),
        "wb_ack": Out(1),
        "wb_err": Out(1),
    }


class HostPort(Elaboratable):
    """A Wishbone slave that answers each cycle with `wb_ack`, or `wb_err` if it does nothing.

    It refuses an address with nothing there, a value outside a register's span, and while the
    fabric is `busy`, all but reading a register and writing `control`. `readings` are the values
    of the registers that cannot be written, and `seeds` marks a write to a cell's generator.

    A master aborts by dropping `wb_cyc` or `wb_stb`, and then gets no answer. The port works on its
    own copy of the request, so an aborted write is made whole or not at all. It moves only on the
    clocks of `advance`, but must itself be clocked on all.
    """

    def __init__(
        self,
        layout: AddressMap,
        pins: Any,
        *,
        settings: HostRegisters,
        readings: Mapping[str, Any],
        tables: Mapping[str, TablePort],
        busy: Any,
        advance: Any,
    ) -> None:
        self._layout, self._pins, self._settings = layout, pins, settings
        self._readings, self._tables, self._busy, self._advance = readings, tables, busy, advance
        self.index = Signal(layout.index_bits)
        self.data = Signal(WORD_BITS)
        self._writes = Signal()
        self._reads = Signal()
        self._named = {x: Signal(name=f"at_{x}") for x in layout.registers | layout.windows}
        self.seeds = self.writes("cell_seed")
        for window in layout.windows.values():
            self._connect(window)

    def writes(self, window: str) -> Any:
        """High for one clock, to put `data` in entry `index` of a window. Both last a few more."""
        return self._writes & self._named.get(window, 0)

    def _connect(self, window: AddressRange) -> None:
        if port := self._tables.get(window.table):
            named, fields = self._named[window.name], port.table.columns[window.column]
            halves = (self.data, self.data[SECOND_FIELD_SHIFT:])
            index = self.index[: port.table.address_bits]
            port.read(self._reads & named, index)
            port.write(self._writes & named, index, **dict(zip(fields, halves, strict=False)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pins = self._pins
        is_asked = pins.wb_cyc & pins.wb_stb
        is_awaited = Signal()
        acknowledges = Signal()
        refuses = Signal()
        may_answer = is_asked & is_awaited & self._advance
        m.d.comb += [
            pins.wb_ack.eq(acknowledges & may_answer),
            pins.wb_err.eq(refuses & may_answer),
        ]
        with m.If(self._advance):
            self._serve(m, is_asked, is_awaited, acknowledges, refuses)
        # On every clock, since a master may leave and come back while the port is stalled.
        with m.If(~is_asked):
            m.d.sync += is_awaited.eq(0)
        return m

    def _serve(
        self, m: Module, is_asked: Any, is_awaited: Signal, acknowledges: Signal, refuses: Signal
    ) -> None:
        """An aborted access takes as long as any, so that the next never overtakes its effects."""
        is_write = Signal()
        is_allowed = Signal()
        longest = max(port.latency for port in self._tables.values()) + 1
        reading = Signal(longest)
        m.d.sync += [x.eq(0) for x in (acknowledges, refuses, self._writes, self._reads)]
        m.d.sync += [self._settings.control.eq(0), reading.eq(Cat(self._reads, reading))]

        with m.FSM():
            with m.State("idle"):
                fits = self._take_request(m, is_write)
                with m.If(is_asked & ~acknowledges & ~refuses):
                    m.d.sync += is_awaited.eq(1)
                    m.next = "check"
            with m.State("check"):
                m.d.sync += is_allowed.eq(self._allows(is_write, fits))
                m.next = "act"
            with m.State("act"):
                with m.If(is_asked & is_awaited & is_allowed):
                    m.d.sync += [self._writes.eq(is_write), self._reads.eq(~is_write)]
                    m.next = "answer"
                with m.Else():
                    m.d.sync += refuses.eq(1)
                    m.next = "idle"
            with m.State("answer"), m.If(self._writes | reading[-1]):
                m.d.sync += acknowledges.eq(1)
                m.next = "idle"

        for name, setting in self._settings.signals.items():
            with m.If(self._writes & self._named[name]):
                m.d.sync += setting.eq(self.data)
        with m.If(reading[-2]):
            m.d.sync += self._pins.wb_dat_r.eq(self._word())

    def _take_request(self, m: Module, is_write: Signal) -> dict[str, Signal]:
        """Copy and decode the pins. Gives, for each setting, whether the data lie in its span."""
        layout, pins, fits = self._layout, self._pins, {}
        address, data = pins.wb_adr, pins.wb_dat_w
        index, region = address[: layout.index_bits], address[layout.index_bits :]
        m.d.sync += [is_write.eq(pins.wb_we), self.index.eq(index), self.data.eq(data)]
        for name, window in layout.windows.items():
            is_there = (region == window.address >> layout.index_bits) & is_below(
                index, window.depth
            )
            m.d.sync += self._named[name].eq(is_there)
        for name, register in layout.registers.items():
            m.d.sync += self._named[name].eq(address == register.address)
            if span := register.span:
                fits[name] = Signal(name=f"fits_{name}")
                m.d.sync += fits[name].eq(is_below(data, span.stop) & ~is_below(data, span.start))
        return fits

    def _allows(self, is_write: Any, fits: Mapping[str, Any]) -> Any:
        named, layout = self._named, self._layout
        stored = [named[x.name] for x in layout.windows.values() if x.table in self._tables]
        readable = Cat(named[name] for name in layout.registers).any()
        unread = [named[x.name] for x in layout.windows.values() if x.table not in layout.tables]
        writable = Cat(*(named[x] & fits[x] for x in fits), *unread).any()
        controls = named["control"] & fits["control"]
        while_idle = Cat(stored).any() | (is_write & writable)
        return (~is_write & readable) | (is_write & controls) | (~self._busy & while_idle)

    def _word(self) -> Any:
        words = {**self._settings.signals, **self._readings}
        for window in self._layout.windows.values():
            if port := self._tables.get(window.table):
                first, *second = (port.record[x] for x in port.table.columns[window.column])
                padding = Const(0, SECOND_FIELD_SHIFT - len(first) if second else 0)
                words[window.name] = Cat(first, padding, *second)
        return one_hot_mux((self._named[name], word) for name, word in words.items())
