"""A problem's clauses, rows and cost in whole numbers, as its sequencer's monitor holds them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from foveate_model.problems.constrained.system import ConstraintSystem
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats

MAX_ENTRIES = 100_000
_MOST_DECIMALS = 6
_FRACTION_BITS = 44

Terms = list[tuple[int, int]]
"""Each is a signal's number, and its weight or its sign."""


class WholeRow(NamedTuple):
    """A bound that is None is none."""

    terms: Terms
    lower: int | None
    upper: int | None


class MonitorWords:
    """The signals are the `size` bits, and then whether each of the `soft` clauses is broken.

    `least_cost` is one that no state is below.
    """

    def __init__(self, system: ConstraintSystem) -> None:
        if not 0 < system.size <= system.entries + system.size <= MAX_ENTRIES:
            raise InputError(
                f"the problem has {system.size + system.entries:,} bits, literals and "
                f"coefficients, and a monitor takes from 1 to {MAX_ENTRIES:,}; use another problem"
            )
        self.size = system.size
        self.clauses, self.soft = (
            [list(zip(signals, map(int, signs), strict=True)) for signals, signs in _rows(x)]
            for x in (system.clauses, system.soft)
        )
        bounds = zip(_rows(system.rows), system.lower, system.upper, strict=True)
        self.rows = [_whole(*row, lower, upper) for row, lower, upper in bounds]
        costly = np.flatnonzero(system.weights)
        self.cost = _whole((self.size + costly).tolist(), system.weights[costly]).terms
        self.least_cost = sum(w for k, w in self.cost if w < 0 or not self.soft[k - self.size])

    def cost_if_feasible(self, bits: int) -> int | None:
        def is_broken(clause: Terms) -> bool:
            return all((bits >> k & 1) != (sign > 0) for k, sign in clause)

        signals = [bits >> k & 1 for k in range(self.size)] + list(map(is_broken, self.soft))
        for terms, lower, upper in self.rows:
            total = sum(weight * signals[k] for k, weight in terms)
            if (lower is not None and total < lower) or (upper is not None and total > upper):
                return None
        is_feasible = not any(map(is_broken, self.clauses))
        return sum(weight * signals[k] for k, weight in self.cost) if is_feasible else None


def _rows(matrix: csr_array) -> list[tuple[list[int], Floats]]:
    columns, values = (np.split(x, matrix.indptr[1:])[:-1] for x in (matrix.indices, matrix.data))
    return [(own.tolist(), x) for own, x in zip(columns, values, strict=True)]


def _whole(
    signals: Sequence[int], weights: Floats, lower: float = -math.inf, upper: float = math.inf
) -> WholeRow:
    """Scaled by a power of ten if that makes the weights whole, or else rounded to many bits."""
    scales = (10.0**decimals for decimals in range(_MOST_DECIMALS + 1))
    scale = next(
        (x for x in scales if np.allclose(x * weights, np.rint(x * weights), rtol=1e-14, atol=0)),
        2.0**_FRACTION_BITS / (np.abs(weights).max(initial=0) or 1),
    )
    return WholeRow(
        list(zip(signals, map(round, (scale * weights).tolist()), strict=True)),
        math.ceil(scale * lower) if math.isfinite(lower) else None,
        math.floor(scale * upper) if math.isfinite(upper) else None,
    )
