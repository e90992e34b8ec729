"""A circuit against the model, phase by phase.

These networks amplify tiny differences at a bifurcation, so only short spans are judged: the model
restarts from the circuit's state at each phase, and after each τ of the phase's free variables.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.network.network import Interval
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats
from foveate_sim.reference import Reference
from foveate_spice.run.probes import Measurement

TOLERANCES = {"ideal": 1e-4, "opamp": 1e-2, "sky130": 5e-2}
_MODEL_TOLERANCE = 1e-8

Enables = Mapping[Interval, Mapping[int, bool]]
"""Whether a neuron is free in an interval, where a sequencer decides that and not a latch."""


@dataclass(frozen=True)
class Disagreement:
    """Where the circuit first left the model. Phases and cycles count from 1."""

    neuron: str
    phase: int
    phase_name: str | None
    cycle: int

    def __str__(self) -> str:
        name = f" ({self.phase_name})" if self.phase_name else ""
        return f"neuron {self.neuron} in phase {self.phase}{name} of cycle {self.cycle}"


@dataclass(frozen=True)
class Comparison:
    """At each of the circuit's points in an interval: the model's state, and the worst error."""

    measured: Measurement
    model: Floats
    errors: Floats


class Model(Reference):
    """The reference integrator as it judges a circuit."""

    def __init__(
        self, problem: Problem, noise: Noise, non_idealities: NonIdealities | None, enables: Enables
    ) -> None:
        super().__init__(problem, noise, _MODEL_TOLERANCE, non_idealities)
        self._enables = enables

    def free_neurons(self, interval: Interval, held: Floats) -> Bools:
        is_free, decided = super().free_neurons(interval, held), self._enables.get(interval, {})
        is_free[list(decided)] = list(decided.values())
        return is_free


@dataclass
class CrossCheck:
    """`swings` has a row for the neurons' states and one for their outputs.

    `errors` has the largest in each interval so far.
    """

    reference: Model
    swings: Floats
    tolerance: float
    errors: list[float] = field(default_factory=list, init=False)
    disagreement: Disagreement | None = field(default=None, init=False)

    @property
    def max_error(self) -> float:
        return max(self.errors)

    def compare(self, measured: Measurement) -> Comparison:
        network, interval = self.reference.network, measured.interval
        model = self._follow(measured)
        errors = np.abs(model - measured.states) / self.swings[0]
        # In the dead time the gain moves on to its next value, so only u is judged there.
        outputs = np.abs(network.all_outputs(model, interval.gain) - measured.outputs)
        errors = np.maximum(errors, outputs / self.swings[1] * measured.in_phase[:, None])

        worst = errors.max(axis=1, initial=0)
        self.errors.append(float(worst.max()))
        if self.disagreement is None and self.errors[-1] > self.tolerance:
            # The first to stray is the cause, and those that it drives follow.
            neuron = network.label(int(errors[np.argmax(worst > self.tolerance)].argmax()))
            stage = interval.stage
            self.disagreement = Disagreement(
                neuron, stage.number, stage.phase.name, interval.cycle + 1
            )
        return Comparison(measured, model, worst)

    def _follow(self, measured: Measurement) -> Floats:
        model = measured.states.copy()
        for first, last in pairwise([*_restarts(measured), len(model) - 1]):
            times, start = measured.times[first : last + 1], measured.states[first]
            try:
                states = self.reference.advance(measured.interval, times, start, measured.states[0])
            except InputError:
                # A faulty circuit can reach states that the model has no meaning for.
                if self.disagreement is None:
                    raise
            else:
                model[first + 1 : last + 1] = states[1:]
        if (chip := self.reference.chip) is None:
            return model
        # The leakage goes on for as long as the wait does, which a sequencer's contest lengthens.
        is_free = self.reference.free_neurons(measured.interval, measured.states[0])
        return model + chip.hold(np.outer(measured.opened, is_free), measured.waited[:, None])


def _restarts(measured: Measurement) -> Iterator[int]:
    times, interval, point = measured.times, measured.interval, 0
    while (
        point < len(times) and times[point] < interval.end - 1e-3 * interval.stage.tau
    ) or not point:
        yield point
        point = int(np.searchsorted(times, times[point] + interval.stage.tau))
