"""A problem in its file's own terms, apart from any network that solves it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from foveate_model.types import Floats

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


class Instance(ABC):
    """A problem's original data, with its decoder and its exact scorer.

    Subclasses are frozen dataclasses of numbers, text and arrays, so that a run folder can store
    them as data.
    """

    @property
    @abstractmethod
    def sense(self) -> Sense: ...

    @property
    @abstractmethod
    def variables(self) -> int:
        """How many values decide a solution. Its network has at least as many neurons."""

    @abstractmethod
    def decode(self, outputs: Mapping[str, Floats]) -> Any | None:
        """Threshold the neurons' outputs, given by variable name. None if they are infeasible."""

    @abstractmethod
    def score(self, solution: Any) -> float:
        """The exact value of a decoded solution."""

    def answer(self, outputs: Mapping[str, Floats]) -> Answer:
        solution = self.decode(outputs)
        return INFEASIBLE if solution is None else Answer(solution, self.score(solution))
