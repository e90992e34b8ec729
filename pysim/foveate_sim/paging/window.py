"""A torus's window on its mesh: the neuron in each cell, and the switches."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from foveate_model.machines.axis import Axis
from foveate_model.machines.machine import Machine
from foveate_model.support.types import Ints


@dataclass(frozen=True)
class Switches:
    """Bit masks, as on the array port. Bit i of a join links cell i to the next, end-around."""

    column_enable: int
    row_enable: int
    column_join: int
    row_join: int


class Window:
    """The part of the mesh that the array holds, for any origin."""

    def __init__(self, machine: Machine) -> None:
        self._x, self._y = machine.axes

    def neurons_at(self, x: int, y: int) -> Ints:
        """The window with its origin nearest (x, y), as the mesh's row-major numbers."""
        neurons: Ints = _run(self._y, y)[:, None] * self._x.neurons + _run(self._x, x)
        return neurons.ravel()

    def lines_at(self, x: int, y: int) -> tuple[Ints, Ints]:
        """That window's x in each enabled column of cells, and its y in each enabled row."""
        return _by_cell(self._x, x), _by_cell(self._y, y)

    def switches_at(self, x: int, y: int) -> Switches:
        columns, rows = (lines.tolist() for lines in self.lines_at(x, y))
        return Switches(
            column_enable=(1 << len(columns)) - 1,
            row_enable=(1 << len(rows)) - 1,
            column_join=_joins(self._x, dict(enumerate(columns))),
            row_join=_joins(self._y, dict(enumerate(rows))),
        )


def block_origins(machine: Machine) -> list[range]:
    """Along x and along y, the origins of the windows that tile the mesh."""
    return [range(0, axis.neurons, axis.span) for axis in machine.axes]


@lru_cache(maxsize=4096)
def _run(axis: Axis, origin: int) -> Ints:
    """The window's neurons along one axis, from its origin on."""
    return (min(max(origin, 0), axis.last_origin) + np.arange(axis.span)) % axis.neurons


@lru_cache(maxsize=4096)
def _by_cell(axis: Axis, origin: int) -> Ints:
    """The same neurons in the order of their cells."""
    neurons = _run(axis, origin)
    return neurons[np.argsort(neurons % axis.cells)]


def _joins(axis: Axis, neuron_in: dict[int, int]) -> int:
    """A link conducts only where the next cell holds the next neuron of the mesh."""
    mask = 0
    for cell, neuron in neuron_in.items():
        neighbour = (neuron + 1) % axis.neurons if axis.periodic else neuron + 1
        if neuron_in.get((cell + 1) % axis.cells) == neighbour:
            mask |= 1 << cell
    return mask
