"""What every stepper offers: batches of replicas that advance in short slices."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_sim.kernels.lanes import LANES

MAX_STEPS = MAX_REPLICAS = 2**31

# Work is counted in multiply-adds of whole vectors, of which a core does about 10⁹ a second.
SLICE_WORK = 3_000_000
QUICK_WORK = 200_000_000
_MOST_QUICK_BATCHES = 16
_NEURONS_AT_ONCE = 2**23  # in the batches of one wave, so that more cores take no more memory

Watch: TypeAlias = Callable[[float], None]
"""Told now and then how far some work has come. It may raise, to end that work."""


def unwatched(fraction: float) -> None:
    """The `Watch` of a caller that will wait."""


@dataclass(frozen=True)
class Report:
    """What a batch ran. A count that played no part is None."""

    steps: int | None = None
    cycles: int | None = None
    warnings: tuple[str, ...] = ()


class Batch(ABC):
    """Replicas that run together. `updates` counts the neuron steps that each has taken.

    A batch whose slices may be long tells its `watch` the fraction done within them. It may tell
    it 0 once, to mark the end of a set-up that a longer run would not lengthen.
    """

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

    @abstractmethod
    def energies(self) -> Floats:
        """Each replica's objective now, up to a constant."""

    def costs(self) -> Floats:
        """What ranks the replicas at the end: least is best, and an infeasible one is infinite."""
        return self.energies()

    @abstractmethod
    def report(self) -> Report: ...


class Stepper(ABC):
    """A run's length is counted in steps if it is coarse, and otherwise in cycles.

    `usual_length` and `usual_replicas` give a good answer quickly. With time to spare, a run grows
    to `useful_length`, beyond which more replicas serve better. A run shorter than `least_length`
    gives a poor answer. There is room for `most_batches` at once.
    """

    name: ClassVar[str]
    lanes: ClassVar[int] = LANES
    is_compiled: ClassVar[bool] = True
    usual_length: int
    useful_length: int
    least_length = 1

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.most_batches = max(_NEURONS_AT_ONCE // max(problem.network.size, 1), 1)

    @abstractmethod
    def start(self, seed: int, first: int, length: int) -> Batch:
        """The batch that starts with replica `first`."""

    def usual_replicas(self, length: int) -> int:
        return 1


class CoarseStepper(Stepper):
    """`work` is that of one step of one batch."""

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
        stride = max(min(SLICE_WORK // (self.stepper.work + 100), self.steps // slices), 1)
        for first in range(0, self.steps, stride):
            last = min(first + stride, self.steps)
            self._take((first, last, self.steps))
            self.updates = last * self.stepper.problem.network.size
            yield last / self.steps

    def report(self) -> Report:
        return Report(steps=self.steps)


def answer_cost(problem: Problem, u: Floats, gain: float) -> float:
    value = problem.answer(u, gain).value
    return np.inf if value is None else -value if problem.sense == "max" else value
