"""What the problems with constraints share: their network, and how an answer is judged."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foveate_model.problems.constrained.multipliers import BITS, LeakyMultipliers
from foveate_model.problems.constrained.system import ConstraintSystem
from foveate_model.problems.instance import Answer, Footprint, Formulation, Instance
from foveate_model.support.types import Bools, Floats


@dataclass(frozen=True, eq=False)
class ConstrainedInstance(Instance):
    """A problem over the bits "x". Every state decodes, and its solution may break constraints."""

    stored_since = 5

    @abstractmethod
    def _system(self) -> ConstraintSystem: ...

    @abstractmethod
    def solution(self, bits: Bools) -> Any:
        """What the bits stand for."""

    @abstractmethod
    def broken(self, solution: Any) -> list[str]:
        """The names of the constraints that a solution breaks, by the original data."""

    @cached_property
    def system(self) -> ConstraintSystem:
        return self._system()

    def formulation(self) -> Formulation:
        return LeakyMultipliers().formulation(self.system)

    def decode(self, outputs: Mapping[str, Floats]) -> Any:
        return self.solution(np.asarray(outputs[BITS]) > 0.5)

    def answer(self, outputs: Mapping[str, Floats]) -> Answer:
        solution = self.decode(outputs)
        value, broken = self.score(solution), self.broken(solution)
        return Answer(solution, None, broken, value) if broken else Answer(solution, value)

    def corner_answer(self, is_up: Bools) -> Answer:
        return self.answer({BITS: is_up.astype(np.float64)})

    def footprint(self) -> Footprint:
        system = self.system
        neurons = system.neurons + system.soft.shape[0]
        return Footprint(constrained_neurons=neurons, literals=system.entries)
