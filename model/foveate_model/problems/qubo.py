"""Quadratic unconstrained binary optimisation: the best xᵀQx over x in {0, 1}ⁿ."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, triu

from foveate_model.problems.scoring import exact_sum
from foveate_model.problems.spins import QuadraticModel
from foveate_model.problems.validation import sparse_square
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False)
class Qubo(QuadraticModel):
    """Every entry of `matrix` counts once, so it may be triangular, symmetric or neither."""

    title = "QUBO"
    solution_caption = "Each variable{order}:"

    matrix: csr_array
    maximize: bool = False

    @classmethod
    def from_matrix(cls, matrix: Any, *, maximize: bool = False) -> Self:
        return cls(sparse_square(matrix, "Q"), maximize)

    @property
    def size(self) -> int:
        return int(self.matrix.shape[0])

    def counts(self) -> dict[str, int]:
        return {"variables": self.size, "entries": self.matrix.nnz}

    def spin_glass(self) -> tuple[csr_array, Floats]:
        # With x = (1 + s)/2 and M = (Q + Qᵀ)/4, xᵀQx = ½sᵀMs + (M·1)ᵀs + a constant.
        scaled = (self.matrix + self.matrix.T) * (-0.25 if self.maximize else 0.25)
        upper = triu(scaled, k=1)
        return csr_array(upper + upper.T), scaled @ np.ones(self.size)

    def score(self, solution: Any) -> float:
        x = self.bits(solution)
        terms = self.matrix.tocoo()
        return exact_sum(terms.data[x[terms.row] & x[terms.col]], np.array(self.offset))
