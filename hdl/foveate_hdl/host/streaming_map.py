"""The address space of a streaming machine."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from foveate_hdl.fabric.registers import Register, one_to
from foveate_hdl.fabric.streaming import streaming_topology
from foveate_hdl.fabric.streaming.datapath import STATES
from foveate_hdl.fabric.streaming.sweeps import tick_table
from foveate_hdl.host.register_map import WORD_BITS, AddressMap, Macro, NoteTable, run_registers
from foveate_hdl.lib.ram import MemoryTable
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.machines.streaming.words import MOST_TICKS

COUNTERS = {
    "visits": "rows updated",
    "updates": "neurons updated",
    "sweeps": "sweeps made",
    "clocks": "clocks from start to done",
}


class StreamingMap(AddressMap):
    """A streaming machine's registers and windows. Those of the problem cannot be read back."""

    def __init__(self, machine: StreamingMachine[Any]) -> None:
        self.machine, self.topology = machine, streaming_topology(machine)
        wide, (table, _, column) = self.topology.tables, STATES.partition("_")
        states = MemoryTable(table, wide[STATES].window_depth, {column: {"slice": WORD_BITS}})
        unread = {x.name: (x.window_depth, x.meaning) for x in wide.values() if x.name != STATES}
        unread |= self.topology.flags()
        windows = {
            "tick_levels": (MOST_TICKS, "a tick's levels"),
            "tick_sweeps": (MOST_TICKS, "a tick's number of sweeps"),
            STATES: (states.depth, wide[STATES].meaning),
            **{name: (depth, f"{text}; write only") for name, (depth, text) in unread.items()},
        }
        ticks = Register("ticks", 4, "the entries of the schedule", one_to(MOST_TICKS))
        registers = [*run_registers("sweep"), ticks, *self.topology.registers()]
        tables = tick_table(machine), states
        super().__init__(machine.description, tables, windows, registers, COUNTERS)

    @property
    def widths(self) -> list[int]:
        return [x.width for x in self.topology.tables.values()] + [
            *self.machine.level_bits.values()
        ]

    @property
    def memories(self) -> list[tuple[int, int]]:
        ticks, wide = self.tables["tick"], self.topology.tables.values()
        return [(ticks.depth, ticks.bits), *((x.depth, x.bits) for x in wide)]

    def macros(self) -> Iterator[Macro]:
        for name, table in self.topology.tables.items():
            yield f"{name.upper()}_SLICES", table.slices, "words in a row"
            yield f"{name.upper()}_STRIDE", 1 << table.row_bits, "entries from a slice to the next"
        for name, _, low in _fields(self.machine.level_bits):
            yield f"LEVEL_{name.upper()}_SHIFT", low, ""

    def notes(self) -> Iterator[NoteTable]:
        yield NoteTable(
            "A row of these windows is some items, end to end from bit 0, cut into 32-bit slices. "
            "Slice s of row r is entry s·stride + r. A weight's top bit is its sign, and the rest "
            "its size; states and biases are in two's complement.",
            ("window", "rows", "stride", "slices", "items", "an item's bits"),
            [
                (f"`{x.name}`", x.depth, 1 << x.row_bits, x.slices, x.items, _places(x.fields))
                for x in self.topology.tables.values()
            ],
        )
        yield NoteTable("", ("word", "bits"), [("`tick_levels`", _places(self.machine.level_bits))])


def _fields(widths: Any) -> Iterator[tuple[str, int, int]]:
    """Each field's name, width and lowest bit."""
    return zip(widths, widths.values(), accumulate(widths.values(), initial=0), strict=False)


def _places(widths: Any) -> str:
    return ", ".join(f"{name} {low + bits - 1}:{low}" for name, bits, low in _fields(widths))
