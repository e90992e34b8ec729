"""The coherent Ising machine with the amplitude control of Leleu and others."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from foveate_model.dynamics.dynamics import ContinuousDynamics
from foveate_model.language.calculus import force
from foveate_model.language.expr import Expr, parameter, phase
from foveate_model.language.neurons import linear
from foveate_model.network.schedule import Schedule
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats


@dataclass(frozen=True)
class CoherentIsingMachine(ContinuousDynamics):
    """Amplitudes x, each of whose couplings an error signal e raises until x² meets the target."""

    name = "cim"

    pump: tuple[float, ...] = (-0.2, 1.1)
    target: tuple[float, ...] = (1.5, 1.0)
    control: float = 0.5
    """The rate of the error signals."""
    error_limits: tuple[float, float] = (0.01, 12.0)
    """Without them, the error signal of a spin that feels no field would grow for ever."""
    coupling: float = 1.6
    jitter: float = 0.1
    cycles: int = 60
    step: float = 0.2
    """That of the coarse stepper, in τ."""

    def network(self, couplings: csr_array, fields: Floats) -> tuple[Problem, Expr]:
        x = linear("x", len(fields), jitter=self.jitter)
        e = linear("e", len(fields), initial=1, noisy=False)
        pump, target = parameter("pump"), parameter("target")
        error = e.clip(*self.error_limits)
        motion = force(x, x * (pump - 1 - x**2) - self.coupling * error * (couplings @ x + fields))
        motion += force(e, self.control * error * (target - x**2) - (e - error))
        ramps = {"pump": self.pump, "target": self.target}
        return Problem(phase(motion, duration=1), Schedule(self.cycles, parameters=ramps)), x
