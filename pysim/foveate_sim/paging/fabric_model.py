"""The interface of a paged machine's model: a memory with cached scores, and an array."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.machine import Machine
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.paging import UNLISTED
from foveate_sim.solvers.steppers.base import Watch, unwatched

Score = Literal["step", "rate"]

AT_REST: Ints = np.empty(0, dtype=np.int64)
"""No neurons: the focus of a mechanism that finds nothing to do."""


@dataclass
class Cost:
    """Neuron steps, score evaluations, visits, and words moved between memory and array."""

    updates: int = 0
    scores: int = 0
    visits: int = 0
    words: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def priced(self, prices: Mapping[str, float]) -> float:
        """The cost of Part II, §3.2.3: a visit stands for C_switch, updates for N₁·Δt_v, and scores
        for N₂·Δt_χ. Words add the part of a switch that depends on how far the focus moves.
        """
        return float(sum(price * getattr(self, name) for name, price in prices.items()))


@dataclass(frozen=True)
class Dwell:
    """One run of the array. Times are in τ, and count only while the array runs."""

    start: float
    duration: float
    gain: float
    noise: float
    watch: Watch = field(default=unwatched, compare=False, repr=False)

    @property
    def end(self) -> float:
        return self.start + self.duration

    def report_time(self, time: float) -> None:
        """An array calls this now and then, so that a long dwell can be followed and stopped."""
        if self.start < time < self.end:
            self.watch((time - self.start) / self.duration)


class FabricModel(ABC):
    """Memory keeps each neuron's state `u`, its output `v` when last read back, and its score.

    `capacity` is the most neurons that the array holds. `gain` is that of the cached scores.
    """

    def __init__(self, problem: Problem, machine: Machine, u: Floats, v: Floats) -> None:
        self.problem, self.machine, self.u, self.v = problem, machine, u, v
        self.capacity = min(machine.cells, len(u))
        self.cost = Cost()
        self.partitions: dict[int, Any] = {}  # a run's replicas may share these
        self.gain, self.noise = np.nan, 0.0
        self.scores = np.zeros(len(u))
        self.is_stale = np.ones(len(u), dtype=np.bool_)
        # The stale neurons are listed while all are known, so that a refresh need not search.
        self._listed = np.array([UNLISTED])
        self._worklist = self.is_stale, np.empty(len(u), dtype=np.int64), self._listed

    def set_levels(self, gain: float, noise: float) -> None:
        self.noise = noise
        if gain != self.gain:
            self.gain = gain
            self.invalidate_all()

    def invalidate_all(self) -> None:
        self.is_stale[:], self._listed[0] = True, UNLISTED

    def stale(self) -> Ints:
        """The neurons whose scores are stale."""
        if self._listed[0] == UNLISTED:
            return np.flatnonzero(self.is_stale)
        return self._worklist[1][: self._listed[0]].copy()

    def clear_stale(self) -> Ints:
        """Take every score as fresh. Gives those that were not."""
        stale = self.stale()
        self.is_stale[stale], self._listed[0] = False, 0
        return stale

    def refresh(self, among: Ints | None = None) -> Ints:
        """Evaluate the stale scores, of all neurons or `among` some. Gives those evaluated."""
        if among is None:
            stale = self.clear_stale()
        else:
            stale = np.unique(among[self.is_stale[among]])
            self.is_stale[stale], self._listed[0] = False, UNLISTED
        if len(stale):
            self._evaluate(stale)
            self.cost.scores += len(stale)
        return stale

    @cached_property
    def bids(self) -> Floats:
        """A word of memory for each neuron: the priority that a mechanism makes of its score."""
        return np.zeros(len(self.u))

    def set_bids(self, neurons: Ints, values: Floats) -> None:
        self.bids[neurons] = values

    @property
    def variables(self) -> dict[str, Ints]:
        return {
            variable.name: np.arange(place.start, place.stop).reshape(variable.shape)
            for variable, place in self.problem.network.slices.items()
        }

    def synergies(self, blocks: Sequence[Ints]) -> Floats:
        """T̂ₐᵦ of eq. 81, for blocks that share no neuron. Each neuron costs one score."""
        raise InputError(f"{self.machine} keeps no weights; use crossbar:{self.machine.cells}")

    def release(self) -> None:
        """Free what only visits need, since the best replica's model is kept while others run."""
        del self._worklist

    def cached_scores(self) -> dict[str, Any]:
        """What spares a later run from scoring the whole network again, as data."""
        return {}

    def restore_scores(self, memory: Mapping[str, Any]) -> None:  # noqa: B027
        """Take over what still holds of an earlier run's `cached_scores`."""

    @property
    @abstractmethod
    def couplings(self) -> csr_array:
        """Row i weighs the outputs that drive neuron i."""

    @abstractmethod
    def _evaluate(self, neurons: Ints) -> None:
        """Write these neurons' scores."""

    @abstractmethod
    def swap(self, focus: Ints) -> None:
        """Bring the focus into the array. Its neighbours outside enter by their stored v."""

    @abstractmethod
    def relax(self, dwell: Dwell) -> None: ...

    @abstractmethod
    def read_back(self) -> None:
        """Store the focus's u and v, and mark the scores that they make stale."""

    @abstractmethod
    def state(self) -> Floats:
        """The state of the problem's network that gives the stored outputs at the present gain."""
