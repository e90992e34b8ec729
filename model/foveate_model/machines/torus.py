"""The `torus` machine: a ring of rings of cells, whose window rolls over a 4-neighbour mesh."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.machine import (
    MOST_WORDS,
    Coupler,
    FabricMachine,
    LogicEstimate,
    Pin,
    PinBit,
)
from foveate_model.network.mesh import DIRECTIONS, Mesh
from foveate_model.structure import Pageable, Unrecognised
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.types import Ints

MAX_SIDE = 1 << 10
DEFAULT_MESH = "128x128"


@dataclass(frozen=True, kw_only=True)
class Torus(FabricMachine):
    """A torus that takes any mesh within its own. Its cells are numbered row by row."""

    kind, syntax = "torus", "torus:WxH"
    logic: ClassVar[Mapping[str, LogicEstimate]] = {
        "analog": LogicEstimate(100.0, 5000, 20),
        "digital": LogicEstimate(75.0, 3500, 380),
    }
    sizes: ClassVar[Mapping[str, int]] = {"width": MAX_SIDE, "height": MAX_SIDE}
    options = FabricMachine.options | {"mesh", "membrane"}
    attentions = fabric_attentions = ("rolling", "blocks", "cyclic")
    most_cells = 1024
    steps_in_parallel = True
    digital_dwell = 16.0  # a window holds nearly all its neurons' links, so it has much to settle
    cosim_sweeps, cosim_share = 50, 1 / 4

    def holding(self, structure: Pageable) -> tuple[Self, csr_array]:
        if isinstance(structure, Quadratic):
            mesh, couplings = structure.mesh(), structure.couplings
        else:
            mesh = Mesh(structure.data.shape[1], structure.data.shape[0])
            couplings = csr_array((structure.data.size,) * 2)
        if mesh is None:
            raise Unrecognised("it needs a mesh whose neurons are numbered row by row")
        return replace(self, mesh=mesh), _on_every_link(couplings, mesh)

    def with_capacity(self, needed: Self | None, **options: Any) -> Self:
        if needed is None or "mesh" in options:
            return replace(self, mesh=Mesh.parse(options.get("mesh", DEFAULT_MESH)))
        return replace(self, mesh=Mesh(*needed._sides))

    def most_neurons(self, memory: str, **options: Any) -> int:
        if memory != "external":
            return MOST_WORDS["internal"]
        if "mesh" in options:
            return self.with_capacity(None, **options).neurons
        return min(MOST_WORDS["external"], MOST_WORDS["internal"] * self.cells)

    def require_buildable(self) -> None:
        if (blocks := math.prod(axis.blocks for axis in self.axes)) > MOST_WORDS["internal"]:
            raise InputError(
                f"{self} cuts a {self.capacity} into {blocks:,} blocks, and the fabric ranks "
                f"{MOST_WORDS['internal']:,} at most; use a larger array or a smaller mesh"
            )

    def require_room(self, needed: Self) -> None:
        both = tuple(map(max, self._sides, needed._sides))
        if both != self._sides:
            problem, held, enough = (f"{x}x{y}" for x, y in (needed._sides, self._sides, both))
            raise InputError(
                f"the problem's mesh is {problem}, and the machine holds {held}; "
                f"build it with --mesh {enough}"
            )

    def cells_for(self, needed: Self) -> Ints | None:
        (width, height), (across, down) = self.shape, needed._sides
        grid = np.arange(self.cells).reshape(height, width)
        return grid[:down, :across].ravel() if across <= width and down <= height else None

    def wiring(self) -> Iterator[Coupler]:
        width, height = self.shape
        for cell in range(self.cells):
            y, x = divmod(cell, width)
            for slot, (across, down) in enumerate(DIRECTIONS.values()):
                column, row = (x + across) % width, (y + down) % height
                if across:
                    join = PinBit("array_column_join", x if across > 0 else column)
                else:
                    join = PinBit("array_row_join", y if down > 0 else row)
                yield Coupler(cell, slot, row * width + column, join)

    def enables(self, cell: int) -> tuple[PinBit, ...]:
        row, column = divmod(cell, self.shape[0])
        return PinBit("array_column_enable", column), PinBit("array_row_enable", row)

    @property
    def turns(self) -> int:
        """The two colours of a chessboard."""
        return 2

    @property
    def capacity(self) -> str:
        return "mesh of {}x{}".format(*self._sides)

    @property
    def neurons(self) -> int:
        return self._sides[0] * self._sides[1]

    @property
    def memory_words(self) -> int:
        return self.neurons

    @property
    def slots(self) -> int:
        return len(DIRECTIONS)

    @property
    def switch_pins(self) -> tuple[Pin, ...]:
        columns, rows = self.shape
        return (
            Pin("array_column_enable", columns, "bit i: column i holds neurons"),
            Pin("array_row_enable", rows, "bit j: row j holds neurons"),
            Pin("array_column_join", columns, "bit i: column i is linked to the next"),
            Pin("array_row_join", rows, "bit j: row j is linked to the next"),
        )

    @property
    def _sides(self) -> tuple[int, int]:
        across, down = self.axes
        return across.neurons, down.neurons


def _on_every_link(couplings: csr_array, mesh: Mesh) -> csr_array:
    """A torus sets all four links of a cell, so a link that the problem lacks is a weight of 0."""
    table = np.sort(neighbour_table(mesh))
    exists = table != NO_NEIGHBOUR
    if exists.sum() == couplings.nnz:
        return couplings
    rows, columns = exists.nonzero()[0], table[exists]
    starts = np.append(0, exists.sum(axis=1).cumsum())
    return csr_array((couplings[rows, columns], columns, starts), shape=couplings.shape)
