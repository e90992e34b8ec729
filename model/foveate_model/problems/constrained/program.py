"""Integer programs: a polynomial over bounded integers, under polynomial constraints."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.constrained.polynomials import Polynomials
from foveate_model.problems.constrained.system import ConstraintSystem
from foveate_model.problems.validation import MAX_MAGNITUDE, numbers
from foveate_model.support.csr import entry_rows, row_lengths, smallest_entries
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats, Ints, Shape

MAX_BOUND = 2**40
ROW_TOLERANCE = 1e-9
"""The share of its largest coefficient by which a row of fractions may miss its bound."""


@dataclass(frozen=True, eq=False)
class IntegerProgram(ConstrainedInstance):
    """Each variable goes from `lowest` to `highest` in `strides` of 1, or of 2 for a spin.

    The `coefficients` and `monomials` are `Polynomials`: the objective, and then the rows, which
    must lie between `lower` and `upper`. A solution has each variable's value under its name.
    With `shapes`, each name stands for an array of variables.
    """

    title = "Integer program"
    solution_caption = "Each variable:"
    has_either_sense = True

    names: tuple[Hashable, ...]
    lowest: Ints
    highest: Ints
    strides: Ints
    coefficients: csr_array
    monomials: csr_array
    row_names: tuple[str, ...]
    lower: Floats
    upper: Floats
    maximize: bool = False
    shapes: tuple[Shape, ...] | None = None

    def __post_init__(self) -> None:
        numbers(self.coefficients.data, "the coefficients")
        if np.isnan([self.lower, self.upper]).any():
            raise InputError("a constraint's bound is not a number; correct it")

    @property
    def variables(self) -> int:
        return int(self._encoding.shape[1])

    def counts(self) -> dict[str, int]:
        return {"variables": len(self.lowest), "constraints": len(self.row_names)}

    @property
    def _polynomials(self) -> Polynomials:
        return Polynomials(self.coefficients, self.monomials)

    @cached_property
    def _encoding(self) -> csr_array:
        """What each bit adds to its variable."""
        ranges = ((self.highest - self.lowest) // self.strides).tolist()
        weights = {each: _bit_weights(each) for each in set(ranges)}
        flat = np.array([weight for each in ranges for weight in weights[each]], np.int64)
        starts = np.cumsum([0, *(len(weights[each]) for each in ranges)])
        flat *= np.repeat(self.strides, np.diff(starts))
        return csr_array((flat, np.arange(len(flat)), starts), (len(ranges), len(flat)))

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """Those of the rows. Sums of whole numbers are exact, and so have no tolerance."""
        rows, tolerances = self.coefficients[1:], np.zeros(len(self.lower))
        np.maximum.at(tolerances, entry_rows(rows), ROW_TOLERANCE * np.abs(rows.data))
        tolerances *= np.bincount(entry_rows(rows), rows.data % 1, len(tolerances)) > 0
        return self.lower - tolerances, self.upper + tolerances

    def _system(self) -> ConstraintSystem:
        bits = self._polynomials.in_bits(Polynomials.affine(self._encoding, self.lowest))
        degrees, sign = row_lengths(bits.monomials), -1 if self.maximize else 1
        constants = bits.coefficients[:, degrees == 0].sum(axis=1)
        linear = csr_array(bits.coefficients[:, degrees == 1] @ bits.monomials[degrees == 1])
        higher = bits.coefficients[:, degrees > 1]
        # A bit that costs is the soft clause ¬x, and one that pays is the soft clause x.
        costs = sign * linear[[0]]
        units = -np.sign(costs.data), costs.indices, np.arange(costs.nnz + 1)
        soft = [-bits.monomials[degrees > 1], csr_array(units, (costs.nnz, self.variables))]
        weights = np.append(sign * higher[[0]].toarray(), np.abs(costs.data))
        rows = hstack([linear[1:], higher[1:], csr_array((len(self.lower), costs.nnz))], "csr")
        lower, upper = (bound - constants[1:] for bound in self._bounds)
        return _with_clauses(vstack(soft, "csr", np.int8), weights, rows, lower, upper)

    def solution(self, bits: Bools) -> dict[Hashable, Any]:
        values = self.lowest + self._encoding @ bits.astype(np.int64)
        if self.shapes is None:
            return dict(zip(self.names, values.tolist(), strict=True))
        parts = np.split(values, np.cumsum([math.prod(shape) for shape in self.shapes]))
        return {
            name: x.reshape(s) for name, x, s in zip(self.names, parts, self.shapes, strict=False)
        }

    def _terms(self, solution: Mapping[Any, Any]) -> Floats:
        """Each monomial's value. JSON has turned the names into text."""
        given = [solution[x] if x in solution else solution[str(x)] for x in self.names]
        values = np.concatenate([[], *map(np.ravel, given)]) if self.shapes else np.array(given)
        return self._polynomials.terms(values.astype(np.float64))

    def score(self, solution: Any) -> float:
        objective = self.coefficients[[0]]
        value = math.fsum((objective.data * self._terms(solution)[objective.indices]).tolist())
        return value if np.any(objective.data % 1) or abs(value) >= MAX_MAGNITUDE else int(value)

    def broken(self, solution: Any) -> list[str]:
        sums, (lower, upper) = (self.coefficients @ self._terms(solution))[1:], self._bounds
        return [self.row_names[k] for k in np.flatnonzero((sums < lower) | (sums > upper))]


