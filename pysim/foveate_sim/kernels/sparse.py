"""Sparse matrices as the kernels read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from foveate_sim.kernels.lanes import Lanes, Singles, Words, inlined, load, splat, zeros


class CsrMatrix(NamedTuple):
    """Compressed rows. `weights` is flat, or has the lanes as a second axis if they differ."""

    starts: Words
    columns: Words
    weights: Singles


def rows_of(matrix: csr_array) -> CsrMatrix:
    return CsrMatrix(
        matrix.indptr.astype(np.uint32),
        matrix.indices.astype(np.uint32),
        matrix.data.astype(np.float32),
    )


def with_lanes(rows: CsrMatrix, chips: Sequence[ArrayLike]) -> CsrMatrix:
    """The same pattern, with its own weights in each lane."""
    weights = zeros(len(rows.columns))
    weights[:] = np.transpose(np.array(chips))
    return rows._replace(weights=weights)


@inlined
def weighted_sum(rows: CsrMatrix, row: int, signals: Singles) -> Lanes:
    starts, columns, weights = rows
    # An unsigned index spares numba its test for a negative one.
    k, end = np.int64(starts[np.uint64(row)]), np.int64(starts[np.uint64(row + 1)])
    # Two sums, so that an addition need not wait for the one before.
    first = second = splat(0.0)
    while k + 1 < end:
        first += load(weights, k) * load(signals, columns[np.uint64(k)])
        second += load(weights, k + 1) * load(signals, columns[np.uint64(k + 1)])
        k += 2
    if k < end:
        first += load(weights, k) * load(signals, columns[np.uint64(k)])
    return first + second
