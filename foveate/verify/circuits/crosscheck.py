"""The comparison of a circuit's waveforms with its model, for every kind of circuit.

These networks amplify tiny differences at a bifurcation, so only short spans are judged: the model
restarts from the circuit's state about once a τ. Arrays here have a row for each of ngspice's
points, and a column for each neuron.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from foveate_model.support.types import Floats

_Place = TypeVar("_Place")


def follow(
    states: Floats,
    restarts: Iterable[int],
    advance: Callable[[slice, Floats], Floats],
    breaks: Iterable[int] = (),
) -> Floats:
    """The model's states, if it takes the circuit's `states` at each of the points `restarts`.

    `advance` gives the model's states at a span of points, from its state at the first. A span also
    ends at each of the `breaks`, where an input steps, and the model goes on from its own state.
    """
    model, restarts = states.copy(), set(restarts)
    for first, last in pairwise(sorted({*restarts, *breaks, len(states) - 1})):
        start = (states if first in restarts else model)[first]
        model[first + 1 : last + 1] = advance(slice(first, last + 1), start)[1:]
    return model


def swing_errors(
    circuit: tuple[Floats, Floats], model: tuple[Floats, Floats], swings: Iterable[Floats | float]
) -> Floats:
    """The larger of the errors in u and in v, as shares of their full `swings`."""
    in_u, in_v = (np.abs(x - y) / swing for x, y, swing in zip(circuit, model, swings, strict=True))
    return np.maximum(in_u, in_v)


class CrossCheck(Generic[_Place]):
    """The verdict so far: the largest of the `errors` in each part of a run, such as a phase or a
    visit, and the place of the first `disagreement`.
    """

    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self.errors: list[float] = []
        self.disagreement: _Place | None = None

    @property
    def max_error(self) -> float:
        return max(self.errors)

    def record(self, errors: Floats, locate: Callable[[int, int], _Place]) -> Floats:
        """Add one part's errors, and return the worst at each point.

        `locate` describes a point and a neuron, if that is the first to exceed the tolerance.
        """
        errors = np.nan_to_num(errors, nan=1.0, posinf=1.0)  # which would pass any comparison
        worst: Floats = errors.max(axis=1, initial=0)
        self.errors.append(float(worst.max()))
        if self.disagreement is None and self.errors[-1] > self.tolerance:
            # The first to stray is the cause, and those that it drives follow.
            point = int(np.argmax(worst > self.tolerance))
            self.disagreement = locate(point, int(errors[point].argmax()))
        return worst