def whole_bounds(names: Any, is_whole: Any, lowest: Any, highest: Any) -> tuple[Ints, Ints]:
    """The integers within each variable's bounds. Any other kind of variable is refused by name."""
    lowest, highest = np.ceil(np.array(lowest, float)), np.floor(np.array(highest, float))
    for is_faulty, fault, remedy in (
        (~np.array(is_whole, np.bool_), "continuous", "make it binary, or a bounded integer"),
        (~(np.maximum(-lowest, highest) <= MAX_BOUND), "unbounded", "give it bounds within ±2^40"),
        (lowest > highest, "left no whole number by its bounds", "correct them"),
    ):
        if (faulty := np.flatnonzero(is_faulty)).size:
            others = f", like {len(faulty) - 1:,} more" * (len(faulty) > 1)
            raise InputError(f"the variable {names[faulty[0]]!r:.60} is {fault}{others}: {remedy}")
    return lowest.astype(np.int64), highest.astype(np.int64)


def _bit_weights(total: int) -> list[int]:
    """They grow by half, and not twofold, so that most values are a few flips from the next."""
    weights: list[int] = []
    while left := total - sum(weights):
        weights.append(min(sum(weights) // 2 + 1, left))
    return weights


def _with_clauses(
    soft: csr_array, weights: Floats, rows: csr_array, lower: Floats, upper: Floats
) -> ConstraintSystem:
    """A row that rules out just one state of its bits is a clause. One that rules out none goes."""
    size, row, count = soft.shape[1], entry_rows(rows), len(lower)
    least, most = (np.bincount(row, part(rows.data, 0), count) for part in (np.minimum, np.maximum))
    step = smallest_entries(rows)
    is_linear = np.bincount(row, rows.indices >= size, count) == 0
    may_exceed, may_lack = most > upper, least < lower
    is_ceiling = is_linear & may_exceed & ~may_lack & (most - step <= upper)
    is_floor = is_linear & may_lack & ~may_exceed & (least + step >= lower)
    clauses = vstack(
        [-rows[is_ceiling, :size].sign(), rows[is_floor, :size].sign()], "csr", np.int8
    )
    is_row = (may_exceed | may_lack) & ~is_ceiling & ~is_floor
    lower, upper = np.where(may_lack, lower, -np.inf), np.where(may_exceed, upper, np.inf)
    kept = rows[is_row], lower[is_row], upper[is_row]
    return ConstraintSystem(clauses, np.ones(clauses.shape[0]), soft, weights, *kept)
