"""Find the grid in a matrix of couplings whose neurons are numbered row by row."""

import numpy as np
from scipy.sparse import csr_array

from foveate_model.network.mesh import DIRECTIONS, Mesh
from foveate_model.support.types import Ints

NO_NEIGHBOUR = -1


def neighbour_table(mesh: Mesh) -> Ints:
    """A row for each neuron, with its neighbour in each of the `DIRECTIONS`."""
    y, x = np.divmod(np.arange(mesh.width * mesh.height)[:, None], mesh.width)
    across, down = np.transpose(list(DIRECTIONS.values()))
    x = (x + across) % mesh.width if "x" in mesh.periodic else x + across
    y = (y + down) % mesh.height if "y" in mesh.periodic else y + down
    is_inside = (x >= 0) & (x < mesh.width) & (y >= 0) & (y < mesh.height)
    return np.where(is_inside, y * mesh.width + x, NO_NEIGHBOUR)


def find_mesh(couplings: csr_array) -> Mesh | None:
    size = couplings.shape[0]
    if not size or np.diff(couplings.indptr).max() > 4:
        return None
    links = couplings.tocoo()
    low, high = np.minimum(links.row, links.col), np.maximum(links.row, links.col)
    spans = np.unique(high - low)
    # A link spans 1 or the width, or wraps round and spans the width − 1 or the size − the width.
    widths = [*spans[spans > 1], size, *(spans + 1), *(size - spans)] if len(spans) <= 4 else []
    for width in (int(width) for width in widths if size % width == 0):
        height = size // width
        down, across = high // width - low // width, np.abs(high % width - low % width)
        wraps_y = (across == 0) & (down == height - 1) & (down > 1)
        wraps_x = (down == 0) & (across == width - 1) & (across > 1)
        if np.all((down + across == 1) | wraps_y | wraps_x):
            return Mesh(width, height, "x" * bool(wraps_x.any()) + "y" * bool(wraps_y.any()))
    return None
