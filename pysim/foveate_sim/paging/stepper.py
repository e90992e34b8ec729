"""A paged machine as a stepper, so that it has replicas and time limits like the others."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from foveate_model.noise import Noise
from foveate_model.types import Floats
from foveate_sim.paging.loop import visit
from foveate_sim.paging.pager import Cost, Pager
from foveate_sim.paging.plans import Plan
from foveate_sim.paging.scene import Attention
from foveate_sim.paging.trail import Trail
from foveate_sim.steppers.base import Batch, Report, Stepper, answer_cost

_LONGEST_RUN = 100  # times the usual, where there is time to spare


@dataclass(frozen=True)
class PagedReport(Report):
    pager: Pager = field(kw_only=True)
    trail: Trail | None = field(kw_only=True)


class PagedStepper(Stepper):
    """A run's length is counted in visits. `cost` adds up the replicas that have finished."""

    name, lanes, is_compiled = "paged", 1, False

    def __init__(self, plan: Plan, attention: Attention, *, traced: bool) -> None:
        super().__init__(plan.problem)
        self.plan, self.attention, self.traced = plan, attention, traced
        self.usual_length = plan.sweeps * max(
            math.ceil(plan.neurons / (plan.machine.neurons or 1)), 1
        )
        self.useful_length = _LONGEST_RUN * self.usual_length
        self.cost = Cost()

    def start(self, seed: int, first: int, length: int) -> "PagedBatch":
        return PagedBatch(self, self.plan.start(Noise(seed, first)), length)


class PagedBatch(Batch):
    def __init__(self, stepper: PagedStepper, pager: Pager, visits: int) -> None:
        self._stepper, self._pager, self._visits = stepper, pager, visits
        self._trail = Trail(pager) if stepper.traced else None

    def advance(self, slices: int = 1) -> Iterator[float]:
        stepper, pager, plan = self._stepper, self._pager, self._stepper.plan
        for done in visit(pager, stepper.attention, plan.schedule, self._visits, plan.dwell):
            if self._trail is not None:
                self._trail.follow(done)
            if done.progress < 1:
                yield done.progress
        self.gain, self.updates = pager.gain, pager.cost.updates
        stepper.cost += pager.cost
        if self._trail is not None:
            self._trail.finish()
        yield 1.0

    def state(self, lane: int) -> Floats:
        return self._pager.state()

    def energies(self) -> Floats:
        """The cost of the decoded answer."""
        return np.array([answer_cost(self._stepper.problem, self.state(0), self.gain)])

    def report(self) -> PagedReport:
        return PagedReport(pager=self._pager, trail=self._trail)
