"""The reference integrator as a stepper: one replica to a batch."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foveate_model.network.network import Interval
from foveate_model.network.noise import Noise
from foveate_model.network.observers import WinnerCount
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_sim.reference import Reference
from foveate_sim.solvers.steppers.base import Batch, Report, Stepper, answer_cost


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
        self._duration = problem.schedule.cycles * sum(
            x.phase.duration for x in problem.network.cycle
        )

    def advance(self, slices: int = 1) -> Iterator[float]:
        self._reference.on_step = self._follow
        for stretch in self._reference.run():
            self._note(stretch.interval, stretch.states[-1])
            self._winners.observe(self._last, self._u, stretch.states[0])
            yield min(self._last.end / self._duration, 1.0)

    def _follow(self, interval: Interval, time: float, u: Floats) -> None:
        if time < interval.end:
            self._note(interval, u)
            self.watch(time / self._duration)

    def _note(self, interval: Interval, u: Floats) -> None:
        self._u, self._last = u, interval
        self.gain, self.updates = interval.gain, self._reference.updates

    def state(self, lane: int) -> Floats:
        return self._u

    def energies(self) -> Floats:
        with np.errstate(all="ignore"):
            return np.array([self._problem.energy.objective(self._u, self.gain)])

    def costs(self) -> Floats:
        return np.array([answer_cost(self._problem, self._u, self.gain)])

    def report(self) -> Report:
        return Report(cycles=self._last.cycle + 1, warnings=tuple(self._winners.warnings()))
