"""The one form over bits that every constrained problem takes, and its networks are built from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, get_index_dtype, vstack

from foveate_model.support.csr import entry_rows, row_lengths, smallest_entries
from foveate_model.support.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class ConstraintSystem:
    """Hard `clauses`, soft ones with `weights`, and `rows` that must lie within their bounds.

    A clause is a row with 1 for each plain literal and −1 for each negated one. It is *broken* if
    all are false, so it stands for a product of bits and their complements. The cost of a state is
    the weight of its broken `soft` clauses, which can therefore be any polynomial. The `rows` have
    a column for each bit, and then one for each soft clause, which is 1 if that is broken.

    A monitor counts each broken hard clause as `severities` faults, and each broken row as one.
    """

    clauses: csr_array
    severities: Floats
    soft: csr_array
    weights: Floats
    rows: csr_array
    lower: Floats
    upper: Floats

    @classmethod
    def of_clauses(
        cls,
        clauses: csr_array,
        soft: csr_array | None = None,
        weights: Any = (),
        severities: Any = 1.0,
    ) -> Self:
        soft, none = csr_array((0, clauses.shape[1])) if soft is None else soft, np.empty(0)
        severities = np.broadcast_to(np.asarray(severities, np.float64), clauses.shape[0])
        weights = np.broadcast_to(np.asarray(weights, np.float64), soft.shape[0])
        return cls(clauses, severities, soft, weights, csr_array((0, sum(soft.shape))), none, none)

    @property
    def size(self) -> int:
        return int(self.clauses.shape[1])

    @property
    def neurons(self) -> int:
        """One for each bit, hard clause and row."""
        return int(self.size + self.clauses.shape[0] + self.rows.shape[0])

    @property
    def entries(self) -> int:
        return int(self.clauses.nnz + self.soft.nnz + self.rows.nnz)

    @property
    def has_only_clauses(self) -> bool:
        """With no rows, and no soft clause that it pays to break."""
        return not self.rows.shape[0] and bool(np.all(self.weights >= 0))

    @cached_property
    def all_clauses(self) -> csr_array:
        """The hard ones, and then the soft."""
        return csr_array(vstack([self.clauses, self.soft], format="csr", dtype=np.int8))

    @cached_property
    def cost_unit(self) -> float:
        """The mean size of the weights."""
        return float(np.abs(self.weights).sum() / max(np.count_nonzero(self.weights), 1)) or 1.0

    @cached_property
    def clause_scales(self) -> Floats:
        """The heaviest weight on each hard clause's bits, in the `cost_unit`, and at least 1."""
        on_bits, scales = np.ones(self.size), np.ones(self.clauses.shape[0])
        if self.soft.nnz:
            sizes = np.abs(self.weights) / self.cost_unit
            np.maximum.at(on_bits, self.soft.indices, sizes[entry_rows(self.soft)])
            np.maximum.at(scales, entry_rows(self.clauses), on_bits[self.clauses.indices])
        return scales

    @cached_property
    def row_units(self) -> Floats:
        """The root mean square of each row's coefficients."""
        squares = (self.rows.astype(np.float64) ** 2).sum(axis=1)
        return np.sqrt(np.where(squares > 0, squares, 1) / np.maximum(row_lengths(self.rows), 1))

    @property
    def row_steps(self) -> Floats:
        return smallest_entries(self.rows)

    @cached_property
    def least_cost(self) -> float:
        """No state costs less, so a run that gets here is done."""
        return float(
            np.minimum(self.weights, 0).sum() + self.weights[row_lengths(self.soft) == 0].sum()
        )

    def tally(self, bits: Bools) -> tuple[Floats, Floats, Floats]:
        """The broken constraints, the faults and the cost of the state in each column of `bits`."""
        hard, soft = np.split(are_broken(self.all_clauses, bits), [self.clauses.shape[0]])
        sums = self.sums(bits, soft)
        outside = ((sums < self.lower[:, None]) | (sums > self.upper[:, None])).sum(axis=0)
        return hard.sum(axis=0) + outside, self.severities @ hard + outside, self.weights @ soft

    def sums(self, bits: Bools, broken_soft: Bools) -> Floats:
        """The rows' sums."""
        return np.asarray(self.rows @ np.concatenate([bits, broken_soft]), np.float64)


def are_broken(clauses: csr_array, bits: Bools) -> Bools:
    """For one state, or with a column for each of several."""
    agreement = clauses @ np.where(bits, np.int32(1), np.int32(-1))
    return np.asarray(-row_lengths(clauses) == agreement.T).T


def clause_matrix(literals: Ints, starts: Ints, size: int) -> tuple[csr_array, Bools]:
    """The clauses of DIMACS's literals, and which of those given they are.

    A repeated literal counts once. A clause with both x and ¬x always holds, and is left out.
    """
    index, shape = get_index_dtype(maxval=max(2 * size, len(literals))), (len(starts) - 1, 2 * size)
    places = (2 * (np.abs(literals) - 1) + (literals < 0)).astype(index)
    listed = csr_array((np.ones(len(places), np.bool_), places, starts.astype(index)), shape)
    listed.sum_duplicates()
    signs = (1 - 2 * (listed.indices % 2)).astype(np.int8)
    clauses = csr_array((signs, listed.indices // 2, listed.indptr.copy()), (shape[0], size))
    clauses.sum_duplicates()
    is_kept = row_lengths(clauses) == row_lengths(listed)
    return clauses if is_kept.all() else clauses[is_kept], is_kept


def uniform_clauses(bits: Ints, sign: int, size: int) -> csr_array:
    """A clause for each row of `bits`, whose literals all have that sign."""
    starts = np.arange(len(bits) + 1) * bits.shape[1]
    return csr_array((np.full(bits.size, sign, np.int8), bits.ravel(), starts), (len(bits), size))
