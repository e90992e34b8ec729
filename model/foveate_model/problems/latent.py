"""Networks of latent neurons (Part II, §4.4): neurons that take no memory while they are off."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TypeAlias

from foveate_model.problems.instance import Answer, Sense
from foveate_model.problems.problem import Problem

Outputs: TypeAlias = dict[str, dict[int, float]]
"""For each variable, the outputs of some of its neurons, by their numbers. The rest are zero."""


class LatentSource(ABC):
    """A problem that can be solved by a network of latent neurons."""

    @abstractmethod
    def latent_network(self) -> "LatentNetwork": ...


class LatentNetwork(LatentSource):
    """A network too large to build, even infinite. Only the part in the focus ever is."""

    sense: Sense
    visits: int
    """How many a usual run makes."""
    usual_memory: int
    """How many neurons a usual run may store between visits."""

    def latent_network(self) -> "LatentNetwork":
        return self

    @abstractmethod
    def start(self) -> Outputs: ...

    @abstractmethod
    def neighbours(self, stored: Outputs) -> Iterator[tuple[str, int]]:
        """The neurons that the stored ones drive, the most urgent first."""

    @abstractmethod
    def relaxation(self, focus: Outputs, progress: float) -> Problem:
        """The objective over the focus, with each variable in the focus's order and starting there.

        `progress` runs from 0 in the first visit to 1 in the last.
        """

    @abstractmethod
    def answer(self, stored: Outputs) -> Answer: ...
