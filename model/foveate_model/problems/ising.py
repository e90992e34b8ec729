"""The Ising problem: the best Σᵢ<ⱼ Jᵢⱼsᵢsⱼ + Σᵢ hᵢsᵢ over s in {−1, +1}ⁿ."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, triu

from foveate_model.problems.scoring import exact_sum
from foveate_model.problems.spins import QuadraticModel
from foveate_model.problems.validation import Numbers, numbers, sparse_square, undirected
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False)
class Ising(QuadraticModel):
    """`couplings` is J, symmetric with a zero diagonal, and `fields` is h."""

    title = "Ising problem"
    solution_caption = "1 for each spin that is up{order}:"

    couplings: csr_array
    fields: Numbers
    maximize: bool = False

    @classmethod
    def from_matrix(cls, couplings: Any, fields: Any = None, *, maximize: bool = False) -> Self:
        couplings = undirected(sparse_square(couplings, "the couplings"), "the couplings")
        size = couplings.shape[0]
        fields = numbers(np.zeros(size) if fields is None else fields, "the fields")
        if fields.shape != (size,):
            raise InputError(f"{size} spins need {size} fields, not shape {fields.shape}")
        return cls(couplings, fields, maximize)

    @property
    def size(self) -> int:
        return len(self.fields)

    def counts(self) -> dict[str, int]:
        return {
            "spins": self.size,
            "couplings": self.couplings.nnz // 2,
            "fields": int(np.count_nonzero(self.fields)),
        }

    def spin_glass(self) -> tuple[csr_array, Floats]:
        sign = -1.0 if self.maximize else 1.0
        return sign * self.couplings, sign * self.fields

    def score(self, solution: Any) -> float:
        s = np.where(self.bits(solution), 1, -1)
        pairs = triu(self.couplings)
        return exact_sum(
            pairs.data * s[pairs.row] * s[pairs.col], self.fields * s, np.array(self.offset)
        )
