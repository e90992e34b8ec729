"""The bus address of each register and memory column, counted in 32-bit words."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from foveate_hdl.fabric import topology_of
from foveate_hdl.fabric.registers import START, STOP, Register, one_to
from foveate_hdl.fabric.tables import MOST_TICKS, SECOND_FIELD_SHIFT, tick_table
from foveate_hdl.fabric.topology import Topology
from foveate_hdl.lib.external import column_bytes
from foveate_hdl.lib.ram import MemoryTable
from foveate_model.machines.build import Build
from foveate_model.machines.words import Grid, index_bits

WORD_BITS, WORD_BYTES = 32, 4
COUNTER_BITS = 40
COUNTERS = {
    "visits": "visits made",
    "updates": "neuron steps; an analog array's run counts as one a cell",
    "scores": "stale scores evaluated",
    "words": "words moved between memory and array",
    "clocks": "clocks from start to done",
}

_WINDOWS = {
    "tick_levels": "a tick's gain and noise",
    "tick_visits": "a tick's number of visits",
    "neuron_state": "a neuron's u and v",
    "neuron_bias": "a neuron's bias",
}
_SEED_WINDOW = {"cell_seed": "a cell's noise generator, not 0; write only"}
_REGISTER_ROOM = 64

Macro = tuple[str, object, str]
"""A name, its value and its meaning."""


class NoteTable(NamedTuple):
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class AddressRange:
    """One column of a table: entry i is at `address` + i."""

    name: str
    address: int
    meaning: str
    depth: int

    @property
    def table(self) -> str:
        return self.name.partition("_")[0]

    @property
    def column(self) -> str:
        return self.name.partition("_")[2]


class AddressMap(ABC):
    """A machine's address space, in regions of `index_bits`: the registers, then each window.

    The host can read back the windows of its `tables`, and only write the others.
    """

    def __init__(
        self,
        title: str,
        tables: Iterable[MemoryTable],
        windows: Mapping[str, tuple[int, str]],
        registers: Iterable[Register],
        counters: Mapping[str, str],
    ) -> None:
        """`windows` has each one's depth and meaning, and `counters` each one's meaning."""
        self.title, self.tables, self.counters = title, {x.name: x for x in tables}, counters
        self.index_bits = index_bits(max(_REGISTER_ROOM, *(depth for depth, _ in windows.values())))
        self.windows = {
            name: AddressRange(name, region << self.index_bits, meaning, depth)
            for region, (name, (depth, meaning)) in enumerate(windows.items(), start=1)
        }
        self.address_bits = self.index_bits + index_bits(len(windows) + 1)
        self.registers = {x.name: x for x in (*registers, *_counter_registers(counters))}

    @cached_property
    def signature(self) -> int:
        """Tells this build from any other whose numbers or addresses differ."""
        addresses = [(x.name, x.address) for x in (self.registers | self.windows).values()]
        return zlib.crc32(f"{self.title} {self.widths} {addresses}".encode())

    @property
    @abstractmethod
    def widths(self) -> list[int]:
        """Of its words."""

    @property
    @abstractmethod
    def memories(self) -> list[tuple[int, int]]:
        """The depth and the bits of each table that is on the chip."""

    @property
    def multipliers(self) -> int:
        """The cells that each need a DSP."""
        return 0

    def bits(self, window: AddressRange) -> str:
        """Where an entry's fields lie in its word."""
        fields = self._fields(window)
        return ", ".join(f"{name} {low + bits - 1}:{low}".lstrip() for name, low, bits in fields)

    def mask(self, window: AddressRange) -> int:
        """The bits of an entry's word that the machine takes."""
        return sum((1 << bits) - 1 << low for _, low, bits in self._fields(window))

    def _fields(self, window: AddressRange) -> list[tuple[str, int, int]]:
        """Each one's name, lowest bit and width."""
        if window.table not in self.tables:
            return [("", 0, WORD_BITS)]
        table = self.tables[window.table]
        lows = zip(table.columns[window.column], (0, SECOND_FIELD_SHIFT), strict=False)
        return [(name, low, table.field_bits(name)) for name, low in lows]

    @abstractmethod
    def macros(self) -> Iterator[Macro]:
        """Its own in the C header."""

    @abstractmethod
    def notes(self) -> Iterator[NoteTable]:
        """What its page has after the registers and windows."""


