"""The probability that a run reaches a target, and the time to solution that follows from it."""

import math
from collections.abc import Sequence
from functools import cache

from scipy.special import betaincinv

from foveate_model.problems.instance import Sense
from foveate_model.support.quantities import require_between

CONFIDENCE = 0.99
MOST_VALUE = 1e30
"""The largest value that a user may give as a target or as the best."""
INTERVAL_TAIL = 0.025
_ROUNDING = 1e-12


def require_target(target: float | None) -> float | None:
    return (
        None if target is None else require_between("the target", target, -MOST_VALUE, MOST_VALUE)
    )


def count_reaching(values: Sequence[float | None], target: float, sense: Sense) -> int:
    """A sum of real numbers must not miss the target by its rounding."""
    sign, slack = 1 if sense == "max" else -1, _ROUNDING * abs(target)
    return sum(
        sign * (x - target) >= (0 if isinstance(x, int) else -slack)
        for x in values
        if x is not None
    )


@cache
def interval(passed: int, tried: int) -> tuple[float, float]:
    """The exact (Clopper–Pearson) 95 % interval of the share that pass."""
    low = betaincinv(passed, tried - passed + 1, INTERVAL_TAIL) if passed else 0
    high = betaincinv(passed + 1, tried - passed, 1 - INTERVAL_TAIL) if passed < tried else 1
    return float(low), float(high)


def to_solution(each: float, success: float) -> float:
    """The cost of enough runs, at so much `each`, for one to succeed with the `CONFIDENCE`."""
    if not 0 < success < 1:
        return each if success else math.inf
    return each * max(math.log1p(-CONFIDENCE) / math.log1p(-success), 1.0)
