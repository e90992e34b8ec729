"""Formulas in conjunctive normal form: SAT, and MaxSAT with its weights."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.constrained.system import ConstraintSystem, clause_matrix
from foveate_model.problems.limits import MAX_VARIABLES, check_size
from foveate_model.problems.scoring import as_bits, exact_sum
from foveate_model.problems.validation import Numbers, numbers
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools, Ints


@dataclass(frozen=True, eq=False)
class Sat(ConstrainedInstance):
    """Clause k has the `literals` from `starts[k]` up to the next start, as DIMACS numbers them."""

    title = "SAT"
    solution_caption = "Each variable{order}:"
    value_name = "unsatisfied clauses"

    size: int
    literals: Ints
    starts: Ints

    @classmethod
    def from_clauses(cls, clauses: Any, variables: int | None = None) -> Self:
        return cls(*_flattened(_listed(clauses), variables))

    @property
    def variables(self) -> int:
        return self.size

    def counts(self) -> dict[str, int]:
        return {"variables": self.size, "clauses": len(self.starts) - 1}

    def _system(self) -> ConstraintSystem:
        return ConstraintSystem.of_clauses(clause_matrix(self.literals, self.starts, self.size)[0])

    def solution(self, bits: Bools) -> Ints:
        return bits.astype(np.int64)

    def unsatisfied(self, solution: Any) -> Bools:
        holds = as_bits(solution, (self.size,))[np.abs(self.literals) - 1] == (self.literals > 0)
        return ~np.diff(np.append(0, np.cumsum(holds))[self.starts]).astype(np.bool_)

    def score(self, solution: Any) -> float:
        return int(self.unsatisfied(solution).sum())

    def broken(self, solution: Any) -> list[str]:
        return _names(self.unsatisfied(solution))


@dataclass(frozen=True, eq=False)
class MaxSat(Sat):
    """Each clause `is_hard`, or else costs its one of the `weights` while it is unsatisfied."""

    title = "MaxSAT"
    value_name = "unsatisfied weight"

    is_hard: Bools
    weights: Numbers

    @classmethod
    def from_parts(cls, soft: Any, weights: Any, hard: Any, variables: int | None) -> Self:
        """The hard clauses come first."""
        soft, hard = _listed(soft), _listed(hard)
        weights = numbers(np.ones(len(soft)) if weights is None else weights, "the weights")
        if weights.shape != (len(soft),) or np.any(weights < 0):
            raise InputError(
                f"the weights are {weights.tolist()!r:.60}; give each of the {len(soft):,} soft "
                "clauses one, of 0 or more"
            )
        is_hard = np.arange(len(hard) + len(soft)) < len(hard)
        return cls(*_flattened(hard + soft, variables), is_hard, np.pad(weights, (len(hard), 0)))

    def counts(self) -> dict[str, int]:
        hard = int(self.is_hard.sum())
        soft = len(self.is_hard) - hard
        return {"variables": self.size, "hard_clauses": hard, "soft_clauses": soft}

    def _system(self) -> ConstraintSystem:
        clauses, is_kept = clause_matrix(self.literals, self.starts, self.size)
        is_hard, weights = self.is_hard[is_kept], self.weights[is_kept]
        is_soft = ~is_hard & (weights > 0)
        return ConstraintSystem.of_clauses(clauses[is_hard], clauses[is_soft], weights[is_soft])

    def score(self, solution: Any) -> float:
        return exact_sum(self.weights[self.unsatisfied(solution) & ~self.is_hard])

    def broken(self, solution: Any) -> list[str]:
        return _names(self.unsatisfied(solution) & self.is_hard)


def _names(is_broken: Bools) -> list[str]:
    return [f"clause {k + 1}" for k in np.flatnonzero(is_broken).tolist()]


def _listed(clauses: Any) -> list[list[Any]]:
    is_listed = isinstance(clauses, Iterable) and not isinstance(clauses, str)
    given: list[Any] = list(clauses) if is_listed else [None]
    if not all(isinstance(x, Iterable) and not isinstance(x, str) for x in given):
        raise InputError(
            f"the clauses are {clauses!r:.60}; give lists of literals, such as [[1, -2], [2, 3]]"
        )
    return [list(clause) for clause in given]


def _flattened(clauses: list[list[Any]], variables: int | None) -> tuple[int, Ints, Ints]:
    literals = numbers(list(chain.from_iterable(clauses)), "the literals")
    if literals.ndim != 1 or literals.dtype.kind != "i" or not literals.all():
        raise InputError(
            "a literal is not a variable's number; count the variables from 1, write ¬x₂ as -2, "
            "and end no clause with 0"
        )
    highest = int(np.abs(literals).max(initial=0))
    size = highest if variables is None else variables
    check_size(
        require_count("the number of variables", size, least=highest), MAX_VARIABLES, "variables"
    )
    return int(size), literals, np.cumsum([0, *map(len, clauses)])
