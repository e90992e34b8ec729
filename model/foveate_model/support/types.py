"""Type names used throughout."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Shape: TypeAlias = tuple[int, ...]

Progress: TypeAlias = Callable[[str, float], None]
"""Told the name of the work in hand and the fraction of it that is done."""


def no_progress(work: str, fraction: float) -> None:
    """The `Progress` of a caller that is not watching."""
