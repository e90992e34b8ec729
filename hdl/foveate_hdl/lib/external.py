"""The port to a table in off-chip memory, whose latency may vary."""

from itertools import accumulate
from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Member, Out

from foveate_hdl.lib.ram import MemoryTable, TablePort

LATENCY = 8
"""The clocks that the fabric allows for a read, of which this port takes five."""


def column_bytes(table: MemoryTable) -> dict[str, range]:
    """Where each column lies in a word of the memory."""
    sizes = [-(-table.column_bits(column) // 8) for column in table.columns]
    return {
        column: range(end - size, end)
        for column, size, end in zip(table.columns, sizes, accumulate(sizes), strict=True)
    }


def memory_pins(table: MemoryTable) -> dict[str, Member]:
    size = sum(map(len, column_bytes(table).values()))
    return {
        "memory_valid": Out(1),
        "memory_ready": In(1),
        "memory_address": Out(table.address_bits),
        "memory_write": Out(size),
        "memory_write_data": Out(8 * size),
        "memory_read_valid": In(1),
        "memory_read_data": In(8 * size),
    }


class ExternalMemory(Elaboratable):
    """An adapter from a `TablePort` to the `memory_pins`, for one access at a time, in order.

    The fabric sees a fixed latency, because its clock is enabled by `advance`, which falls
    whenever the memory is behind.
    """

    def __init__(self, port: TablePort, pins: Any, advance: Signal) -> None:
        self._port, self._pins, self._advance = port, pins, advance

    def elaborate(self, platform: object) -> Module:
        m = Module()
        port, pins, advance = self._port, self._pins, self._advance
        places = column_bytes(port.table)
        asked = self._request(m, places)

        record = Cat(
            pins.memory_read_data[8 * place.start :][: port.table.column_bits(column)]
            for column, place in places.items()
        )
        m.submodules.answers = answers = SyncFIFO(width=len(record), depth=LATENCY)
        awaited = Signal(LATENCY - 2)
        is_due = awaited[-1]
        held = Signal(len(record), reset_less=True)
        m.d.comb += [
            answers.w_en.eq(pins.memory_read_valid),
            answers.w_data.eq(record),
            answers.r_en.eq(advance & is_due),
            advance.eq(asked & (answers.r_rdy | ~is_due)),
            port.record.eq(held),
        ]
        with m.If(advance):
            m.d.sync += [awaited.eq(Cat(port.is_reading, awaited)), held.eq(answers.r_data)]
        return m

    def _request(self, m: Module, places: dict[str, range]) -> Any:
        """Queue the port's request. Gives whether there is room for it."""
        port, pins = self._port, self._pins
        enables = Signal.like(pins.memory_write)
        data = Signal.like(pins.memory_write_data)
        for column, place in places.items():
            m.d.comb += [
                enables[place.start : place.stop].eq(port.is_writing[column].replicate(len(place))),
                data[8 * place.start : 8 * place.stop].eq(port.write_data[column]),
            ]
        request = [port.is_reading, port.read_address, port.write_address, enables, data]
        head = [Signal(len(part), name=f"head_{part.name}") for part in request]
        is_read, read_address, write_address, write, write_data = head
        m.submodules.requests = requests = SyncFIFO(width=len(Cat(request)), depth=4)

        was_read = Signal()
        reads_now, is_free = is_read & ~was_read, ~pins.memory_valid | pins.memory_ready
        m.d.comb += [
            requests.w_en.eq(self._advance & (port.is_reading | enables.any())),
            requests.w_data.eq(Cat(request)),
            Cat(head).eq(requests.r_data),
            requests.r_en.eq(is_free & ~(reads_now & write.any())),
        ]
        with m.If(is_free):
            m.d.sync += pins.memory_valid.eq(requests.r_rdy)
        with m.If(is_free & requests.r_rdy):
            m.d.sync += [
                was_read.eq(~requests.r_en),
                pins.memory_address.eq(Mux(reads_now, read_address, write_address)),
                pins.memory_write.eq(Mux(reads_now, 0, write)),
                pins.memory_write_data.eq(write_data),
            ]
        return requests.w_rdy
