"""The reference integrator as a stepper: one replica to a batch."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foveate_model.network.network import Interval
from foveate_model.network.noise import Noise
from foveate_model.network.observers import WinnerCount
from foveate_model.support.types import Bools, Floats
from foveate_sim.reference import Reference
from foveate_sim.solvers.steppers.base import (
    BatchReport,
    IntegratingBatch,
    Stepper,
    Watch,
    warm_start,
)


class ReferenceStepper(Stepper):
    """Runs any objective, in Python."""

    name, lanes, is_compiled, follows_schedule = "reference", 1, False, True

    def start(self, seed: int, first: int, length: int) -> "ReferenceBatch":
        problem = self.problem
        if length != problem.schedule.cycles:
            problem = replace(problem, schedule=replace(problem.schedule, cycles=length))
        return ReferenceBatch(self, Reference(problem, Noise(seed, first)))


class ReferenceBatch(IntegratingBatch):
    def __init__(self, stepper: ReferenceStepper, reference: Reference) -> None:
        self.stepper, self._reference = stepper, reference
        self._winners = WinnerCount(reference.network)
        self._start: Floats | None = None
        self.monitor = reference.problem.monitor(np.zeros((reference.network.size, 1)))

    @property
    def _duration(self) -> float:
        return self._reference.problem.schedule.cycles * self._reference.network.cycle_duration

    def start_from(self, spins: Bools) -> None:
        problem, noise = self._reference.problem, self._reference.noise
        u = problem.network.initial_state(problem.schedule.gains()[0], noise)
        schedule, u = warm_start(problem, problem.schedule, u[:, None], spins)
        self._reference.problem, self._start = replace(problem, schedule=schedule), u[:, 0]

    def advance(self, slices: int = 1) -> Iterator[float]:
        self._reference.on_step = self._follow
        samples = 2 + (slices - 1) // (
            self._reference.problem.schedule.cycles * len(self._reference.network.cycle)
        )
        for stretch in self._reference.run(samples, self._start):
            for time, u in zip(stretch.times[1:-1], stretch.states[1:-1], strict=True):
                self._note(stretch.interval, u)
                yield time / self._duration
            self._note(stretch.interval, stretch.states[-1])
            self._winners.observe(stretch.interval, stretch.states[-1], stretch.states[0])
            is_done = self._sample(self._u[:, None], stretch.interval.end)
            yield min(stretch.interval.end / self._duration, 1.0)
            if is_done:
                return

    def stop(self) -> None:
        self._sample(self._u[:, None], self.interval.end)

    def relax(self, span: Interval, end: float, u: Floats, focus: Bools, watch: Watch) -> Floats:
        self._reference.on_step = lambda interval, time, u: watch(time)
        states = self._reference.advance(span, np.array([span.start, end]), u, u, focus)
        self._note(span, states[-1])
        return self._u

    def _follow(self, interval: Interval, time: float, u: Floats) -> None:
        if time < interval.end:
            self._note(interval, u)
            self.watch(time / self._duration)

    def _note(self, interval: Interval, u: Floats) -> None:
        self._u, self.interval = u, interval
        self.gain, self.updates = interval.gain, self._reference.updates

    def state(self, lane: int) -> Floats:
        return self._u

    def report(self) -> BatchReport:
        network, warnings = self._reference.network, tuple(self._winners.warnings())
        cycles, steps = self.interval.cycle + 1, self.updates // max(network.size, 1)
        return self._monitored(BatchReport(None, cycles, warnings, steps, self.interval.end))
