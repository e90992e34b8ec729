"""What the decoders and exact scorers share."""

import math
from typing import Any

import numpy as np

from foveate_model.problems.checks import Numbers
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats, Ints, Shape


def exact_sum(*terms: Numbers) -> float:
    """Integers are summed without overflow, and floats with a single rounding."""
    values = [value for array in terms for value in array.ravel().tolist()]
    has_floats = any(array.dtype.kind == "f" for array in terms)
    return math.fsum(values) if has_floats else sum(values)


def above(outputs: Floats, threshold: float) -> Ints:
    return (np.asarray(outputs) > threshold).astype(np.int64)


def column_of_each_row(outputs: Floats) -> Ints | None:
    """The 1-based permutation that 0/1 outputs spell, or None if they spell none."""
    chosen = above(outputs, 0.5)
    if np.any(chosen.sum(axis=0) != 1) or np.any(chosen.sum(axis=1) != 1):
        return None
    return np.nonzero(chosen)[1] + 1


def as_bits(solution: Any, shape: Shape) -> Bools:
    bits = np.asarray(solution)
    if bits.shape != shape:
        raise InputError(f"the solution must have shape {shape}, not {bits.shape}")
    strays = bits[(bits != 0) & (bits != 1)]
    if strays.size:
        raise InputError(f"the solution must hold only 0 and 1, not {strays[0]}")
    return bits.astype(np.bool_)


def as_indices(permutation: Any, size: int) -> Ints:
    """The 0-based form of a 1-based permutation."""
    items = np.asarray(permutation)
    if items.ndim != 1 or not np.array_equal(np.sort(items), np.arange(1, size + 1)):
        raise InputError(f"the solution must list each of 1…{size} once")
    return items.astype(np.int64) - 1
