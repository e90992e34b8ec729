"""Hopfield's dynamics, which every objective has as it is written."""

from dataclasses import dataclass

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.problem import HOPFIELD, Problem


@dataclass(frozen=True)
class Hopfield(Dynamics):
    """τ·du/dt = −∂E/∂v − u. It alone serves problems that are not quadratic."""

    name, is_as_written = HOPFIELD, True

    def formulate(self, source: Solvable) -> Problem:
        return formulate(source)
