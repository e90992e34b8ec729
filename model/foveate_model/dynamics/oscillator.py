"""Kuramoto oscillators with a second-harmonic injection, after Wang and Roychowdhury."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from foveate_model.dynamics.dynamics import ContinuousDynamics
from foveate_model.language.expr import Expr, parameter, phase
from foveate_model.language.neurons import linear
from foveate_model.network.schedule import Schedule
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats


@dataclass(frozen=True)
class Oscillator(ContinuousDynamics):
    """Phases θ descend Σ J·cos(θᵢ − θⱼ), and the injection locks each to ±90°. A spin is sin θ."""

    name = "oscillator"

    injection: tuple[float, ...] = (0.0, 0.12, 0.35)
    noise: tuple[float, ...] = (0.8, 0.4, 0.12)
    jitter: float = 1.5
    cycles: int = 60
    step: float = 0.4
    """That of the coarse stepper, in τ."""

    def network(self, couplings: csr_array, fields: Floats) -> tuple[Problem, Expr]:
        theta = linear("theta", len(fields), jitter=self.jitter)
        sin, cos = theta.apply("sin"), theta.apply("cos")
        coupling = (cos @ (couplings @ cos) + sin @ (couplings @ sin)) / 2 + fields @ sin
        energy = coupling - parameter("injection") * (sin @ sin)
        schedule = Schedule(self.cycles, noise=self.noise, parameters={"injection": self.injection})
        return Problem(phase(energy, duration=1), schedule), sin
