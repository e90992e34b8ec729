"""Weighted sums of signals. A deck and its sequencer must agree on which of their terms cancel."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

Signal = TypeVar("Signal")

# What is left of terms that cancel is rounding, and not worth a resistor.
_CANCELLED = 1e-13


def combine(terms: Iterable[tuple[float, Mapping[Signal, float]]]) -> dict[Signal, float]:
    """The sum of these multiples of sums."""
    total: dict[Signal, float] = defaultdict(float)
    for outer, form in terms:
        for signal, inner in form.items():
            total[signal] += float(outer * inner)
    least = _CANCELLED * max(map(abs, total.values()), default=0.0)
    return {signal: weight for signal, weight in total.items() if abs(weight) > least}
