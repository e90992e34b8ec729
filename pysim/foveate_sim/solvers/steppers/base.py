"""The interface of a stepper, which runs batches of replicas in slices that can be stopped."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypeAlias

import numpy as np

from foveate_model.network.network import Interval
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Bools, Floats
from foveate_sim.kernels.lanes import LANES

MAX_STEPS = MAX_REPLICAS = 2**31

# Work is counted in multiply-adds of whole vectors, of which a core does about 10⁹ a second.
SLICE_WORK = 3_000_000
QUICK_WORK = 200_000_000
_WORK_OF_A_STEP = 100
_MOST_QUICK_BATCHES = 16
_NEURONS_AT_ONCE = 2**23  # in the batches of one wave, so that more cores take no more memory

Watch: TypeAlias = Callable[[float], None]
"""Told now and then how far some work has come. It may raise, to end that work."""


def steps_per_slice(work: int) -> int:
    """For one call of a kernel, which hears neither Ctrl-C nor a deadline. `work` is a step's."""
    return max(SLICE_WORK // (work + _WORK_OF_A_STEP), 1)


def unwatched(fraction: float) -> None:
    """The `Watch` of a caller that will wait."""


@dataclass(frozen=True)
class BatchReport:
    """What a batch ran. A count that played no part is None."""

    steps: int | None = None
    cycles: int | None = None
    warnings: tuple[str, ...] = ()


class Batch(ABC):
    """Replicas that run together. `updates` counts the neuron steps that each has taken.

    A batch whose slices may be long tells its `watch` the fraction done within them. It may tell
    it 0 once, to mark the end of a set-up that a longer run would not lengthen.
    """

    stepper: "Stepper"
    updates = 0
    gain = 1.0
    watch: Watch = staticmethod(unwatched)

    @abstractmethod
    def advance(self, slices: int = 1) -> Iterator[float]:
        """Run in about so many slices at least, none of them long. Yields the fraction done."""

    def stop(self) -> None:  # noqa: B027
        """End the run where `advance` was left, so that its state and report can be read."""

    @abstractmethod
    def state(self, lane: int) -> Floats:
        """One replica's u, to be read at the batch's `gain`."""

    def energies(self) -> Floats:
        """Each replica's objective now, up to a constant."""
        with np.errstate(all="ignore"):
            return self._measure(self.stepper.problem.energy.objective)

    def costs(self) -> Floats:
        """What ranks the replicas at the end: least is best, and an infeasible one is infinite."""
        return self._measure(partial(answer_cost, self.stepper.problem))

    @abstractmethod
    def report(self) -> BatchReport: ...

    def _measure(self, measure: Callable[[Floats, float], float]) -> Floats:
        return np.array([measure(self.state(k), self.gain) for k in range(self.stepper.lanes)])


class Stepper(ABC):
    """One way to run a network. A run's length is in cycles if it `follows_schedule`.

    `usual_length` and `usual_replicas` give a good answer quickly. With time to spare, a run grows
    to `useful_length`, beyond which more replicas serve better. A run shorter than `least_length`
    gives a poor answer. There is room for `most_batches` at once.
    """

    name: ClassVar[str]
    lanes: ClassVar[int] = LANES
    is_compiled: ClassVar[bool] = True
    follows_schedule: ClassVar[bool] = False
    least_length = 1

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.most_batches = max(_NEURONS_AT_ONCE // max(problem.network.size, 1), 1)
        self.usual_length = self.useful_length = problem.schedule.cycles

    @abstractmethod
    def start(self, seed: int, first: int, length: int) -> Batch:
        """The batch that starts with replica `first`."""

    def usual_replicas(self, length: int) -> int:
        return 1


class IntegratingBatch(Batch):
    """Follows the problem's own equations of motion, phases and schedule."""

    @abstractmethod
    def relax(self, span: Interval, end: float, u: Floats, focus: Bools, watch: Watch) -> Floats:
        """The first replica's state at the time `end`, from u, if only the focus moves."""


class CoarseStepper(Stepper):
    """A fast heuristic, whose length is in steps. `work` is that of one step of one batch."""

    name = "coarse"
    work: int

    def usual_replicas(self, length: int) -> int:
        batches = QUICK_WORK // max(self.work * length, 1)
        return LANES * min(max(batches, 1), _MOST_QUICK_BATCHES)


@dataclass
class CoarseBatch(Batch):
    """A run of equal steps, which leaves the problem's phases and schedule aside."""

    stepper: CoarseStepper
    steps: int

    @abstractmethod
    def _take(self, span: tuple[int, int, int]) -> None:
        """Take the steps from `span[0]` up to `span[1]`, of `span[2]` in all."""

    def advance(self, slices: int = 1) -> Iterator[float]:
        stride = min(steps_per_slice(self.stepper.work), max(self.steps // slices, 1))
        for first in range(0, self.steps, stride):
            last = min(first + stride, self.steps)
            self._take((first, last, self.steps))
            self.updates = last * self.stepper.problem.network.size
            yield last / self.steps

    def costs(self) -> Floats:
        return self.energies()

    def report(self) -> BatchReport:
        return BatchReport(steps=self.steps)


def answer_cost(problem: Problem, u: Floats, gain: float) -> float:
    """The value of the decoded answer, signed so that least is best."""
    value = problem.answer(u, gain).value
    return np.inf if value is None else -value if problem.sense == "max" else value
