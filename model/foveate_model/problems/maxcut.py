"""Max-Cut: split a graph's vertices in two, so that the edges between the sides weigh most."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from foveate_model.problems.scoring import exact_sum
from foveate_model.problems.spins import SpinInstance
from foveate_model.problems.validation import sparse_square, undirected
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False)
class MaxCut(SpinInstance):
    """`weights` is symmetric with a zero diagonal. Weights may be negative."""

    title = "Max-cut"
    solution_caption = "The side of each vertex{order}:"
    maximize = True

    weights: csr_array

    @classmethod
    def from_matrix(cls, weights: Any) -> Self:
        return cls(undirected(sparse_square(weights, "the weights"), "the weights"))

    @property
    def size(self) -> int:
        return int(self.weights.shape[0])

    def counts(self) -> dict[str, int]:
        return {"vertices": self.size, "edges": self.weights.nnz // 2}

    def spin_glass(self) -> tuple[csr_array, Floats]:
        return self.weights.astype(np.float64), np.zeros(self.size)

    def score(self, solution: Any) -> float:
        side, weights = self.bits(solution), self.weights
        # Each edge is stored both ways, and one way leads from side 1 to side 0.
        crosses = np.repeat(side, np.diff(weights.indptr)) & ~side[weights.indices]
        return exact_sum(weights.data[crosses])
