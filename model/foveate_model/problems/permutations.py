"""Problems over permutations, as Hopfield–Tank networks: a square of 0/1 neurons."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveate_model.language.expr import Expr, phase
from foveate_model.language.neurons import binary, multiplier
from foveate_model.network.schedule import Schedule
from foveate_model.problems.instance import Footprint, Formulation, Instance
from foveate_model.problems.scoring import above
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice
from foveate_model.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class PermutationInstance(Instance):
    """A problem over the square of 0/1 neurons "V". A solution is a permutation, from 1."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def cost(self, v: Expr) -> Expr:
        """The objective without its constraints, scaled to suit their weights."""

    @property
    def variables(self) -> int:
        return self.size**2

    def footprint(self) -> Footprint:
        return Footprint(permutation_neurons=self.variables)

    def formulation(self, constraints: str = "multipliers") -> Formulation:
        require_choice("the kind of constraints", constraints, ("multipliers", "penalty"))
        v = binary("V", (self.size, self.size), initial=1 / max(self.size, 2), jitter=0.1)
        rows, columns = line_errors(v)
        energy = self.cost(v) + ((rows**2).sum() + (columns**2).sum()) / 2 - 0.2 * (v**2).sum()
        if constraints == "multipliers":
            energy += multiplier("λ", rows.shape) @ rows + multiplier("μ", columns.shape) @ columns
        return phase(energy, duration=1.0), Schedule(cycles=60, gain=(2.5, 50))

    def decode(self, outputs: Mapping[str, Floats]) -> Ints | None:
        """The column of each row's one neuron that is on."""
        chosen = above(outputs["V"] if self.size else np.empty((0, 0)), 0.5)
        if np.any(chosen.sum(axis=0) != 1) or np.any(chosen.sum(axis=1) != 1):
            return None
        return np.nonzero(chosen)[1] + 1

    def indices(self, solution: Any) -> Ints:
        """A solution counted from 0."""
        items = np.asarray(solution)
        if items.ndim != 1 or not np.array_equal(np.sort(items), np.arange(1, self.size + 1)):
            raise InputError(f"the solution must list each of 1…{self.size} once")
        return items.astype(np.int64) - 1


def line_errors(v: Expr) -> tuple[Expr, Expr]:
    """How far each row's sum and each column's is from 1."""
    return v.sum(axis=1) - 1, v.sum(axis=0) - 1
