"""A problem in its file's own terms, apart from any network that solves it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from foveate_model.support.types import Floats

Sense = Literal["min", "max"]


@dataclass(frozen=True)
class Answer:
    """A decoded solution and its exact value. An infeasible one has neither."""

    solution: Any
    value: float | None

    @property
    def feasible(self) -> bool:
        return self.value is not None


INFEASIBLE = Answer(None, None)


class ReadSummary(TypedDict):
    """How a file was read. `columns` has the name of the column that plays each part."""

    format: str
    layout: str | None
    counts: dict[str, int]
    columns: dict[str, str]
    ignored: list[str]
    lines_skipped: int
    offset: float
    warnings: list[str]


def new_reading(format: str = "") -> ReadSummary:
    return ReadSummary(
        format=format,
        layout=None,
        counts={},
        columns={},
        ignored=[],
        lines_skipped=0,
        offset=0,
        warnings=[],
    )


@dataclass(frozen=True, eq=False)
class Instance(ABC):
    """A problem's original data, with its decoder and its exact scorer.

    Subclasses are frozen dataclasses of numbers, text and arrays, so that a run folder can store
    them as data. `read` tells how the data was read, if it came from a file.
    """

    read: ReadSummary | None = field(default=None, kw_only=True, metadata={"stored": False})

    @property
    @abstractmethod
    def sense(self) -> Sense: ...

    @property
    @abstractmethod
    def variables(self) -> int:
        """How many values decide a solution. Its network has at least as many neurons."""

    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The problem's size in its own terms, such as vertices and edges."""

    @abstractmethod
    def decode(self, outputs: Mapping[str, Floats]) -> Any | None:
        """Threshold the neurons' outputs, given by variable name. None if they are infeasible."""

    @abstractmethod
    def score(self, solution: Any) -> float:
        """The exact value of a decoded solution."""

    def answer(self, outputs: Mapping[str, Floats]) -> Answer:
        solution = self.decode(outputs)
        return INFEASIBLE if solution is None else Answer(solution, self.score(solution))
