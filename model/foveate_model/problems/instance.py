"""The interface that every kind of problem implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, TypedDict

from scipy.sparse import issparse

from foveate_model.language.expr import Clocked
from foveate_model.network.schedule import Schedule
from foveate_model.problems.pictures import AnswerPicture
from foveate_model.support.types import Floats

Sense = Literal["min", "max"]
Formulation = tuple[Clocked, Schedule]


@dataclass(frozen=True)
class Answer:
    """A decoded solution and its exact value. An infeasible one has no value.

    It has a solution only if that names the constraints that are `broken`, and then its `score`
    is what its value would be without them.
    """

    solution: Any
    value: float | None
    broken: Sequence[str] = ()
    score: float | None = None

    @property
    def feasible(self) -> bool:
        return self.value is not None

    def cost(self, sense: Sense) -> float:
        """The value, signed so that least is best. An infeasible answer's is infinite."""
        return math.inf if self.value is None else -self.value if sense == "max" else self.value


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


class Footprint(NamedTuple):
    """A problem's size, in the units for which a run's memory has been measured."""

    vertices: int = 0
    entries: int = 0
    pixels: int = 0
    pixels_with_lines: int = 0
    permutation_neurons: int = 0
    constrained_neurons: int = 0
    literals: int = 0

    @property
    def sites(self) -> int:
        """The neurons that a machine must hold. A pixel's lines are kept with it."""
        return sum(self) - self.entries - self.literals


@dataclass(frozen=True, eq=False)
class Instance(ABC):
    """A problem's original data, with its formulation, decoder, exact scorer and picture.

    A subclass is a frozen dataclass of numbers, text and arrays, so that a run folder can store
    it, and has a line in `PROBLEMS`. `read` tells how the data was read, if it came from a file.
    """

    title: ClassVar[str]
    solution_caption: ClassVar[str] = ""
    """How to read a solution, in a report. `{order}` says so if it is in index order."""
    value_name: ClassVar[str] = "value"
    maximize = False
    has_either_sense: ClassVar[bool] = False
    """Whether `maximize` is a field, which the user may set."""
    is_frustrated: ClassVar[bool] = True
    """Whether its couplings may conflict, so that a paged machine must anneal it for long."""

    read: ReadSummary | None = field(default=None, kw_only=True, metadata={"stored": False})

    @property
    def sense(self) -> Sense:
        return "max" if self.maximize else "min"

    @property
    @abstractmethod
    def variables(self) -> int:
        """How many values decide a solution. Its network has at least as many neurons."""

    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The problem's size in its own terms, such as vertices and edges."""

    @abstractmethod
    def formulation(self) -> Formulation:
        """The objective whose network solves the problem, and a schedule scaled from the data."""

    @abstractmethod
    def decode(self, outputs: Mapping[str, Floats]) -> Any | None:
        """Threshold the neurons' outputs, given by variable name. None if they are infeasible."""

    @abstractmethod
    def score(self, solution: Any) -> float:
        """The exact value of a decoded solution."""

    def encode(self, solution: Any) -> Mapping[str, Any]:
        """The outputs, by variable name, from which a run resumes a solution read from JSON."""
        return dict(solution)

    def picture(self, solution: Any) -> AnswerPicture | None:
        return None

    def background(self) -> Floats | None:
        """A grey level for each neuron, over which an animation shows the outputs."""
        return None

    def footprint(self) -> Footprint:
        return Footprint(self.variables, sum(x.nnz for x in vars(self).values() if issparse(x)))

    def answer(self, outputs: Mapping[str, Floats]) -> Answer:
        solution = self.decode(outputs)
        return INFEASIBLE if solution is None else Answer(solution, self.score(solution))
