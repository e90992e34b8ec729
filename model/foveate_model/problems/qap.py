"""Quadratic assignment: the least Σᵢⱼ a[i, j]·b[p(i), p(j)] over permutations."""

from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np

from foveate_model.language.expr import Expr
from foveate_model.problems.permutations import PermutationInstance
from foveate_model.problems.scoring import exact_sum
from foveate_model.problems.validation import Numbers, dense_square
from foveate_model.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Qap(PermutationInstance):
    """Minimise the sum over all ordered pairs, diagonal included, as QAPLIB does.

    Neither matrix need be symmetric. The variable "V" is 1 at [i, p(i)]. A solution is p, from 1.
    """

    title = "Quadratic assignment"
    solution_caption = "The permutation, counted from 1:"

    a: Numbers
    b: Numbers

    @classmethod
    def from_matrices(cls, a: Any, b: Any) -> Self:
        a, b = dense_square(a, "A"), dense_square(b, "B")
        if a.shape != b.shape:
            raise InputError(f"A and B must have one shape, not {a.shape} and {b.shape}")
        return cls(a, b)

    @property
    def size(self) -> int:
        return len(self.a)

    def counts(self) -> dict[str, int]:
        return {"items": self.size}

    def cost(self, v: Expr) -> Expr:
        a, b = (-1.0 if self.maximize else 1.0) * self.a, self.b.astype(np.float64)
        unit = prod(float(np.linalg.norm(x - x.mean(), 2)) for x in (a, b)) if a.size else 0.0
        # In a small square one swap is much of the spectrum, and its curvature would stall it.
        unit *= max(1, 20 / max(self.size, 1))
        return (v * (a @ v @ b.T)).sum() / (unit or 1)

    def score(self, solution: Any) -> float:
        p = self.indices(solution)
        a, b = self.a, self.b[np.ix_(p, p)]
        if a.dtype.kind == b.dtype.kind == "i":
            a = a.astype(object)  # a product of two int64s can overflow
        return exact_sum(a * b)
