"""What the coarse steppers for problems with constraints share: their lengths and their monitor."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.constrained.monitor import ConstraintMonitor
from foveate_model.problems.constrained.multipliers import BITS
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.instance import Answer
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_sim.kernels.lanes import Singles
from foveate_sim.solvers.steppers.base import (
    MAX_STEPS,
    BatchReport,
    CoarseBatch,
    CoarseStepper,
    ReplicaAnswers,
    steps_per_slice,
)

# The work of a usual run. One that can tell that it is done may search for longer.
_USUAL_WORK, _SEARCH_WORK = 1_000_000_000, 5_000_000_000
_LEAST_STEPS, _STEPS_PER_SQUARED_BIT = 1000, 50
_WORK_OF_A_NEURON = 6
_LEAST_SLICE, _SLICE_GROWTH = 2, 8


class ConstrainedStepper(CoarseStepper):
    """A state has the bits first, above 0 where they are 1. No step depends on a run's length."""

    readout, is_anytime = "best", True

    def __init__(self, source: Solvable, instance: ConstrainedInstance, dynamics: Dynamics) -> None:
        self._given, self.source, self.instance = source, instance, instance
        self.system = system = instance.system
        self.dynamics, self.solution_bytes = str(dynamics), system.size // 8
        self.size = system.neurons
        self.work = 2 * system.entries + 6 * system.rows.nnz + _WORK_OF_A_NEURON * self.size
        budget = _USUAL_WORK if system.weights.any() else _SEARCH_WORK
        steps = min(budget // (self.work + 1), _STEPS_PER_SQUARED_BIT * system.size**2)
        self.usual_length, self.useful_length = max(steps, _LEAST_STEPS), MAX_STEPS

    @cached_property
    def problem(self) -> Problem:  # type: ignore[override]
        return formulate(self._given)

    def usual_replicas(self, length: int) -> int:
        return self.lanes

    def answer(self, u: Floats, gain: float) -> Answer:
        return self.instance.corner_answer(u[: self.system.size] > 0)

    def by_name(self, u: Floats) -> dict[str, Floats]:
        return {BITS: u[: self.system.size]}


class ConstrainedBatch(CoarseBatch):
    """`variables` are the kernel's arrays by name, with the bits as `BITS`."""

    stepper: ConstrainedStepper
    monitor: ConstraintMonitor

    def __init__(self, stepper: ConstrainedStepper, steps: int, **variables: Singles) -> None:
        super().__init__(stepper, steps)
        self.variables, self.taken = variables, 0
        self.monitor = ConstraintMonitor(stepper.system, slice(None), variables[BITS])
        self.monitor.sample(variables[BITS])

    def advance(self, slices: int = 1) -> Iterator[float]:
        """The slices grow slowly, so that a run stops soon after it is solved."""
        longest = min(steps_per_slice(self.stepper.work), max(self.steps // slices, 1))
        self.watch(0)
        while self.taken < self.steps:
            first = self.taken
            last = min(first + min(max(first // _SLICE_GROWTH, _LEAST_SLICE), longest), self.steps)
            self._take((first, last, self.steps))
            self.taken, self.updates = last, last * self.stepper.size
            self.monitor.note(last)
            yield last / self.steps
            if self.monitor.are_solved[: self.wanted].all():
                return

    def stop(self) -> None:
        self.steps = max(self.taken, 1)

    def state(self, lane: int) -> Floats:
        return self._with_multipliers(self.variables[BITS][:, lane])

    def readout(self, lane: int) -> Floats:
        return self._with_multipliers(self.monitor.states[:, lane])

    def _with_multipliers(self, bits: Any) -> Floats:
        """As the problem's own network lays out its state. The multipliers are left at 0."""
        return np.pad(bits.astype(np.float64), (0, self.stepper.size - len(bits)))

    def costs(self) -> Floats:
        return self.monitor.ranks

    def answers(self, costs: Floats) -> ReplicaAnswers:
        instance, bits = self.stepper.instance, self.monitor.states.T[: len(costs)] > 0
        values = [instance.corner_answer(own).value for own in bits]
        return ReplicaAnswers(values, [partial(_unpacked, instance, np.packbits(x)) for x in bits])

    def waveforms(self, lane: int) -> dict[str, Floats]:
        own = {name: x[:, lane].astype(np.float64) for name, x in self.variables.items() if len(x)}
        return {"broken": np.array(self.monitor.broken[lane]), **own}

    def report(self) -> BatchReport:
        taken = self.monitor.mean_duration(self.wanted)
        return BatchReport(self.steps, steps_taken=taken, broken=self.monitor.history)


def _unpacked(instance: ConstrainedInstance, packed: Any) -> Any:
    return instance.solution(np.unpackbits(packed, count=instance.variables) > 0)
