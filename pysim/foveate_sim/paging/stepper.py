"""A paged machine as a stepper, so that it has replicas and time limits like the others."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foveate_model.network.noise import Noise
from foveate_model.network.schedule import skipped_levels
from foveate_model.support.types import Floats, Ints
from foveate_sim.paging.fabric_model import Cost, FabricModel
from foveate_sim.paging.history import VisitHistory
from foveate_sim.paging.loop import VisitObserver, visit
from foveate_sim.paging.plans import Plan
from foveate_sim.paging.scene import Attention
from foveate_sim.solvers.steppers.base import Batch, BatchReport, Stepper

_LONGEST_RUN = 100  # times the usual, where there is time to spare
_LEAST_SWEEPS = 4
# A tick scores every neuron afresh, which costs about a twentieth of a sweep.
_TIMED_TICKS_PER_SWEEP = 4
_MOST_TIMED_TICKS = 10_000  # so that their table is soon made


@dataclass(frozen=True)
class PagedReport(BatchReport):
    fabric: FabricModel = field(kw_only=True)
    history: VisitHistory | None = field(kw_only=True)


class PagedStepper(Stepper):
    """A run's length is counted in visits. `cost` adds up the replicas that have finished.

    A short run that is `timed` has fewer ticks, so that its time is in proportion to its visits.
    """

    name, lanes, is_compiled = "paged", 1, False

    def __init__(
        self, plan: Plan, attention: Attention, *, traced: bool = False, timed: bool = False
    ) -> None:
        super().__init__(plan.problem)
        self.plan, self.attention, self.traced, self._timed = plan, attention, traced, timed
        self._sweep = max(math.ceil(plan.neurons / plan.machine.cells), 1)
        self.least_length = _LEAST_SWEEPS * self._sweep
        self.usual_length = plan.sweeps * self._sweep
        self.useful_length = _LONGEST_RUN * self.usual_length
        self.cost = Cost()
        self.partitions: dict[int, Any] = {}

    def start(self, seed: int, first: int, length: int) -> "PagedBatch":
        plan = self.plan
        if self._timed:
            affordable = math.ceil(_TIMED_TICKS_PER_SWEEP * length / self._sweep)
            ticks = plan.schedule.tick_count(min(length, affordable, _MOST_TIMED_TICKS))
            plan = replace(plan, schedule=replace(plan.schedule, cycles=ticks))
        return PagedBatch(self, plan, Noise(seed, first), length)


class PagedBatch(Batch, VisitObserver):
    """One replica, which observes its own visits."""

    stepper: PagedStepper

    def __init__(self, stepper: PagedStepper, plan: Plan, noise: Noise, visits: int) -> None:
        self.stepper, self._plan, self._visits = stepper, plan, visits
        self._fabric = plan.start(noise)
        self._fabric.partitions = stepper.partitions
        self._history = VisitHistory(self._fabric) if stepper.traced else None
        self._is_visited = np.zeros(plan.neurons, dtype=np.bool_)
        self._is_started = self._is_relaxing = self._is_at_rest = False

    def advance(self, slices: int = 1) -> Iterator[float]:
        plan, attention = self._plan, self.stepper.attention
        for done in visit(self._fabric, attention, plan.schedule, self._visits, plan.dwell, self):
            if self._history is not None:
                self._history.follow(done)
            self.gain = self._fabric.gain
            if done.progress < 1:
                yield done.progress
        self.stop()
        yield 1.0

    def chose(self, focus: Ints) -> None:
        self._is_at_rest = not len(focus)
        if not self._is_started:
            self._is_started = True
            self.watch(0.0)

    def swapped(self, focus: Ints) -> None:
        self._is_visited[focus] = self._is_relaxing = True

    def relaxing(self, progress: float) -> None:
        self.watch(progress)

    def stored(self) -> None:
        self._is_relaxing = False

    def stop(self) -> None:
        fabric = self._fabric
        if self._is_relaxing:
            fabric.read_back()
            fabric.cost.visits += 1
        self.gain, self.updates = fabric.gain, fabric.cost.updates
        self.stepper.cost += fabric.cost
        if self._history is not None:
            self._history.finish()
        fabric.release()

    def state(self, lane: int) -> Floats:
        return self._fabric.state()

    def report(self) -> PagedReport:
        ticks = self._plan.schedule.tick_count(self._visits)
        warnings = tuple(self._warnings(ticks))
        return PagedReport(None, ticks, warnings, fabric=self._fabric, history=self._history)

    def _warnings(self, ticks: int) -> Iterator[str]:
        plan, missed = self._plan, int(np.count_nonzero(~self._is_visited))
        # A run that resumes is meant to leave most neurons alone.
        had_room = plan.earlier is not None and self._visits * self._fabric.capacity >= plan.neurons
        if missed and not self._is_at_rest and not had_room:
            yield (
                f"{missed:,} of the {plan.neurons:,} neurons were never visited, and are as they "
                f"started; allow more visits or more time (a usual run has "
                f"{self.stepper.usual_length:,} visits, and this one had {self._visits:,})"
            )
        else:
            yield from skipped_levels(plan.schedule, ticks)
        if plan.stepper == "coarse" and plan.dwell < 1:
            yield f"a digital array takes whole steps, so the dwell was 1 τ, not {plan.dwell:g} τ"
