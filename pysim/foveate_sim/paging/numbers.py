"""The number formats of a paged machine: doubles, or words of the machine's own widths."""

import numpy as np
from numpy.typing import ArrayLike

from foveate_model.machine import Words
from foveate_model.types import Floats
from foveate_sim.kernels.paging import Format, Grid, round_all

DOUBLES = Format(*[Grid(0.0, np.inf)] * len(Format._fields))


def fixed_point(words: Words) -> Format:
    return Format(
        weight=_grid(words.weight_bits, whole_bits=2),
        state=_grid(words.state_bits, whole_bits=4),
        output=_grid(words.output_bits, whole_bits=2),
        level=_grid(words.state_bits, whole_bits=8),
        # A score has no sign, which leaves one more bit.
        score=_grid(words.score_bits + 1, whole_bits=3),
    )


def _grid(bits: int, whole_bits: int) -> Grid:
    """The whole bits include the sign. The most negative code is left out, for symmetry."""
    scale = 2.0 ** (bits - whole_bits)
    return Grid(scale, (2 ** (bits - 1) - 1) / scale)


def quantised(values: ArrayLike, grid: Grid) -> Floats:
    copy = np.array(values, dtype=np.float64, ndmin=1)
    round_all(copy, grid)
    return copy
