"""The reference integrator as a stepper: one replica to a batch."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foveate_model.noise import Noise
from foveate_model.observers import WinnerCount
from foveate_model.problem import Problem
from foveate_model.types import Floats
from foveate_sim.reference import Reference
from foveate_sim.steppers.base import Batch, Report, Stepper, answer_cost


class ReferenceStepper(Stepper):
    name, lanes, is_compiled = "reference", 1, False

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.usual_length = self.useful_length = problem.schedule.cycles

    def start(self, seed: int, first: int, length: int) -> "ReferenceBatch":
        problem = self.problem
        if length != problem.schedule.cycles:
            problem = replace(problem, schedule=replace(problem.schedule, cycles=length))
        return ReferenceBatch(problem, Noise(seed, first))


class ReferenceBatch(Batch):
    def __init__(self, problem: Problem, noise: Noise) -> None:
        self._problem, self._reference = problem, Reference(problem, noise)
        self._u: Floats
        self._winners = WinnerCount(problem.network)

    def advance(self, slices: int = 1) -> Iterator[float]:
        intervals = self._problem.schedule.cycles * len(self._problem.network.cycle)
        for done, stretch in enumerate(self._reference.run(), start=1):
            self._u, self._last = stretch.states[-1], stretch.interval
            self.gain, self.updates = self._last.gain, self._reference.updates
            self._winners.observe(self._last, self._u, stretch.states[0])
            yield done / intervals

    def state(self, lane: int) -> Floats:
        return self._u

    def energies(self) -> Floats:
        with np.errstate(all="ignore"):
            return np.array([self._problem.energy.objective(self._u, self.gain)])

    def costs(self) -> Floats:
        return np.array([answer_cost(self._problem, self._u, self.gain)])

    def report(self) -> Report:
        return Report(cycles=self._last.cycle + 1, warnings=tuple(self._winners.warnings()))
