"""The interface of all that differs between two streaming machines."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from foveate_hdl.fabric.registers import Register
from foveate_hdl.fabric.streaming.datapath import STATES, Datapath
from foveate_hdl.fabric.streaming.wide_ram import WideTable
from foveate_hdl.fabric.tables import Entries
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.machines.streaming.run import StreamingRun
from foveate_model.support.types import Ints

M = TypeVar("M", bound=StreamingMachine[Any])


class StreamingTopology(ABC, Generic[M]):
    """A machine's own logic, tables and registers, and how the host packs a run into them."""

    datapath_class: ClassVar[type[Datapath]]

    def __init__(self, machine: M) -> None:
        self.machine = machine

    @cached_property
    def tables(self) -> dict[str, WideTable]:
        machine = self.machine
        fields = {"state": machine.rule.state_bits}
        states = WideTable(STATES, machine.rows, machine.row_width, fields, "a row's neurons")
        return {table.name: table for table in (states, *self._own_tables())}

    def flags(self) -> dict[str, tuple[int, str]]:
        """The depth and meaning of each window that is not a table's."""
        return {"generator_seed": (self.machine.generators, "a random generator's word, not 0")}

    def datapath(self) -> Datapath:
        depths = {name: table.window_depth for name, table in self.tables.items()}
        depths |= {name: depth for name, (depth, _) in self.flags().items()}
        return self.datapath_class(self.machine, self.tables, depths, self.registers())

    @abstractmethod
    def _own_tables(self) -> list[WideTable]: ...

    @abstractmethod
    def registers(self) -> list[Register]:
        """Those at the addresses 7 to 15."""

    @abstractmethod
    def settings(self, run: StreamingRun) -> dict[str, int]:
        """What to write in its `registers`."""

    @abstractmethod
    def problem_contents(self, run: StreamingRun) -> dict[str, Entries]:
        """What to write in the windows that no run changes."""

    def start_contents(self, run: StreamingRun) -> dict[str, Entries]:
        """What to write in the others."""
        rows = run.program.order
        return {
            STATES: self.tables[STATES].entries(rows, state=run.states[rows]),
            "generator_seed": (np.arange(len(run.seeds)), run.seeds),
        }

    def edit_contents(self, run: StreamingRun) -> dict[str, Entries]:
        """What to write in place of those after an edit."""
        return {}


def sign_and_size(weights: Ints, bits: int) -> Ints:
    """A weight's word: its size, and above that a bit that is set if it is negative."""
    words: Ints = np.abs(weights) | (weights < 0) << bits - 1
    return words
