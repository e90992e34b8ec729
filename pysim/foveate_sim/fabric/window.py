"""A torus's window on its mesh: the neuron in each cell, the switches, and a move's swaps."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from foveate_model.machine import Axis, Machine
from foveate_model.types import Ints

Point: TypeAlias = tuple[int, int]


@dataclass(frozen=True)
class Swap:
    """The cell at (column, row) gives up neuron `old`, if it held one, and takes neuron `new`."""

    cell: Point
    old: Point | None
    new: Point


@dataclass(frozen=True)
class Switches:
    """Bit masks, as on the array port. Bit i of a join links cell i to the next, end-around."""

    column_enable: int
    row_enable: int
    column_join: int
    row_join: int


class Window:
    """The part of the mesh that the array holds. It holds nothing until the first move."""

    def __init__(self, machine: Machine) -> None:
        self._x, self._y = machine.axes
        self._columns: dict[int, int] = {}
        self._rows: dict[int, int] = {}
        self.origin: Point = (0, 0)

    @property
    def residents(self) -> dict[Point, Point]:
        """The neuron in each enabled cell, row by row."""
        return {
            (column, row): (x, y)
            for row, y in self._rows.items()
            for column, x in self._columns.items()
        }

    @property
    def switches(self) -> Switches:
        return Switches(
            column_enable=sum(1 << column for column in self._columns),
            row_enable=sum(1 << row for row in self._rows),
            column_join=_joins(self._x, self._columns),
            row_join=_joins(self._y, self._rows),
        )

    def neurons_at(self, x: int, y: int) -> Ints:
        """The window with its origin nearest (x, y), as the mesh's row-major numbers."""
        neurons: Ints = _run(self._y, y)[:, None] * self._x.neurons + _run(self._x, x)
        return neurons.ravel()

    def lines_at(self, x: int, y: int) -> tuple[Ints, Ints]:
        """That window's x in each enabled column of cells, and its y in each enabled row."""
        return _seated(self._x, x), _seated(self._y, y)

    def move(self, x: int, y: int) -> list[Swap]:
        """Put the origin as near (x, y) as the mesh allows; list the cells whose neuron changes."""
        before = self.residents
        self.origin = min(x, self._x.last_origin), min(y, self._y.last_origin)
        self._columns = _place(self._x, self.origin[0])
        self._rows = _place(self._y, self.origin[1])
        return [
            Swap(cell, before.get(cell), neuron)
            for cell, neuron in self.residents.items()
            if before.get(cell) != neuron
        ]


@lru_cache(maxsize=4096)
def _run(axis: Axis, origin: int) -> Ints:
    """The window's neurons along one axis, from its origin on."""
    return (min(max(origin, 0), axis.last_origin) + np.arange(axis.span)) % axis.neurons


@lru_cache(maxsize=4096)
def _seated(axis: Axis, origin: int) -> Ints:
    """The same neurons in the order of their cells."""
    neurons = _run(axis, origin)
    return neurons[np.argsort(neurons % axis.cells)]


def _place(axis: Axis, origin: int) -> dict[int, int]:
    return dict(enumerate(_seated(axis, origin).tolist()))


def _joins(axis: Axis, neuron_in: dict[int, int]) -> int:
    """A link conducts only where the next cell holds the next neuron of the mesh."""
    mask = 0
    for cell, neuron in neuron_in.items():
        neighbour = (neuron + 1) % axis.neurons if axis.periodic else neuron + 1
        if neuron_in.get((cell + 1) % axis.cells) == neighbour:
            mask |= 1 << cell
    return mask
