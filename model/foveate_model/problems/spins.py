"""What Max-Cut, QUBO and Ising problems have in common."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from foveate_model.problems.checks import numbers
from foveate_model.problems.instance import Instance
from foveate_model.problems.scoring import above, as_bits
from foveate_model.support.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class SpinInstance(Instance):
    """A quadratic problem over the ±1 variable "s". A solution has 1 where s > 0, else 0.

    It is in index order, or by name if the variables have `names`.
    """

    names: tuple[Hashable, ...] | None = field(default=None, kw_only=True, metadata={"since": 2})

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    def variables(self) -> int:
        return self.size

    @abstractmethod
    def spin_glass(self) -> tuple[csr_array, Floats]:
        """Symmetric zero-diagonal J, and h, such that minimising ½sᵀJs + hᵀs solves the problem."""

    def decode(self, outputs: Mapping[str, Floats]) -> Ints | dict[Hashable, int]:
        # A problem with no variables may have no "s".
        bits = above(outputs["s"] if self.size else np.empty(0), 0.0)
        return dict(zip(self.names, bits.tolist(), strict=True)) if self.names else bits

    def bits(self, solution: Any) -> Bools:
        """A solution in index order. JSON has turned its names into text, if it has any."""
        if self.names and isinstance(solution, Mapping):
            solution = [solution.get(name, solution.get(str(name))) for name in self.names]
        return as_bits(solution, (self.size,))


@dataclass(frozen=True, eq=False)
class QuadraticModel(SpinInstance):
    """A QUBO or an Ising problem, whose value includes a constant `offset`."""

    offset: float = field(default=0, kw_only=True, metadata={"since": 2})

    def plus(self, offset: float) -> Self:
        return replace(self, offset=numbers(self.offset + offset, "the offset").item())
