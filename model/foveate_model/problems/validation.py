"""Turn what a user passes from Python into a problem's data, or say what is wrong with it."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from foveate_model.problems.limits import MAX_PERMUTATION, MAX_VARIABLES, check_size
from foveate_model.support.errors import InputError

Numbers: TypeAlias = NDArray[Any]
"""int64 where every number is whole, so that scores are exact; float64 otherwise."""

Matrix = TypeVar("Matrix", Numbers, sparse.csr_array)

MAX_MAGNITUDE = 2**53  # from here on a float64 skips integers
_SINGLE_ROUNDING = 2.0**-21
_DOUBLE_ROUNDING = 2.0**-44


def numbers(values: Any, what: str) -> Numbers:
    """A copy of an array of real, finite numbers."""
    try:
        array = np.asarray(values.toarray() if sparse.issparse(values) else values)
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be an array of real numbers: {error}") from None
    unusable = array[~(np.abs(array) < MAX_MAGNITUDE)]
    if unusable.size:
        raise InputError(f"{what} must be finite and below 2^53 in size, not {unusable[0]}")
    return array.astype(np.int64) if np.all(array == np.rint(array)) else array


def dense_square(matrix: Any, what: str) -> Numbers:
    """A square matrix over the items of a permutation."""
    return numbers(_square(matrix, what, MAX_PERMUTATION), what)


def sparse_square(matrix: Any, what: str) -> sparse.csr_array:
    """A square matrix with sorted indices, no repeats and no stored zeros."""
    entries = sparse.coo_array(_square(matrix, what, MAX_VARIABLES))
    # Repeats are added only once they are wide, since in their own type they could overflow.
    entries.data = numbers(entries.data, what)
    result = sparse.csr_array(entries)
    result.eliminate_zeros()
    return result


def _square(matrix: Any, what: str, limit: int) -> Any:
    if not sparse.issparse(matrix):
        matrix = numbers(matrix, what)
    if matrix.shape == (0,):
        return matrix.reshape(0, 0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{what} must be a square matrix, not one of shape {matrix.shape}")
    check_size(matrix.shape[0], limit, f"rows of {what}")
    return matrix


def symmetrised(matrix: Matrix) -> Matrix:
    """The mean of a matrix and its transpose if they differ only by rounding, or else the matrix.

    Rounding is that of single precision beside each entry, or of double beside the largest.
    """
    if matrix.dtype.kind != "f" or not matrix.size:
        return matrix
    gaps, mean = abs(matrix - matrix.T), (matrix + matrix.T) / 2
    excess = (gaps - _SINGLE_ROUNDING * abs(mean)).max()
    return mean if gaps.max() > 0 and excess <= _DOUBLE_ROUNDING * abs(mean).max() else matrix


def undirected(matrix: Matrix, what: str) -> Matrix:
    """The matrix, once it is known to be symmetric, to rounding, with a zero diagonal."""
    matrix = symmetrised(matrix)
    rows, columns = (matrix != matrix.T).nonzero()
    if rows.size:
        i, j = rows[0], columns[0]
        raise InputError(
            f"{what} must be symmetric, but [{i}, {j}] is {matrix[i, j]} and [{j}, {i}] is "
            f"{matrix[j, i]}: give both the same value"
        )
    loops = np.flatnonzero(matrix.diagonal())
    if loops.size:
        i = loops[0]
        raise InputError(
            f"{what} must have a zero diagonal, but [{i}, {i}] is {matrix[i, i]}: "
            "remove the self-loop"
        )
    return matrix
