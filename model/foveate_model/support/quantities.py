"""Checks on the numbers and choices that users give. Each returns the plain Python value."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of


def require_positive(what: str, value: Any) -> float:
    if not 0 < _real(value) < math.inf:
        raise InputError(f"{what} is {value!r:.60}; give a number above 0")
    return float(value)


def require_non_negative(what: str, value: Any) -> float:
    if not 0 <= _real(value) < math.inf:
        raise InputError(f"{what} is {value!r:.60}; give a number of at least 0")
    return float(value)


def require_between(what: str, value: Any, least: float, most: float) -> float:
    if not least <= _real(value) <= most:
        raise InputError(f"{what} is {value!r:.60}; give a number from {least:g} to {most:g}")
    return float(value)


def require_level(what: str, value: Any) -> float:
    """A noise, a jitter or a weight."""
    return require_between(what, value, 0, 1e9)


def require_gain(what: str, value: Any) -> float:
    """The kernels hold a gain and its reciprocal in single precision."""
    return require_between(what, value, 1e-30, 1e30)


def require_taus(what: str, value: Any) -> float:
    """A time in an objective or a schedule."""
    return require_between(what, value, 1e-12, 1e9)


def require_dwell(what: str, value: Any) -> float:
    return require_between(what, value, 1e-6, 1e6)


def _real(value: Any) -> float:
    """nan, which lies in no range, for whatever is not a real number that a float can hold."""
    try:
        return float(value) if isinstance(value, Real) else math.nan
    except OverflowError:
        return math.nan


def require_count(what: str, value: Any, *, least: int = 1, most: int | None = None) -> int:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_whole or int(value) < least or (most is not None and int(value) > most):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{what} is {value!r:.60}; give a whole number {bounds}")
    return int(value)


def require_choice(what: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{what} is {value!r:.60}; give {one_of(choices)}")
    return value
