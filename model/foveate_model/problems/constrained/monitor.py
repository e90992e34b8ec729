"""The monitor that keeps the best thresholded state that a network passes through."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foveate_model.problems.constrained.system import ConstraintSystem
from foveate_model.support.types import Bools, Floats

FAULT = 1e200
"""What one fault adds to a rank. It is beyond any cost."""
_ROUNDING = 1e-12
_MOST_NOTES = 2000

History = list[tuple[float, Floats]]
"""At some steps or times, how many constraints each replica broke."""


class ConstraintMonitor:
    """Keeps, for each of several replicas, the first of its `states` that had the least rank.

    A feasible state's rank is its cost, and any other's goes by its faults. The states are in
    columns, and their neurons at `bits` are above 0 where the system's bits are 1.
    """

    def __init__(self, system: ConstraintSystem, bits: slice, states: NDArray[Any]) -> None:
        self._system, self._bits = system, bits
        self.states, self.ranks = states.copy(), np.full(states.shape[1], np.inf)
        self.broken = np.zeros(states.shape[1])
        """How many constraints each replica broke at the last sample."""
        self.history: History = []
        self.durations = np.zeros(states.shape[1])
        """The step or time at which each was solved, or else the last that was noted."""
        self._were_solved = np.zeros(states.shape[1], np.bool_)

    def sample(self, states: NDArray[Any]) -> Bools:
        """Gives whether each replica's state was kept."""
        self.broken, faults, costs = self._system.tally(states[self._bits] > 0)
        ranks = np.where(faults > 0, faults * FAULT, costs)
        is_better = ranks < self.ranks
        self.states[:, is_better], self.ranks[is_better] = states[:, is_better], ranks[is_better]
        return is_better

    def note(self, moment: float) -> None:
        """Add the last sample, which came at this step or time, to the history."""
        self.durations[~self._were_solved], self._were_solved = moment, self.are_solved
        if len(self.history) >= _MOST_NOTES:
            del self.history[_MOST_NOTES // 10 :: 2]
        self.history.append((moment, self.broken))

    def mean_duration(self, replicas: int | None) -> float:
        """Of the first so many, each until it was solved."""
        return float(self.durations[:replicas].mean())

    @property
    def are_solved(self) -> Bools:
        """Whether each has a state that none could better, such as one that satisfies a formula."""
        least = self._system.least_cost
        return self.ranks <= least + _ROUNDING * abs(least)
