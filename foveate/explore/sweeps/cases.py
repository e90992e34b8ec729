"""The problems of a sweep, in a form that any worker can open without the user's files."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

from foveate.explore.value_scale import value_scale
from foveate.runs.results import reading_of
from foveate_model import storage
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.instance import ReadSummary, Sense
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.folders import temporary_folder

MOST_PROBLEMS = 1000
"""A sweep takes its problems in turn, so a cache that held fewer would always miss."""


@dataclass(frozen=True)
class Case:
    """One problem of a sweep, and its `best` known value if given. It compares by its data.

    Its `size` is the number of its variables.
    """

    digest: str
    name: str = field(compare=False)
    best: float | None = field(compare=False)
    sense: Sense = field(compare=False)
    size: int = field(compare=False)
    stored: bytes = field(compare=False, repr=False)
    read: ReadSummary | None = field(compare=False, default=None)

    @classmethod
    def of(cls, name: str, source: Solvable, best: float | None = None) -> Self:
        """The digest is of the data as read: a network's scale may differ in its last bit."""
        problem, digest = formulate(source), storage.digest({"problem": source})
        size = problem.instance.variables if problem.instance else problem.network.size
        facts = problem.sense, size
        return cls(digest, name, best, *facts, _stored(problem), reading_of(source))

    @property
    def problem(self) -> Problem:
        return _opened(self)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def best_of(self, *values: float | None) -> float | None:
        pick = max if self.sense == "max" else min
        return pick((value for value in values if value is not None), default=None)

    def quality(self, value: float | None, best: float) -> float:
        """One, less the shortfall as a share of the best value's `scale`. No answer counts as 0."""
        if value is None:
            return 0.0
        if math.isclose(value, best, rel_tol=1e-9):
            return 1.0
        shortfall = best - value if self.sense == "max" else value - best
        scale = self.scale(best)
        return max(1 - shortfall / scale, 0.0) if scale else 0.0

    def scale(self, best: float) -> float:
        return _scale(self, best)


@lru_cache(MOST_PROBLEMS)
def _scale(case: Case, best: float) -> float:
    return value_scale(case.problem, best)


def _stored(problem: Solvable) -> bytes:
    with temporary_folder() as folder:
        storage.save(folder, {"problem": problem})
        return (folder / storage.RUN_FILE).read_bytes()


@lru_cache(MOST_PROBLEMS)
def _opened(case: Case) -> Problem:
    with temporary_folder() as folder:
        (folder / storage.RUN_FILE).write_bytes(case.stored)
        problem: Problem = storage.load(folder)["problem"]
    return problem
