"""Which cell each neuron of a focus takes, and which links between cells can conduct."""

from abc import ABC, abstractmethod

import numpy as np

from foveate_model.machines.machine import Machine
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Ints
from foveate_sim.kernels import paging
from foveate_sim.kernels.paging import NO_CELL
from foveate_sim.paging.window import Window


class CellAllocation(ABC):
    """The placement policy of an array with so many `cells`, as a cache has one."""

    cells: int

    @abstractmethod
    def allocate(self, focus: Ints, cell_of: Ints) -> tuple[Ints, Ints, Ints]:
        """The neuron in each cell; the enabled cells, in the order that they take a step; and the
        places in that order where one turn ends and the next begins.
        """

    def wires(self, rows: Ints, columns: Ints) -> Bools:
        """Which of these pairs of neurons are linked when both are in the array."""
        return np.ones(len(rows), dtype=np.bool_)


class AssociativeAllocation(CellAllocation):
    """Any neuron may take any cell, and the cells step one by one."""

    def __init__(self, cells: int) -> None:
        self.cells = cells

    def allocate(self, focus: Ints, cell_of: Ints) -> tuple[Ints, Ints, Ints]:
        placement = np.empty(self.cells, dtype=np.int64)
        paging.allocate_any(focus, cell_of, placement)
        return placement, np.flatnonzero(placement != NO_CELL), np.arange(len(focus) + 1)


class DirectMappedAllocation(CellAllocation):
    """A neuron's place in the mesh decides its cell. Surplus cells are left out of the numbering.

    The cells step in two turns, as the colours of a chessboard on the mesh.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine, self._window = machine, Window(machine)
        self._x, self._y = machine.axes
        self.cells = self._x.span * self._y.span

    def allocate(self, focus: Ints, cell_of: Ints) -> tuple[Ints, Ints, Ints]:
        y, x = divmod(int(focus[0]), self._x.neurons)
        if not np.array_equal(focus, self._window.neurons_at(x, y)):
            raise InputError(
                f"the focus is not a window of {self._machine}; yield scene.window(x, y), "
                f"or use crossbar:{self._machine.cells}"
            )
        columns, rows = self._window.lines_at(x, y)
        is_black = ((rows[:, None] + columns) & 1).astype(np.bool_).ravel()
        placement = (rows[:, None] * self._x.neurons + columns).ravel()
        turns = np.array([0, self.cells - np.count_nonzero(is_black), self.cells])
        return placement, is_black.argsort(kind="stable"), turns

    def wires(self, rows: Ints, columns: Ints) -> Bools:
        """A link round a periodic mesh's edge has no wire unless the cells' ring closes there."""
        is_wired, spans = super().wires(rows, columns), np.abs(rows - columns)
        for axis, stride in ((self._x, 1), (self._y, self._x.neurons)):
            if axis.neurons > 2 and not (axis.seamless or axis.wraps):
                is_wired &= spans != (axis.neurons - 1) * stride
        return is_wired
