"""What the visit loop asks of a machine: a memory with cached scores, and an array to swap into."""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from foveate_model.errors import InputError
from foveate_model.machine import Machine
from foveate_model.problem import Problem
from foveate_model.types import Floats, Ints

Score = Literal["step", "rate"]

NEGLIGIBLE_SCORE = 1e-9
"""Less counts as zero, so that a network can come to rest."""


@dataclass
class Cost:
    """Neuron steps, score evaluations, visits, and words moved between memory and array."""

    updates: int = 0
    scores: int = 0
    visits: int = 0
    words: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Dwell:
    """One run of the array. Times are in τ, and count only while the array runs."""

    start: float
    duration: float
    gain: float
    noise: float


class Pager(ABC):
    """Memory keeps each neuron's state `u`, its output `v` when last read back, and its score.

    `capacity` is the most neurons that the array holds. `gain` is that of the cached scores.
    """

    def __init__(self, problem: Problem, machine: Machine, u: Floats, v: Floats) -> None:
        self.problem, self.machine, self.u, self.v = problem, machine, u, v
        self.capacity = min(machine.neurons or len(u), len(u))
        self.cost = Cost()
        self.gain = np.nan
        self.scores = np.zeros(len(u))
        self.is_stale = np.ones(len(u), dtype=np.bool_)

    def set_gain(self, gain: float) -> None:
        if gain != self.gain:
            self.gain = gain
            self.is_stale[:] = True

    def refresh(self, among: Ints | None = None) -> Ints:
        """Evaluate the stale scores, of all neurons or `among` some. Gives those evaluated."""
        stale = self._all_stale() if among is None else np.unique(among[self.is_stale[among]])
        if len(stale):
            self._evaluate(stale)
            self.is_stale[stale] = False
            self.cost.scores += len(stale)
        return stale

    def _all_stale(self) -> Ints:
        return np.flatnonzero(self.is_stale)

    def window(self, x: int, y: int) -> Ints:
        raise InputError(f"{self.machine} has no window; use torus:WxH")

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
