"""The cross-check of a problem's own circuit, phase by phase.

The model restarts at each phase, and after each τ of the phase's free variables. Where that
leaves the tolerance, the model is asked whether it magnified the error itself.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from foveate.verify.circuits.crosscheck import (
    NUDGE,
    CrossCheck,
    follow,
    follow_sensitive_span,
    swing_errors,
)
from foveate.verify.circuits.detector_check import wrong_readings
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.machines.sequencing.nodes import settled_node
from foveate_model.network.network import Interval
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats
from foveate_sim.reference import Reference
from foveate_spice.run.probes import MeasuredInterval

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

    part: ClassVar[str] = "neuron"

    def __str__(self) -> str:
        name = f" ({self.phase_name})" if self.phase_name else ""
        return f"{self.part} {self.neuron} in phase {self.phase}{name} of cycle {self.cycle}"


class DetectorDisagreement(Disagreement):
    """A wrong reading of a self-timed phase's detector, whose node stands for the `neuron`."""

    part = "detector"


@dataclass(frozen=True)
class Comparison:
    """The model's state and the worst error, at each of the circuit's points in an interval."""

    measured: MeasuredInterval
    model: Floats
    errors: Floats


class GatedReference(Reference):
    """The reference integrator at a fine tolerance, with gates that a sequencer may override."""

    def __init__(
        self, problem: Problem, noise: Noise, non_idealities: NonIdealities | None, enables: Enables
    ) -> None:
        super().__init__(problem, noise, _MODEL_TOLERANCE, non_idealities)
        self._enables = enables

    def free_neurons(self, interval: Interval, held: Floats) -> Bools:
        is_free, decided = super().free_neurons(interval, held), self._enables.get(interval, {})
        is_free[list(decided)] = list(decided.values())
        return is_free


class PhaseCheck(CrossCheck[Disagreement]):
    """A cross-check with an error for each interval. `swings` has a row for u and one for v."""

    def __init__(self, reference: GatedReference, swings: Floats, tolerance: float) -> None:
        super().__init__(tolerance)
        self.reference, self._swings = reference, swings

    def compare(self, measured: MeasuredInterval) -> Comparison:
        network, interval = self.reference.network, measured.interval
        errors = self._errors(measured, model := self._follow(measured))
        if errors.max(initial=0) > self.tolerance:
            is_beyond = errors.max(axis=1) > self.tolerance
            errors = self._errors(measured, model := self._follow(measured, is_beyond))
        place = interval.stage.number, interval.stage.phase.name, interval.cycle + 1
        if measured.settled is not None:
            is_free = self.reference.free_neurons(interval, measured.states[0])
            errors = np.column_stack([errors, wrong_readings(network, measured, is_free)])

        def locate(point: int, column: int) -> Disagreement:
            if column < network.size:
                return Disagreement(network.label(column), *place)
            return DetectorDisagreement(settled_node(interval.stage.number), *place)

        return Comparison(measured, model, self.record(errors, locate))

    def _errors(self, measured: MeasuredInterval, model: Floats) -> Floats:
        # In the dead time the gain moves on to its next value, so only u is judged there.
        outputs = self.reference.network.all_outputs(model, measured.interval.gain)
        outputs = np.where(measured.in_phase[:, None], outputs, measured.outputs)
        return swing_errors((measured.states, measured.outputs), (model, outputs), self._swings)

    def _follow(self, measured: MeasuredInterval, is_beyond: Bools | None = None) -> Floats:
        """Each span with a point that `is_beyond` the tolerance is taken to be sensitive."""
        interval, held = measured.interval, measured.states[0]

        def advance(points: slice, start: Floats) -> Floats:
            times = measured.times[points]

            def onwards(rest: slice, u: Floats) -> Floats:
                return self.reference.advance(interval, times[rest], u, held)

            try:
                if is_beyond is None or not is_beyond[points][1:].any():
                    return onwards(slice(None), start)
                nudges = NUDGE * self._swings[0] * self.reference.free_neurons(interval, held)
                return follow_sensitive_span(measured.states[points], onwards, nudges)
            except InputError:
                # A faulty circuit can reach states that the model has no meaning for.
                if self.disagreement is None:
                    raise
                return measured.states[points]

        model = follow(measured.states, _restarts(measured), advance)
        if (chip := self.reference.chip) is None:
            return model
        # The leakage goes on for as long as the wait does, which a sequencer's contest lengthens.
        is_free = self.reference.free_neurons(measured.interval, measured.states[0])
        return model + chip.hold(np.outer(measured.opened, is_free), measured.waited[:, None])


def _restarts(measured: MeasuredInterval) -> Iterator[int]:
    times, interval, point = measured.times, measured.interval, 0
    while (
        point < len(times) and times[point] < interval.end - 1e-3 * interval.stage.tau
    ) or not point:
        yield point
        point = int(np.searchsorted(times, times[point] + interval.stage.tau))
