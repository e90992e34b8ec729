"""Quadratic assignment and graph matching: the best Σᵢⱼ a[i, j]·b[p(i), p(j)] over permutations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foveate_model.problems.checks import Numbers, dense_square
from foveate_model.problems.instance import Instance, Sense
from foveate_model.problems.scoring import as_indices, column_of_each_row, exact_sum
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Qap(Instance):
    """Minimise the sum over all ordered pairs, diagonal included, as QAPLIB does.

    Neither matrix need be symmetric. The variable "V" is 1 at [i, p(i)]. A solution is p, from 1.
    """

    a: Numbers
    b: Numbers

    @classmethod
    def from_matrices(cls, a: Any, b: Any) -> Self:
        a, b = dense_square(a, "A"), dense_square(b, "B")
        if a.shape != b.shape:
            raise InputError(f"A and B must have one shape, not {a.shape} and {b.shape}")
        return cls(a, b)

    @property
    def sense(self) -> Sense:
        return "min"

    @property
    def size(self) -> int:
        return len(self.a)

    @property
    def variables(self) -> int:
        return self.size**2

    def counts(self) -> dict[str, int]:
        return {"items": self.size}

    def cost_matrices(self) -> tuple[Floats, Floats]:
        """A and B such that minimising Σ AᵢⱼBₖₗVᵢₖVⱼₗ solves the problem in its own sense."""
        sign = 1.0 if self.sense == "min" else -1.0
        return sign * self.a, self.b.astype(np.float64)

    def decode(self, outputs: Mapping[str, Floats]) -> Ints | None:
        return column_of_each_row(outputs["V"] if self.size else np.empty((0, 0)))

    def score(self, solution: Any) -> float:
        p = as_indices(solution, self.size)
        a, b = self.a, self.b[np.ix_(p, p)]
        if a.dtype.kind == b.dtype.kind == "i":
            a = a.astype(object)  # a product of two int64s can overflow
        return exact_sum(a * b)


@dataclass(frozen=True, eq=False)
class GraphMatching(Qap):
    """Maximise the overlap of two adjacency matrices: Miranker and Mjolsness, Part II, eq. 95.

    The sum is over ordered pairs, so an undirected edge that is matched counts twice.
    """

    @classmethod
    def from_matrices(cls, a: Any, b: Any) -> Self:
        """The smaller graph gains isolated vertices: to match one of them is to stay unmatched."""
        a, b = dense_square(a, "the first graph"), dense_square(b, "the second graph")
        size = max(len(a), len(b))
        return cls(np.pad(a, (0, size - len(a))), np.pad(b, (0, size - len(b))))

    @property
    def sense(self) -> Sense:
        return "max"
