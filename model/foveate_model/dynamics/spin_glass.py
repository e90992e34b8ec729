"""Any quadratic problem as spins with couplings and fields, and their answer in its own terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.instance import Answer
from foveate_model.problems.problem import Problem
from foveate_model.problems.spins import SpinInstance, typical_field
from foveate_model.structure import Unrecognised, recognise
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.types import Bools, Floats

_MOST_TRIALS = 64
_ROUNDING = 1e-14  # of a sum of energies, as a share of its terms' total size
_VALUE_TOLERANCE = 1e-9


class _ValueLine(NamedTuple):
    """One state's energy and exact value, and the value of a unit of energy."""

    energy: float
    value: float
    slope: float


@dataclass(frozen=True, eq=False)
class SpinGlass:
    """A problem's couplings and fields, and the `source` that decodes and scores its spins.

    That is the instance where it can be, since building a network takes longer than a short run.
    """

    source: Problem | SpinInstance
    quadratic: Quadratic

    @classmethod
    def of(cls, source: Solvable) -> Self:
        """Raises `Unrecognised`, with the reason."""
        if isinstance(source, Problem) and source.is_standard and source.instance is not None:
            source = source.instance if isinstance(source.instance, SpinInstance) else source
        if isinstance(source, SpinInstance):
            couplings, fields = source.spin_glass()
            return cls(source, Quadratic(couplings, fields))
        problem = formulate(source)
        if not isinstance(structure := recognise(problem), Quadratic):
            raise Unrecognised("some of its neurons are neither")
        return cls(problem, structure)

    @property
    def size(self) -> int:
        return len(self.quadratic.fields)

    @cached_property
    def problem(self) -> Problem:
        return formulate(self.source)

    @cached_property
    def unit(self) -> float:
        return typical_field(self.quadratic.couplings, self.quadratic.fields) or 1.0

    @cached_property
    def scaled(self) -> Quadratic:
        """In the `unit` of the typical field."""
        return Quadratic(self.quadratic.couplings / self.unit, self.quadratic.fields / self.unit)

    def by_name(self, values: Floats) -> dict[str, Floats]:
        """One value for each spin, in the shapes of the problem's variables."""
        if isinstance(self.source, Problem):
            return self.source.network.by_name(values)
        return {"s": values}

    def answer(self, is_up: Bools) -> Answer:
        return self.source.corner_answer(is_up)

    @property
    def value_per_energy(self) -> float:
        return abs(self._line.slope)

    def values(self, energies: Floats, is_up: Bools) -> list[float | None]:
        """Those of the states in the columns of `is_up`, which have these energies.

        A standard problem's value is linear in the energy, so a state is scored anew only if
        rounding could show. A written one's need not be, if it has forces or held outputs.
        """
        if isinstance(self.source, Problem) and not self.source.is_standard:
            return [self.answer(state).value for state in is_up.T[: len(energies)]]
        line = self._line
        values = line.value + line.slope * (energies - line.energy)
        error = _ROUNDING * (self.quadratic.reach.sum() * abs(line.slope) + abs(line.value))
        is_whole = isinstance(line.value, int)
        is_sure = error <= np.where(is_whole, 0.25, _VALUE_TOLERANCE * np.abs(values))
        return [
            (round(value) if is_whole else value) if sure else self.answer(state).value
            for value, sure, state in zip(values.tolist(), is_sure, is_up.T, strict=False)
        ]

    @cached_property
    def _line(self) -> _ValueLine:
        """Through the exact scores of two random states whose energies are well apart."""
        states = (Noise(seed=0).sample(self.size, slot) > 0 for slot in range(_MOST_TRIALS))
        points = ((state, self.quadratic.energies(state[:, None]).item()) for state in states)
        first, energy = next(points)
        value = self.answer(first).value or 0
        for state, other in points:
            if abs(other - energy) > self.unit * np.sqrt(self.size) / 2:
                rise = (self.answer(state).value or 0) - value
                return _ValueLine(energy, value, rise / (other - energy))
        return _ValueLine(energy, value, 0.0)
