"""The cutting of a mesh into a lattice's rows, and of those into passes.

The mesh is cut into strips, with one column for each cell. A row of a strip is a zigzag: row s has
line s of the mesh in its even cells, and line s + 1 in its odd ones. So a neuron's four neighbours
are all in rows s − 1 and s + 1, or at the edge of the next strip, for any height.
"""

from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from foveate_model.machines.streaming.program import EMPTY
from foveate_model.network.mesh import Mesh
from foveate_model.support.types import Ints

WEST, EAST, NORTH, SOUTH = range(4)
MOST_PASSES = 5
"""A row has four neighbours, so one of five passes is always free of them."""


@dataclass(frozen=True, eq=False)
class LatticeRows:
    """Rows by their address. A pass is a span of rows, none of which is another's neighbour.

    `neighbours` has the rows to each one's west, east, north and south, and `last_cells` the cell
    at its strip's east edge.
    """

    neurons: Ints
    neighbours: Ints
    last_cells: Ints
    passes: tuple[range, ...]

    def fetches(self, rows: Ints) -> int:
        """The extra reads of a pass over these rows. A row's north is mostly the last's south."""
        north, south = self.neighbours[rows, NORTH], self.neighbours[rows, SOUTH]
        return min(len(rows), 1) + int(np.count_nonzero(north[1:] != south[:-1]))


def most_rows(width: int, height: int, cells: int) -> int:
    """That any mesh within these sides can need, as it lies."""
    strips = max(-(-width // cells), 2 if width > 2 else 1)
    return strips * (height + height % 2)


def count_rows(mesh: Mesh, cells: int) -> int:
    return (len(_strip_edges(mesh, cells)) - 1) * _lines(mesh)


def cut_into_rows(grid: Ints, mesh: Mesh, cells: int, block_rows: int) -> LatticeRows:
    """`grid` has the neuron at each point of the mesh. Each pass begins at a whole block."""
    edges, lines = _strip_edges(mesh, cells), _lines(mesh)
    padded = np.full((lines, mesh.width), EMPTY)
    padded[: mesh.height] = grid
    strips, line = len(edges) - 1, np.arange(lines)
    neurons = np.full((strips, lines, cells), EMPTY)
    for strip, (first, end) in enumerate(pairwise(edges)):
        cell = np.arange(end - first)
        neurons[strip, :, : end - first] = padded[(line[:, None] + cell % 2) % lines, first + cell]
    last_cells = np.diff(edges) - 1
    neighbours = _neighbours(last_cells, lines, "x" in mesh.periodic)

    colours, passes, end = _colours(neighbours), [], 0
    addresses = np.empty(len(colours), dtype=np.int64)
    for colour in range(colours.max() + 1):
        first = end + -end % block_rows
        end = first + int(np.count_nonzero(colours == colour))
        addresses[colours == colour] = np.arange(first, end)
        passes.append(range(first, end))

    def by_address(values: Ints, unused: int) -> Ints:
        table = np.full((end, *values.shape[1:]), unused)
        table[addresses] = values
        return table

    return LatticeRows(
        by_address(neurons.reshape(-1, cells), EMPTY),
        by_address(addresses[neighbours], 0),
        by_address(last_cells.repeat(lines), 0),
        tuple(passes),
    )


def _lines(mesh: Mesh) -> int:
    """An empty line makes an open mesh's height even, which saves it a pass."""
    return mesh.height if "y" in mesh.periodic else mesh.height + mesh.height % 2


def _strip_edges(mesh: Mesh, cells: int) -> list[int]:
    """An odd ring in one strip would have its two ends in the same row."""
    is_odd_ring = "x" in mesh.periodic and mesh.width % 2 == 1
    return [*range(0, mesh.width, min(cells, mesh.width - is_odd_ring)), mesh.width]


def _neighbours(last_cells: Ints, lines: int, wraps: bool) -> Ints:
    """Of rows that are numbered strip by strip. Past an open edge, the north row stands in."""
    strips = len(last_cells)
    strip, line = np.divmod(np.arange(strips * lines), lines)

    def row(strip: Ints, line: Ints) -> Ints:
        return strip % strips * lines + line % lines

    north, south = row(strip, line - 1), row(strip, line + 1)
    west = row(strip - 1, line - last_cells[strip - 1] % 2)
    east = row(strip + 1, line + last_cells[strip] % 2)
    if not wraps:
        west, east = np.where(strip > 0, west, north), np.where(strip < strips - 1, east, north)
    return np.column_stack([west, east, north, south])


def _colours(neighbours: Ints) -> Ints:
    """Greedy, which in this order finds the two colours of a chessboard wherever there is one."""
    colours = [-1] * len(neighbours)
    for row, others in enumerate(neighbours.tolist()):
        taken = {colours[other] for other in others}
        colours[row] = next(colour for colour in count() if colour not in taken)
    return np.array(colours)
