"""Block RAM, as tables whose columns are written separately."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from amaranth import Array, Cat, Const, Elaboratable, Module, Shape, Signal, Value
from amaranth.lib.data import StructLayout
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out, Signature

from foveate_hdl.lib.logic import one_hot_mux
from foveate_hdl.lib.pipeline import Pipeline
from foveate_model.machines.words import index_bits

NO_RW_CHECK = "no_rw_check"
"""Marks a memory that starts undefined, and whose word may be so while it is being written."""

_BLOCK_BITS = 11  # of the address of a block RAM that is a byte wide
_BITS_A_CHOICE = 2

Columns = dict[str, dict[str, Any]]
"""The fields of each column of a table, with their shapes."""
_Words = dict[str, list[Any]]


class DualPortRam(Elaboratable):
    """A memory with one write port and one read port, whose `read_data` is a clock late."""

    def __init__(self, shape: Any, depth: int) -> None:
        marks: Any = {NO_RW_CHECK: 1}
        self._memory: Any = Memory(shape=shape, depth=max(depth, 2), init=[], attrs=marks)
        self._reader, self._writer = self._memory.read_port(), self._memory.write_port()
        self.read_data: Any = self._reader.data
        for side, port in (("read", self._reader), ("write", self._writer)):
            for name, signal in (("address", port.addr), ("data", port.data), ("enable", port.en)):
                Value.cast(signal).name = f"{side}_{name}"  # type: ignore[attr-defined]

    def read(self, address: Any, when: Any = 1) -> list[Any]:
        return [self._reader.addr.eq(address), self._reader.en.eq(when)]

    def write(self, address: Any, data: Any, when: Any) -> list[Any]:
        writer = self._writer
        return [writer.addr.eq(address), writer.data.eq(data), writer.en.eq(when)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram_words = self._memory
        return m


@dataclass(frozen=True)
class MemoryTable:
    """The layout of a memory: `depth` records, whose columns can be written separately."""

    name: str
    depth: int
    columns: Mapping[str, Mapping[str, Any]]

    @classmethod
    def of_words(cls, name: str, depth: int, shape: Any) -> "MemoryTable":
        """One whose records have a single field, `word`."""
        return cls(name, depth, {"word": {"word": shape}})

    @property
    def address_bits(self) -> int:
        return index_bits(self.depth)

    @property
    def bits(self) -> int:
        return self.depth * StructLayout(self.fields).size

    @property
    def fields(self) -> dict[str, Any]:
        return {name: shape for fields in self.columns.values() for name, shape in fields.items()}

    def field_bits(self, field: str) -> int:
        return Shape.cast(self.fields[field]).width

    def column_bits(self, column: str) -> int:
        return StructLayout(dict(self.columns[column])).size


def read_port(table: MemoryTable) -> Signature:
    """A reader's side of a table: an `address` while `enable` is high, and later its `record`."""
    record = In(StructLayout(table.fields))
    return Signature({"enable": Out(1), "address": Out(table.address_bits), "record": record})


class TablePort(Elaboratable):
    """A table's port, which gathers its users' accesses into one registered request a clock.

    The users take turns, so they need no arbiter. A read's `record` comes `latency` clocks later,
    and a write is seen by the reads of later clocks. Whatever stores the table answers the request.
    """

    def __init__(self, table: MemoryTable, latency: int) -> None:
        self.table, self.latency = table, latency
        self.record: Any = Signal(StructLayout(table.fields), name=f"{table.name}_record")
        self.is_reading = Signal()
        self.read_address = Signal(table.address_bits, reset_less=True)
        self.write_address = Signal(table.address_bits, reset_less=True)
        self.is_writing = {x: Signal(name=f"writing_{x}") for x in table.columns}
        self.write_data = {
            x: Signal(table.column_bits(x), name=f"write_{x}", reset_less=True)
            for x in table.columns
        }
        self._reads: list[tuple[Any, Any]] = []
        self._writes: list[tuple[Any, Any, dict[str, Any]]] = []

    def read(self, when: Any, address: Any) -> None:
        self._reads.append((when, address))

    def serve(self, reader: Any) -> list[Any]:
        """Take the reads of a `read_port`. Gives the assignments that answer them."""
        self.read(reader.enable, reader.address)
        return [reader.record.eq(self.record)]

    def write(self, when: Any, address: Any, **fields: Any) -> None:
        """Give every field of a column, or none. Writes in one clock must share their address."""
        self._writes.append((when, address, fields))

    def column(self, name: str) -> Any:
        return Cat(self.record[field] for field in self.table.columns[name])

    def _choose(self, choices: list[tuple[Any, Any]]) -> Any:
        return one_hot_mux(choices)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.sync += [
            self.is_reading.eq(Cat(when for when, _ in self._reads).any()),
            self.read_address.eq(self._choose(self._reads)),
            self.write_address.eq(self._choose([write[:2] for write in self._writes])),
        ]
        for name, column in self.table.columns.items():
            writes = [
                (when, Cat(_fitted(fields[field], shape) for field, shape in column.items()))
                for when, _, fields in self._writes
                if fields.keys() >= column.keys()
            ]
            m.d.sync += self.is_writing[name].eq(Cat(when for when, _ in writes).any())
            m.d.sync += self.write_data[name].eq(self._choose(writes))
        return m


