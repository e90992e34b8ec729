"""Sparse matrices as the kernels read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.lanes import (
    Bytes,
    Lanes,
    Singles,
    Words,
    convert,
    if_zero,
    inlined,
    kernel,
    load,
    load_wide,
    splat,
    splat_wide,
    store,
    zeros,
)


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
def span_of(rows: CsrMatrix, row: int) -> tuple[int, int]:
    """Where a row's entries start and end."""
    # An unsigned index spares numba its test for a negative one.
    return np.int64(rows.starts[np.uint64(row)]), np.int64(rows.starts[np.uint64(row + 1)])  # type: ignore[return-value]


@inlined
def weighted_sum(rows: CsrMatrix, row: int, signals: Singles) -> Lanes:
    (_, columns, weights), (k, end) = rows, span_of(rows, row)
    # Two sums, so that an addition need not wait for the one before.
    first = second = splat(0.0)
    while k + 1 < end:
        first += load(weights, k) * load(signals, columns[np.uint64(k)])
        second += load(weights, k + 1) * load(signals, columns[np.uint64(k + 1)])
        k += 2
    if k < end:
        first += load(weights, k) * load(signals, columns[np.uint64(k)])
    return first + second


@kernel
def colour(couplings: CsrMatrix, colours: Ints, taken_by: Ints) -> None:
    """Give each neuron the first colour that no earlier neighbour has. Both arrays start at −1."""
    for i in range(len(colours)):
        for k in range(np.int64(couplings.starts[i]), np.int64(couplings.starts[i + 1])):
            if couplings.columns[k] < i:
                taken_by[colours[couplings.columns[k]]] = i
        colours[i] = 0
        while taken_by[colours[i]] == i:
            colours[i] += 1


@kernel
def wide_energies(
    couplings: tuple[Ints, Ints, Floats], fields: Floats, is_up: Bytes, energies: Floats
) -> None:
    """½sᵀJs + hᵀs in double precision, from the starts, columns and weights of J's rows."""
    starts, columns, weights = couplings
    total = convert(splat_wide(0), np.float64)
    for i in range(len(fields)):
        field = load_wide(fields, i)
        for k in range(starts[i], starts[i + 1]):
            j = columns[np.uint64(k)]
            if j < i:
                weight = load_wide(weights, k)
                field = if_zero(load_wide(is_up, j), field - weight, field + weight)
        total = if_zero(load_wide(is_up, i), total - field, total + field)
    store(energies, 0, total)
