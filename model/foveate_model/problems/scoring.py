"""Thresholds and exact sums, for decoding and scoring solutions."""

import math
from itertools import chain
from typing import Any

import numpy as np

from foveate_model.problems.validation import Numbers
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats, Ints, Shape

_SUMMED_AT_ONCE = 2**14


def exact_sum(*terms: Numbers) -> float:
    """Integers are summed without overflow, and floats with a single rounding."""
    if all(x.dtype.kind == "i" and _cannot_overflow(x) for x in terms):
        return sum(int(array.sum(dtype=np.int64)) for array in terms)
    # A few at a time, since Python's numbers take four times the room.
    parts = (np.array_split(array.ravel(), array.size // _SUMMED_AT_ONCE + 1) for array in terms)
    values = chain.from_iterable(part.tolist() for part in chain.from_iterable(parts))
    has_floats = any(array.dtype.kind == "f" for array in terms)
    return math.fsum(values) if has_floats else sum(values)


def _cannot_overflow(integers: Numbers) -> bool:
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0))) * integers.size < 2**63


def above(outputs: Floats, threshold: float) -> Ints:
    return (np.asarray(outputs) > threshold).astype(np.int64)


def as_bits(solution: Any, shape: Shape) -> Bools:
    bits = np.asarray(solution)
    if bits.shape != shape:
        raise InputError(f"the solution must have shape {shape}, not {bits.shape}")
    invalid = bits[(bits != 0) & (bits != 1)]
    if invalid.size:
        raise InputError(f"the solution must hold only 0 and 1, not {invalid[0]}")
    return bits.astype(np.bool_)
