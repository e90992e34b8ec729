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

NUDGE = 1e-6
"""A disturbance, as a share of full swing, that is far below any tolerance."""
_MOST_GROWTH = 10.0
_DISTURBED_COPIES = 3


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


def follow_sensitive_span(
    states: Floats, advance: Callable[[slice, Floats], Floats], nudges: Floats
) -> Floats:
    """The model's states over one span, in which it may magnify the least error, as in a near tie.

    Copies of the model start within `nudges` of it. Once any neuron of a copy is ten nudges away,
    each neuron that is more than one away restarts from the circuit's `states`. A fault in those
    has been magnified as much by then, and all the others are still judged over the whole span.
    """
    random, model, first, start = np.random.default_rng(0), states.copy(), 0, states[0]
    while first < len(states) - 1:
        rest = slice(first, len(states))
        own = advance(rest, start)
        model[first + 1 :] = own[1:]
        offsets = nudges * random.uniform(-1, 1, (_DISTURBED_COPIES, len(nudges)))
        spread = np.max([np.abs(advance(rest, start + x) - own) for x in offsets], axis=0)
        has_diverged = (spread[1:] > _MOST_GROWTH * nudges).any(axis=1)
        if not has_diverged.any():
            break
        points = 1 + int(has_diverged.argmax())
        first += points
        start = np.where(spread[points] > nudges, states[first], model[first])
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
