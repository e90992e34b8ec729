"""The interface of a stepper, which runs batches of replicas in slices that can be stopped."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from foveate_model.language import graph
from foveate_model.network.network import Interval
from foveate_model.network.schedule import Schedule
from foveate_model.problems.constrained.monitor import ConstraintMonitor, History
from foveate_model.problems.instance import Answer, Instance
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Bools, Floats
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import LANES

MAX_STEPS = MAX_REPLICAS = 2**31

# Work is counted in multiply-adds of whole vectors, of which a core does about 10⁹ a second.
SLICE_WORK = 3_000_000
QUICK_WORK = 200_000_000
_WORK_OF_A_STEP = 100
_FIRST_SLICES = 16  # of which one whole slice is as long
_MOST_QUICK_REPLICAS = 128
_NEURONS_AT_ONCE = 2**23  # in the batches of one wave, so that more cores take no more memory

MOST_SOLUTION_BYTES = 250_000_000
_BYTES_OF_A_REPLICA = 250

WARM_SHARE = 0.25
"""A run from given spins has only this last share of its schedule, which would else erase them."""
_WARM_STATE = 1.0  # gain·u of a given spin

Watch: TypeAlias = Callable[[float], None]
"""Told now and then how far some work has come. It may raise, to end that work."""


def steps_per_slice(work: int) -> int:
    """For one call of a kernel, which hears neither Ctrl-C nor a deadline. `work` is a step's."""
    return max(SLICE_WORK // (work + _WORK_OF_A_STEP), 1)


def unwatched(fraction: float) -> None:
    """The `Watch` of a caller that will wait."""


@dataclass(frozen=True)
class BatchReport:
    """What a batch ran. A count that played no part is None.

    `steps` and `cycles` replay it. It took `steps_taken`, and lasted `taus` of the model's time.
    A monitor of its constraints tells how many were `broken` on the way, and each replica's
    `durations` in τ.
    """

    steps: int | None = None
    cycles: int | None = None
    warnings: tuple[str, ...] = ()
    steps_taken: float | None = None
    taus: float | None = None
    broken: History | None = None
    durations: Floats | None = None


class ReplicaAnswers(NamedTuple):
    """Each replica's value, and a call that gives its solution, which may be kept in less room."""

    values: list[float | None]
    solutions: Sequence[Callable[[], Any]]


class Batch(ABC):
    """Replicas that run together. `updates` counts the neuron steps that each has taken.

    A batch whose slices may be long tells its `watch` the fraction done within them. It may tell
    it 0 once, to mark the end of a set-up that a longer run would not lengthen.
    """

    stepper: "Stepper"
    wanted: int | None = None
    """How many of its lanes are asked for, if not all."""
    updates = 0
    gain = 1.0
    watch: Watch = staticmethod(unwatched)
    monitor: ConstraintMonitor | None = None
    """That of a problem with constraints. The run ends once all that are wanted are solved."""

    @abstractmethod
    def advance(self, slices: int = 1) -> Iterator[float]:
        """Run in about so many slices at least, none of them long. Yields the fraction done."""

    def start_from(self, spins: Bools) -> None:
        """Before it runs: begin each lane at a column of a quadratic problem's spins."""
        raise NotImplementedError

    def stop(self) -> None:  # noqa: B027
        """End the run where `advance` was left, so that its state and report can be read."""

    @abstractmethod
    def state(self, lane: int) -> Floats:
        """One replica's u, to be read at the batch's `gain`."""

    def readout(self, lane: int) -> Floats:
        """The state that gives one replica's answer."""
        return (
            self.state(lane) if self.monitor is None else self.monitor.states[:, lane].astype(float)
        )

    @property
    def is_solved(self) -> bool:
        """Whether a replica has an answer that none could better."""
        return self.monitor is not None and bool(self.monitor.are_solved[: self.wanted].any())

    def energies(self) -> Floats:
        """Each replica's objective now, up to a constant."""
        measure, lanes = self.stepper.problem.progress_measure, range(self.stepper.lanes)
        with np.errstate(all="ignore"):
            return np.array([measure(self.state(lane), self.gain) for lane in lanes])

    def costs(self) -> Floats:
        """What ranks the replicas at the end: least is best, and an infeasible one is worst."""
        if self.monitor is not None:
            return self.monitor.ranks
        return np.array([x.cost(self.stepper.problem.sense) for x in self._answers], float)

    def answers(self, costs: Floats) -> ReplicaAnswers:
        """Those of the first lanes, which have these `costs`."""
        found = self._answers[: len(costs)]
        return ReplicaAnswers(
            [x.value for x in found], [partial(getattr, x, "solution") for x in found]
        )

    def is_up(self, lane: int) -> Bools:
        """One replica's spins, in a quadratic problem."""
        state, problem = self.state(lane), self.stepper.source
        return problem.spins(state, self.gain) if isinstance(problem, Problem) else state > 0

    def waveforms(self, lane: int) -> dict[str, Floats]:
        """One replica's outputs now, by variable."""
        network = self.stepper.problem.network
        return network.by_name(network.all_outputs(self.state(lane), self.gain))

    @cached_property
    def _answers(self) -> list[Answer]:
        stepper, lanes = self.stepper, self.wanted or self.stepper.lanes
        answers = (stepper.answer(self.readout(lane), self.gain) for lane in range(lanes))
        return [x if stepper.can_keep(lanes) else Answer(None, x.value) for x in answers]

    @abstractmethod
    def report(self) -> BatchReport: ...


class Stepper(ABC):
    """One way to run a network. A run's length is in cycles if it `follows_schedule`.

    `usual_length` and `usual_replicas` give a good answer quickly. With time to spare, a run grows
    to `useful_length`, beyond which more replicas serve better. A run shorter than `least_length`
    gives a poor answer. There is room for `most_batches` at once.

    The `source` is the problem, or an instance that needs no network. The `readout` says whether a
    replica's answer is its last state, or the best that a monitor sampled.
    """

    name: ClassVar[str]
    lanes = LANES
    readout: Literal["last", "best"] = "last"
    is_anytime: ClassVar[bool] = False
    """Whether a run that is stopped early is the same as a shorter one."""
    is_compiled: ClassVar[bool] = True
    follows_schedule: ClassVar[bool] = False
    least_length = 1

    def __init__(self, problem: Problem) -> None:
        self.source: Problem | Instance = problem
        self.problem, self.dynamics, self.size = problem, problem.dynamics, problem.network.size
        self.solution_bytes = 8 * (problem.instance.variables if problem.instance else self.size)
        self.usual_length = self.useful_length = problem.schedule.cycles
        self.readout = problem.kept_state

    @abstractmethod
    def start(self, seed: int, first: int, length: int) -> Batch:
        """The batch that starts with replica `first`."""

    @property
    def most_batches(self) -> int:
        return max(_NEURONS_AT_ONCE // max(self.size, 1), 1)

    def usual_replicas(self, length: int) -> int:
        return 1

    def can_keep(self, replicas: int) -> bool:
        """Whether there is room for the solutions of so many."""
        return replicas * (self.solution_bytes + _BYTES_OF_A_REPLICA) <= MOST_SOLUTION_BYTES

    def answer(self, u: Floats, gain: float) -> Answer:
        return self.problem.answer(u, gain)

    def by_name(self, u: Floats) -> dict[str, Floats]:
        return self.problem.network.by_name(u)


class IntegratingBatch(Batch):
    """Follows the problem's own equations, phases and schedule. It has come to that `interval`."""

    interval: Interval

    def waveforms(self, lane: int) -> dict[str, Floats]:
        """With the schedule's levels, unless a variable or a parameter has the name of one."""
        interval, outputs = self.interval, super().waveforms(lane)
        levels = {"gain": interval.gain, "noise": interval.noise, **interval.parameters}
        if self.monitor is not None:
            outputs = {"broken": np.array(self.monitor.broken[lane]), **outputs}
        return outputs | {name: np.array(x) for name, x in levels.items() if name not in outputs}

    def _sample(self, states: Floats, time: float) -> bool:
        """Show any monitor the states that a phase ends in. Gives whether the run is done."""
        if self.monitor is None:
            return False
        self.monitor.sample(states)
        self.monitor.note(time)
        return bool(self.monitor.are_solved[: self.wanted].all())

    def _monitored(self, report: BatchReport) -> BatchReport:
        """A replica that is solved has taken no more time since."""
        if self.monitor is None or not self.monitor.history:
            return report
        history, taus = self.monitor.history, self.monitor.mean_duration(self.wanted)
        steps = (report.steps_taken or 0) * taus / history[-1][0]
        durations = self.monitor.durations
        return replace(report, steps_taken=steps, taus=taus, broken=history, durations=durations)

    @abstractmethod
    def relax(self, span: Interval, end: float, u: Floats, focus: Bools, watch: Watch) -> Floats:
        """The first replica's state at the time `end`, from u, if only the focus moves."""


def warm_start(
    problem: Problem, schedule: Schedule, u: Floats, spins: Bools
) -> tuple[Schedule, Floats]:
    """The end of the schedule, and the states u with the variables that are read out at the spins.

    Both arrays have a column for each replica.
    """
    network, schedule, u = problem.network, schedule.tail(WARM_SHARE), u.copy()
    read = graph.variables([problem.readout.spins]) if problem.readout else network.variables
    for variable in read:
        place = network.slices[variable]
        own = spins if problem.readout else spins[place]
        if len(own) == variable.size:
            u[place] = np.where(own, _WARM_STATE, -_WARM_STATE) / variable.own_gain(
                schedule.gains()[0]
            )
    return schedule, u


class CoarseStepper(Stepper):
    """A fast heuristic, whose length is in steps. `work` is that of one step of one batch."""

    name = "coarse"
    work: int

    def usual_replicas(self, length: int) -> int:
        batches = QUICK_WORK // max(self.work * length, 1)
        return self.lanes * max(min(batches, _MOST_QUICK_REPLICAS // self.lanes), 1)


@dataclass
class CoarseBatch(Batch):
    """A run of equal steps, which leaves the problem's phases and schedule aside."""

    stepper: CoarseStepper
    steps: int
    skipped: int = 0
    """The steps of the schedule that come before the run's first."""

    @abstractmethod
    def _take(self, span: Span) -> None: ...

    def advance(self, slices: int = 1) -> Iterator[float]:
        longest = min(steps_per_slice(self.stepper.work), max(self.steps // slices, 1))
        # The slices grow, so that a short time limit soon knows the pace.
        last, shortest = 0, min(steps_per_slice(_FIRST_SLICES * self.stepper.work), longest)
        self.watch(0)
        while last < self.steps:
            first, last = last, min(last + min(max(last, shortest), longest), self.steps)
            self._take((self.skipped + first, self.skipped + last, self.skipped + self.steps))
            self.updates = last * self.stepper.size
            yield last / self.steps

    def costs(self) -> Floats:
        return self.energies()

    def report(self) -> BatchReport:
        return BatchReport(steps=self.steps, steps_taken=self.steps)
