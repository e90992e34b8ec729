"""Facts about each row of a compressed sparse matrix."""

import numpy as np
from scipy.sparse import csr_array

from foveate_model.support.types import Floats, Ints


def row_lengths(matrix: csr_array) -> Ints:
    """The number of entries in each row."""
    counts: Ints = np.diff(matrix.indptr)
    return counts


def entry_rows(matrix: csr_array) -> Ints:
    """The row of each entry."""
    return np.repeat(np.arange(matrix.shape[0]), row_lengths(matrix))


def smallest_entries(matrix: csr_array) -> Floats:
    """The least size in each row, or 0 if it is empty."""
    least = np.full(matrix.shape[0], np.inf)
    np.minimum.at(least, entry_rows(matrix), np.abs(matrix.data))
    return np.where(np.isfinite(least), least, 0)