class RegisterMap(AddressMap):
    """The address space of a paged machine."""

    def __init__(self, build: Build) -> None:
        self.build, self.topology = build, topology_of(build)
        tables = [*self.topology.tables(), tick_table(build)]
        self.problem_memory = tables[0]
        depths = {f"{x.name}_{column}": x.depth for x in tables for column in x.columns}
        if build.array == "digital":
            depths["cell_seed"] = build.cells
        meanings = {**_WINDOWS, **self.topology.windows, **_SEED_WINDOW}
        windows = {name: (depths[name], text) for name, text in meanings.items() if name in depths}
        super().__init__(str(build), tables, windows, _registers(self.topology), COUNTERS)

    @property
    def widths(self) -> list[int]:
        return [x for name, x in vars(self.build.machine.words).items() if name.endswith("bits")]

    @property
    def memories(self) -> list[tuple[int, int]]:
        outside = self.problem_memory if self.build.memory == "external" else None
        return [(x.depth, x.bits) for x in self.tables.values() if x is not outside]

    @property
    def multipliers(self) -> int:
        return self.build.cells if self.build.array == "digital" else 0

    def macros(self) -> Iterator[Macro]:
        yield from self.topology.macros()
        pair = f"(((a) & 0xFFFFul) | ((b) & 0xFFFFul) << {SECOND_FIELD_SHIFT})"
        yield "PAIR(a, b)", pair, "an entry with two fields"
        for code, mechanism in enumerate(self.build.machine.fabric_attentions):
            yield f"ATTENTION_{mechanism.upper()}", code, ""
        for word, grid in self._words().items():
            yield f"{word.upper()}_BITS", grid.bits, "with the sign"
            yield f"{word.upper()}_FRACTION", grid.fraction, "bits after the point"

    def notes(self) -> Iterator[NoteTable]:
        words = [(name, grid.bits, grid.fraction) for name, grid in self._words().items()]
        yield NoteTable("", ("word", "bits", "after the point"), words)
        if self.build.memory == "external":
            places = column_bytes(self.problem_memory).items()
            rows = [(f"{place[0]} to {place[-1]}", f"`{name}`") for name, place in places]
            yield NoteTable("A word of the external memory:", ("bytes", "column"), rows)

    def _words(self) -> dict[str, Grid]:
        names = ["weight", "state", "output", "level", "noise"]
        if self.build.line_phase:
            names += ["line", "share"]
        return {name: getattr(self.build.numbers, name) for name in names}


def run_registers(step: str) -> list[Register]:
    """Those that every machine has. A run can be ended after a `step`."""
    return [
        Register("signature", 0, "a constant that identifies this build"),
        Register("control", 1, f"1 starts a run; 2 ends it after this {step}", range(START | STOP)),
        Register("status", 2, "bit 0: busy; bit 1: done, until the next start"),
    ]


def _registers(topology: Topology) -> list[Register]:
    build = topology.build
    mechanisms, sweeps = build.machine.fabric_attentions, range(build.machine.neurons + 1)
    attention = ", ".join(f"{code} {name}" for code, name in enumerate(mechanisms))
    dwell = "steps" if build.array == "digital" else "clocks"
    return [
        *run_registers("visit"),
        Register("attention", 3, attention, range(len(mechanisms))),
        Register("ticks", 4, "the entries of the schedule", one_to(MOST_TICKS)),
        Register("dwell", 5, f"the array's {dwell} in a visit", one_to(build.longest_dwell)),
        Register("sweep", 6, "the visits after which bids age; 0 for never", sweeps),
        *topology.registers(),
    ]


def _counter_registers(counters: Mapping[str, str]) -> Iterator[Register]:
    for place, (name, meaning) in enumerate(counters.items()):
        yield Register(f"{name}_low", 16 + 2 * place, meaning)
        yield Register(f"{name}_high", 17 + 2 * place, f"bits 32 to {COUNTER_BITS - 1}")
