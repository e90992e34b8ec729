"""Simulated bifurcation, in the ballistic and the discrete form of Goto and others."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveate_model.dynamics.dynamics import ContinuousDynamics
from foveate_model.language.calculus import force
from foveate_model.language.expr import Expr, parameter, phase
from foveate_model.language.neurons import linear
from foveate_model.network.schedule import Schedule
from foveate_model.problems.problem import Problem
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.options import option
from foveate_model.support.quantities import require_choice
from foveate_model.support.types import Floats

_MOST_BALLISTIC_DEGREE = 256


@dataclass(frozen=True)
class Bifurcation(ContinuousDynamics):
    """Particles at x with momenta y, between walls at ±1, whose spring the pump cancels.

    They feel each other's positions in the ballistic `form`, and only their signs in the discrete,
    which is the default on dense couplings.

    A circuit has neither a perfect sign nor a perfect wall. Its sign is a tanh of some `steepness`,
    and its wall a critically damped spring with the rate `wall`.
    """

    name = "bifurcation"

    form: str | None = option(None, require_choice, choices=("ballistic", "discrete"))
    pump: tuple[float, ...] = (-0.15, 0.3, 0.95)
    coupling: float = 0.8
    steepness: float = 6.0
    wall: float = 3.0
    jitter: float = 0.1
    cycles: int = 60

    def is_discrete(self, couplings: csr_array) -> bool:
        is_dense = bool(couplings.nnz > _MOST_BALLISTIC_DEGREE * couplings.shape[0])
        return is_dense if self.form is None else self.form == "discrete"

    def strengths(self, reach: Floats) -> Floats:
        """A particle's force is divided by the greatest it can feel, so hubs freeze no sooner."""
        mean = reach.sum() / max(np.count_nonzero(reach), 1)
        strengths: Floats = mean / np.where(reach > 0, reach, np.inf)
        return strengths

    def network(self, couplings: csr_array, fields: Floats) -> tuple[Problem, Expr]:
        x, y = (linear(name, len(fields), jitter=self.jitter) for name in "xy")
        beyond = (x - 1).apply("relu") - (-1 - x).apply("relu")
        felt = (self.steepness * x).apply("tanh") if self.is_discrete(couplings) else x - beyond
        push = (
            -self.coupling
            * self.strengths(Quadratic(couplings, fields).reach)
            * (couplings @ felt + fields)
        )
        spring = (parameter("pump") - 1) * x
        motion = force(x, y - 2 * self.wall * beyond)
        motion += force(y, push + spring - self.wall**2 * beyond)
        schedule = Schedule(self.cycles, parameters={"pump": self.pump})
        return Problem(phase(motion, duration=1), schedule), x