class Ram(TablePort):
    """A table on the chip. A deep one is cut into banks, and takes longer to choose among them."""

    def __init__(self, table: MemoryTable) -> None:
        super().__init__(table, self.latency_for(table.depth))
        self._choices = self.latency - self.latency_for(1)

    @staticmethod
    def latency_for(depth: int) -> int:
        """Request, block and result, and a clock more for each choice of one bank in four."""
        return 3 + -(-max(index_bits(depth) - _BLOCK_BITS, 0) // _BITS_A_CHOICE)

    def elaborate(self, platform: object) -> Module:
        m = super().elaborate(platform)
        m.submodules.reading = p = Pipeline(self.is_reading, address=self.read_address)
        p.step()
        banks = {column: self._banks(m, column) for column in self.table.columns}
        p.step(**{name: bank.read_data for each in banks.values() for name, bank in each.items()})
        words = {column: [getattr(p, name) for name in each] for column, each in banks.items()}
        for choice in range(self._choices):
            words = self._narrow_down(p, words, choice)
        m.d.comb += [self.column(column).eq(word) for column, (word,) in words.items()]
        return m

    def _choose(self, choices: list[tuple[Any, Any]]) -> Any:
        """On the chip an unused word is never seen, so the host's columns can share a register."""
        return choices[0][1] if len(choices) == 1 else one_hot_mux(choices)

    def _bank_bits(self, column: str) -> int:
        """A bank is one block deep, and a narrow column's blocks are deeper."""
        if not self._choices:
            return self.table.address_bits
        return _BLOCK_BITS + max(3 - (self.table.column_bits(column) - 1).bit_length(), 0)

    def _banks(self, m: Module, column: str) -> dict[str, DualPortRam]:
        bits, banks = self._bank_bits(column), {}
        for number, first in enumerate(range(0, self.table.depth, 1 << bits)):
            name, depth = f"{column}_bank_{number}", min(self.table.depth - first, 1 << bits)
            m.submodules[name] = banks[name] = bank = DualPortRam(
                self.table.column_bits(column), depth
            )
            is_written = self.is_writing[column] & (self.write_address[bits:] == number)
            m.d.comb += bank.read(self.read_address[:bits], self.is_reading)
            m.d.comb += bank.write(self.write_address[:bits], self.write_data[column], is_written)
        return banks

    def _narrow_down(self, p: Pipeline, words: _Words, choice: int) -> _Words:
        """One step that keeps one word of every four, by two more bits of the address."""
        size, kept = 1 << _BITS_A_CHOICE, {}
        for column, each in words.items():
            place = p.address[self._bank_bits(column) + choice * _BITS_A_CHOICE :][:_BITS_A_CHOICE]
            kept[column] = {
                f"{column}_from_{first}": Array(each[first : first + size])[place]
                for first in range(0, len(each), size)
            }
        p.step(**{name: word for each in kept.values() for name, word in each.items()})
        return {column: [getattr(p, name) for name in each] for column, each in kept.items()}


def _fitted(value: Any, shape: Any) -> Any:
    zero = Const(0, shape)
    return (value | zero)[: len(zero)]
