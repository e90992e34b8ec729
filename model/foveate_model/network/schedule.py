"""How gain, noise and named parameters vary over a run. All are constant within a cycle."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from foveate_model.support.errors import InputError
from foveate_model.support.quantities import (
    require_between,
    require_count,
    require_gain,
    require_level,
    require_taus,
)
from foveate_model.support.types import Floats

MAX_CYCLES = 10_000_000
MAX_NOISE_SAMPLES = 2_000_000
MAX_PARAMETER = 1e15
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Schedule:
    """`gain` and `noise` are one value, or several spread evenly from the first cycle to the last.

    So is each of the `parameters`, by name. Between the values the gain moves geometrically, and
    the others linearly. Each sample of noise is held for `noise_hold` τ.
    """

    cycles: int = 10
    gain: float | Sequence[float] = 1.0
    noise: float | Sequence[float] = 0.0
    noise_hold: float = 1.0
    parameters: Mapping[str, float | Sequence[float]] = field(
        default_factory=dict, kw_only=True, hash=False, metadata={"since": 4}
    )

    def __post_init__(self) -> None:
        if not isinstance(self.parameters, Mapping):
            raise InputError(f"the parameters are {self.parameters!r:.60}; give a dict by name")
        in_range = partial(require_between, least=-MAX_PARAMETER, most=MAX_PARAMETER)
        checked = {
            "cycles": require_count("the number of cycles", self.cycles, most=MAX_CYCLES),
            "gain": _knots("gain", self.gain, require_gain),
            "noise": _knots("noise", self.noise, require_level),
            "noise_hold": require_taus("the noise's hold time", self.noise_hold),
            "parameters": {
                name: _knots(f"parameter {name}", values, in_range)
                for name, values in self.parameters.items()
            },
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def gains(self) -> Floats:
        """The gain in each cycle."""
        return np.exp(self._spread(np.log(self.gain)))

    def noises(self) -> Floats:
        """The noise's σ in each cycle."""
        return self._spread(np.asarray(self.noise))

    def parameter_values(self) -> dict[str, Floats]:
        """Each parameter in each cycle."""
        return {name: self._spread(np.asarray(knots)) for name, knots in self.parameters.items()}

    @property
    def last_parameters(self) -> dict[str, float]:
        """Those at which an answer is read."""
        return {name: float(np.ravel(knots)[-1]) for name, knots in self.parameters.items()}

    def tail(self, share: float) -> "Schedule":
        """Only the last `share` of the cycles."""
        last = slice(-math.ceil(share * self.cycles), None)
        gain, noise = self.gains()[last].tolist(), self.noises()[last].tolist()
        parameters = {name: x[last].tolist() for name, x in self.parameter_values().items()}
        return Schedule(len(gain), gain, noise, self.noise_hold, parameters=parameters)

    def tick_count(self, visits: int) -> int:
        """How many rows a paged machine's table has: a cycle each, if the visits suffice."""
        return min(self.cycles, visits)

    def ticks(self, visits: int) -> list[tuple[float, float, int]]:
        """A paged machine's table: each tick's gain and noise, and its share of the visits."""
        squeezed = replace(self, cycles=self.tick_count(visits))
        ends = [tick * visits // squeezed.cycles for tick in range(squeezed.cycles + 1)]
        shares = [end - start for start, end in pairwise(ends)]
        return list(zip(squeezed.gains().tolist(), squeezed.noises().tolist(), shares, strict=True))

    def noise_slot(self, start: float, end: float) -> int:
        """The number of the sample of noise that lasts through a span with no jump in it."""
        return math.floor((start + end) / 2 / self.noise_hold) % 2**32  # the hash takes 32 bits

    def noise_spans(self, start: float, end: float, noise: float) -> list[tuple[float, float]]:
        """A span, cut wherever noise of this size changes, but not a rounding error from an end."""
        first = math.floor(start / self.noise_hold + _ROUNDING) + 1
        last = math.ceil(end / self.noise_hold - _ROUNDING)
        if noise and last - first > MAX_NOISE_SAMPLES:
            raise InputError(
                f"a phase or a dwell of {end - start:g} τ takes {last - first:,} samples of noise, "
                f"and the limit is {MAX_NOISE_SAMPLES:,}; shorten it, or raise noise_hold"
            )
        jumps = [slot * self.noise_hold for slot in range(first, last)] if noise else []
        return list(pairwise([start, *jumps, end]))

    def _spread(self, knots: Floats) -> Floats:
        # A run of one cycle takes the last values, which are those that an answer is read at.
        cycles = np.linspace(1, 0, self.cycles)[::-1]
        return np.interp(cycles, np.linspace(0, 1, len(knots)), knots)


def skipped_levels(schedule: Schedule, cycles: int | None = None) -> Iterator[str]:
    """Warnings that a run of so few cycles never comes to a level's least or greatest value."""
    cycles = cycles or schedule.cycles
    run = replace(schedule, cycles=cycles)
    ramps = [("gain", schedule.gain), ("noise", schedule.noise), *schedule.parameters.items()]
    for place, (what, values) in enumerate(ramps):
        knots = np.ravel(values)
        if cycles < len(knots):
            levels = [run.gains(), run.noises(), *run.parameter_values().values()][place]
            extremes = knots.min(), knots.max()
            if not np.allclose((levels.min(), levels.max()), extremes, atol=0):
                used = " to ".join(dict.fromkeys(f"{x:.3g}" for x in (min(levels), max(levels))))
                yield (
                    f"the schedule's {what} ranges from {extremes[0]:.3g} to {extremes[1]:.3g}, "
                    f"but a run of {cycles} cycle{'s' * (cycles > 1)} has only {used}; "
                    "run more cycles"
                )


def _knots(what: str, values: Any, check: Callable[[str, Any], float]) -> tuple[float, ...]:
    knots = tuple(check(f"the {what}", value) for value in np.ravel(values).tolist())
    if not knots:
        raise InputError(f"the {what} has no values; give at least one")
    return knots
