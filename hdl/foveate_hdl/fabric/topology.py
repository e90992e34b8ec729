"""The interface of all that differs between the fabrics of two machines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

from foveate_hdl.arrays.digital import DigitalArray
from foveate_hdl.fabric.focus import Focus
from foveate_hdl.fabric.registers import Register
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.tables import Entries
from foveate_hdl.lib.external import LATENCY
from foveate_hdl.lib.ram import MemoryTable, Ram
from foveate_model.machines.build import Build
from foveate_model.machines.mapping import MachineMapping
from foveate_model.support.types import Floats, Ints


class Topology(ABC):
    """A machine's own logic, tables and registers, and how the host packs a problem into them."""

    focus: ClassVar[type[Focus]]
    digital_array: ClassVar[type[DigitalArray]]
    windows: ClassVar[Mapping[str, str]]
    """The meaning of each `table_column` of its own that the host can reach, in address order."""

    def __init__(self, build: Build) -> None:
        self.build = build

    @abstractmethod
    def tables(self) -> list[MemoryTable]:
        """The first is the problem memory, which may be external. One is named "neuron"."""

    @property
    @abstractmethod
    def rows(self) -> RowFormat:
        """The shape of its rows."""

    def read_latencies(self) -> dict[str, int]:
        """Of each of its tables."""
        problem_memory, *_ = tables = self.tables()
        latencies = {table.name: Ram.latency_for(table.depth) for table in tables}
        return latencies | (
            {problem_memory.name: LATENCY} if self.build.memory == "external" else {}
        )

    @abstractmethod
    def registers(self) -> list[Register]:
        """Those at the addresses 7 to 15."""

    def macros(self) -> list[tuple[str, str, str]]:
        """The name, value and meaning of each macro that it adds to the C header."""
        return []

    @abstractmethod
    def addresses(self, mapping: MachineMapping) -> Ints:
        """Each neuron's place in memory."""

    @abstractmethod
    def cells(self, mapping: MachineMapping) -> Ints:
        """The array's cells that the problem uses, in the order that the model numbers them."""

    @abstractmethod
    def settings(self, mapping: MachineMapping, jump: int) -> dict[str, int]:
        """What to write in its `registers`."""

    @abstractmethod
    def contents(self, mapping: MachineMapping) -> dict[str, Entries]:
        """What to write in its `windows`."""

    def lines(self, mapping: MachineMapping, read: Callable[[str], Ints]) -> Floats | None:
        """A line process's lines, in the couplings' order. `read` gives a window's words."""
        return None
