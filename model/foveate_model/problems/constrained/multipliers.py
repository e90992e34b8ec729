"""The network of leaky multipliers: a Hopfield neuron for each bit, and one for each constraint."""

from dataclasses import dataclass
from operator import mul

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language.calculus import force
from foveate_model.language.expr import Expr, phase
from foveate_model.language.neurons import binary, linear
from foveate_model.language.variable import Variable
from foveate_model.network.schedule import Schedule
from foveate_model.problems.constrained.system import ConstraintSystem
from foveate_model.problems.constrained.trees import falsehoods, joined
from foveate_model.problems.instance import Formulation
from foveate_model.support.types import Floats

BITS = "x"
"""The variable whose states are above 0 where a bit is 1, in every network of a system."""

_LEAST_CYCLES, _MOST_CYCLES = 100, 2000
_MOST_NEURON_TAUS = 400_000  # which a deck can still take


def constraint_kind(variable: Variable) -> str | None:
    """Whether a variable of such a network has a neuron for each "clause" or each "constraint"."""
    kind = variable.name.partition("_")[0]
    return kind if kind in ("clause", "constraint") else None


@dataclass(frozen=True)
class LeakyMultipliers:
    """A multiplier weighs its constraint. It grows while that is broken, and leaks to its base.

    The constants are in units of the mean cost, and of each row's typical coefficient.
    `benchmarks/multiplier_recipes.py` chose them on generated problems.
    """

    gain: float = 2.0
    feedback: float = 0.15
    """Of each bit on itself, which keeps it from resting halfway."""
    noise: float = 0.9
    """Where there are costs or rows. Clauses alone need none."""
    cost: float = 0.85
    base: float = 0.15
    growth: float = 2.0
    leak: float = 0.08
    row_base: float = 0.2
    row_growth: float = 0.75
    row_leak: float = 0.09
    steepness: float = 2.5
    """Of the comparator that tells whether a row is broken."""

    def formulation(self, system: ConstraintSystem) -> Formulation:
        x = binary(BITS, system.size, jitter=1.0)
        energy = -self.feedback * ((x - 0.5) ** 2).sum()
        soft = joined(system.soft, falsehoods(system.soft, x), mul)
        if system.weights.any():
            energy += (self.cost / system.cost_unit * system.weights) @ soft
        if system.clauses.shape[0]:
            energy += self._clauses(system, x)
        if system.rows.shape[0]:
            energy += self._rows(system, x, soft)
        noise = self.noise if system.weights.any() or system.rows.nnz else 0.0
        return phase(energy, duration=1), Schedule(_cycles(system), self.gain, noise)

    def _clauses(self, system: ConstraintSystem, x: Expr) -> Expr:
        broken = joined(system.clauses, falsehoods(system.clauses, x), mul)
        scales = system.clause_scales
        weight = linear("clause", broken.size, initial=self.base, noisy=False)
        drive = self.growth * broken - self.leak * (weight - self.base)
        return weight.sensed @ (scales * broken) + force(weight, drive)

    def _rows(self, system: ConstraintSystem, x: Expr, soft: Expr) -> Expr:
        units = system.row_units
        rows = csr_array(system.rows / units[:, None])
        sums: Expr = rows[:, : x.size] @ x
        if rows[:, x.size :].nnz:
            sums += rows[:, x.size :] @ soft
        over, under = (
            self._beyond(sign * sums, (sign * bounds + system.row_steps / 2) / units)
            for sign, bounds in ((1, system.upper), (-1, system.lower))
        )
        weight = linear("constraint", sums.size, initial=1, noisy=False)
        drive = self.row_growth * (over + under) - self.row_leak * (weight - self.row_base)
        return (weight * (over - under)).sensed @ sums + force(weight, drive)

    def _beyond(self, sums: Expr, bounds: Floats) -> Expr:
        """From 0 well below each bound to 1 well above."""
        if not (is_bounded := np.isfinite(bounds)).any():
            return Expr.constant(0.0, sums.shape)
        excess = self.steepness * (sums * is_bounded - np.where(is_bounded, bounds, 0))
        return (1 + excess.apply("tanh")) / 2 * is_bounded


def _cycles(system: ConstraintSystem) -> int:
    wanted = min(system.size**2 // 4, _MOST_NEURON_TAUS // max(system.neurons, 1))
    return int(np.clip(wanted, _LEAST_CYCLES, _MOST_CYCLES))
