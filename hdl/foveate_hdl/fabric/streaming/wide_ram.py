"""Memories whose rows are wider than the bus, and the packing of their rows into bus words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from amaranth import Cat, Module, Mux
from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.lib.wiring import In, Out, Signature

from foveate_hdl.fabric.tables import Entries
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.pipeline import delayed
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.words import index_bits
from foveate_model.support.types import Ints

SLICE_BITS = 32
READ_CLOCKS = 2


@dataclass(frozen=True)
class WideTable:
    """`depth` rows, each of `items` records that lie end to end from the lowest bit.

    The host sees slice s of row r, which is 32 of its bits, as entry s·2^`row_bits` + r.
    """

    name: str
    depth: int
    items: int
    fields: Mapping[str, int]
    meaning: str

    @property
    def layout(self) -> ArrayLayout:
        return ArrayLayout(StructLayout(dict(self.fields)), self.items)

    @property
    def width(self) -> int:
        return self.items * sum(self.fields.values())

    @property
    def bits(self) -> int:
        return self.depth * self.width

    @property
    def row_bits(self) -> int:
        return index_bits(self.depth)

    @property
    def slices(self) -> int:
        return -(-self.width // SLICE_BITS)

    @property
    def window_depth(self) -> int:
        return (self.slices - 1 << self.row_bits) + self.depth

    def places(self, rows: Ints) -> Ints:
        """The entries that make up these rows, slice by slice."""
        return ((np.arange(self.slices)[:, None] << self.row_bits) + rows).ravel()

    def entries(self, rows: Ints, **fields: Any) -> Entries:
        """Each field has a value for each of the rows, and in it for each item."""
        columns = [
            (np.reshape(fields[name], (len(rows), self.items)) >> bit & 1).astype(np.uint8)
            for name, width in self.fields.items()
            for bit in range(width)
        ]
        bits = np.zeros((len(rows), self.slices * SLICE_BITS), dtype=np.uint8)
        bits[:, : self.width] = np.stack(columns, axis=-1).reshape(len(rows), self.width)
        words = np.packbits(bits, axis=1, bitorder="little").view("<u4")
        return self.places(rows), words.T.ravel().astype(np.int64)

    def codes(self, words: Ints) -> Ints:
        """Each row's items as signed numbers, from the words at its `places`."""
        by_row = np.ascontiguousarray(words.reshape(self.slices, -1).T, dtype="<u4")
        bits = np.unpackbits(by_row.view(np.uint8), axis=1, bitorder="little")[:, : self.width]
        values = 1 << np.arange(self.width // self.items)
        values[-1] *= -1
        codes: Ints = bits.reshape(len(bits), self.items, len(values)) @ values
        return codes


def write_port(table: WideTable) -> Signature:
    return Signature({"valid": Out(1), "row": Out(table.row_bits), "data": Out(table.width)})


def load_port(index_bits: int) -> Signature:
    """A word from the host, for an entry of a window."""
    return Signature({"valid": Out(1), "index": Out(index_bits), "word": Out(SLICE_BITS)})


class WideRam(Component):
    """A table in block RAM, with a copy for each of its `readers`.

    Ports
    -----
    load : In(load_port)
    rows, data : In, Out, one for each reader
        A row's data come `READ_CLOCKS` later, of the clocks on which it `reads`.
    write : In(write_port), if it `is_written`
        The machine's own, never in the same clock as a load.
    written : Out(write_port)
        A clock after either, while the memory takes it. A load's other slices are junk.
    """

    load: Any
    reads: Any
    rows: Any
    data: Any
    write: Any
    written: Any

    def __init__(self, table: WideTable, *, readers: int = 1, is_written: bool = False) -> None:
        self._table, self._is_written = table, is_written
        ports = {
            "load": In(load_port(index_bits(table.window_depth))),
            "reads": In(1),
            "rows": In(table.row_bits).array(readers),
            "data": Out(table.layout).array(readers),
        }
        if is_written:
            ports |= {"write": In(write_port(table)), "written": Out(write_port(table))}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, table, load = Module(), self._table, self.load
        writes, row, data = 0, load.index[: table.row_bits], load.word.replicate(table.slices)
        if self._is_written:
            writes = self.write.valid
            row, data = Mux(writes, self.write.row, row), Mux(writes, self.write.data, data)
        row, data = delayed(m, row, "write_row"), delayed(m, data[: table.width], "write_data")
        if self._is_written:
            is_writing = delayed(m, writes | load.valid, "is_writing", resets=True)
            written = self.written
            m.d.comb += [written.valid.eq(is_writing), written.row.eq(row), written.data.eq(data)]

        read: list[list[Any]] = [[] for _ in self.rows]
        for number in range(table.slices):
            is_loaded = load.valid & (load.index[table.row_bits :] == number)
            enable = delayed(m, writes | is_loaded, f"writes_slice_{number}", resets=True)
            word = data[number * SLICE_BITS :][:SLICE_BITS]
            for reader, address in enumerate(self.rows):
                block = DualPortRam(len(word), table.depth)
                m.submodules[f"slice_{number}_copy_{reader}"] = block
                m.d.comb += [*block.read(address, self.reads), *block.write(row, word, enable)]
                read[reader].append(block.read_data)
        for reader, words in enumerate(read):
            with m.If(self.reads):
                held = delayed(m, Cat(words), f"row_{reader}")
            m.d.comb += self.data[reader].eq(held)
        return m
