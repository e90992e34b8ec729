"""Checks on the numbers and choices that users give. Each returns the plain Python value."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from foveate_model.errors import InputError


def require_positive(what: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{what} is {value!r:.60}; give a number above 0")
    return float(value)


def require_non_negative(what: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{what} is {value!r:.60}; give a number of at least 0")
    return float(value)


def require_count(what: str, value: Any, *, least: int = 1, most: int | None = None) -> int:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_whole or int(value) < least or (most is not None and int(value) > most):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{what} is {value!r:.60}; give a whole number {bounds}")
    return int(value)


def require_choice(what: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        *others, last = choices
        raise InputError(f"{what} is {value!r:.60}; give {', '.join(others)} or {last}")
    return value
