"""A crossbar's tables and registers, which hold a matrix as compressed sparse rows."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from amaranth import signed

from foveate_hdl.fabric.crossbar.array import DigitalCrossbar
from foveate_hdl.fabric.crossbar.focus import CrossbarFocus
from foveate_hdl.fabric.registers import Register, one_to
from foveate_hdl.fabric.streams import RowFormat, keeps_copies
from foveate_hdl.fabric.tables import Entries, consecutive, neuron_columns
from foveate_hdl.fabric.topology import Topology
from foveate_hdl.lib.ram import Columns, MemoryTable
from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import codes, index_bits
from foveate_model.support.types import Ints


class CrossbarTopology(Topology):
    focus, digital_array = CrossbarFocus, DigitalCrossbar
    windows: ClassVar[Mapping[str, str]] = {
        "row_start": "the place of a neuron's first link",
        "row_length": "the number of its links",
        "link_source": "the neuron that a link comes from",
        "link_weight": "a link's weight",
    }

    def tables(self) -> list[MemoryTable]:
        """A `listed` neuron awaits a new bid. To store fields, it finds each `reverse` weight."""
        machine = self.build.machine
        label, weight = index_bits(machine.neurons), signed(machine.words.weight_bits)
        link: Columns = {"source": {"source": label}, "weight": {"weight": weight}}
        if keeps_copies(self.build):
            link["reverse"] = {"reverse": weight}
        row = {"start": {"start": index_bits(machine.memory_words)}, "length": {"length": label}}
        return [
            MemoryTable("link", machine.memory_words, link),
            MemoryTable("row", machine.neurons, row),
            MemoryTable("neuron", machine.neurons, neuron_columns(self.build, "listed")),
        ]

    @property
    def rows(self) -> RowFormat:
        neurons = self.tables()[-1]
        return RowFormat(
            build=self.build,
            neurons=neurons,
            label_bits=neurons.address_bits,
            most_links=neurons.depth,
        )

    def registers(self) -> list[Register]:
        sizes = one_to(self.build.machine.neurons)
        return [Register("neurons", 7, "the size of the network", sizes)]

    def addresses(self, mapping: MachineMapping) -> Ints:
        return np.arange(mapping.size)

    def cells(self, mapping: MachineMapping) -> Ints:
        return np.arange(min(self.build.cells, mapping.size))

    def settings(self, mapping: MachineMapping, jump: int) -> dict[str, int]:
        return {"neurons": mapping.size}

    def contents(self, mapping: MachineMapping) -> dict[str, Entries]:
        couplings = mapping.couplings
        return {
            "row_start": consecutive(couplings.indptr[:-1]),
            "row_length": consecutive(np.diff(couplings.indptr)),
            "link_source": consecutive(couplings.indices),
            "link_weight": consecutive(codes(couplings.data, self.build.numbers.weight)),
        }
