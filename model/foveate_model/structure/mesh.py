"""Find the grid in a matrix of couplings whose neurons are numbered row by row."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Mesh:
    """Neuron y·width + x is linked to its four neighbours at most. A periodic axis wraps round."""

    height: int
    width: int
    periodic_y: bool
    periodic_x: bool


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
            return Mesh(height, width, bool(wraps_y.any()), bool(wraps_x.any()))
    return None
