"""The memcomputing rule for clauses, after Bearden, Pei and Di Ventra."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.language.calculus import force
from foveate_model.language.expr import Expr, phase
from foveate_model.language.neurons import linear
from foveate_model.network.schedule import Schedule
from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.constrained.multipliers import BITS
from foveate_model.problems.constrained.system import ConstraintSystem
from foveate_model.problems.constrained.trees import falsehoods, joined, joined_others
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.problem import Problem, Readout
from foveate_model.support.csr import entry_rows
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats


@dataclass(frozen=True)
class Memcomputing(Dynamics):
    """Voltages x between ±1, and a `short` and a `long` memory for each clause.

    While the short one is high, a clause pulls each literal as hard as its others are false. While
    it is low, the clause only holds its truest literal. The long one weighs the pull.

    A circuit cannot tell the truest exactly, and so does it with some `steepness`. Beyond its
    range, a state meets a spring with the rate `wall`. The rates are for `pace` τ of the rule's.
    """

    name, serves_spins = "memory", False

    short_rate: float = 20.0
    short_threshold: float = 0.25
    short_floor: float = 0.001
    long_rate: float = 5.0
    long_threshold: float = 0.05
    most_long: float = 100.0
    rigidity: float = 0.01
    steepness: float = 5.0
    soft_strength: float = 0.5
    """That of the heaviest soft clause, if there are hard ones."""
    wall: float = 20.0
    pace: float = 0.25
    step: float = 0.25
    """That of the coarse stepper, in the rule's time."""

    def instance(self, source: Solvable) -> ConstrainedInstance:
        instance = source.instance if isinstance(source, Problem) else source
        if not (isinstance(instance, ConstrainedInstance) and instance.system.has_only_clauses):
            raise InputError(
                f"{self} dynamics needs a problem of clauses alone, such as SAT, MaxSAT or a "
                "colouring; use hopfield dynamics"
            )
        return instance

    def strengths(self, system: ConstraintSystem) -> Floats:
        """Those of the hard clauses, and then of the soft."""
        hard, weights = np.ones(system.clauses.shape[0]), system.weights
        top = self.soft_strength if hard.size else 1.0
        return np.append(hard, top * weights / (weights.max(initial=0) or 1))

    def formulate(self, source: Solvable) -> Problem:
        instance, original = self.instance(source), formulate(source)
        size, count = instance.system.size, instance.system.all_clauses.shape[0]
        x = linear(BITS, size, jitter=0.3)
        short = linear("clause_short", count, initial=0.5, noisy=False)
        long = linear("clause_long", count, initial=1, noisy=False)
        beyond = [_beyond(x, -1, 1), _beyond(short, 0, 1), _beyond(long, 1, self.most_long)]
        drives = self._drives(instance.system, x - beyond[0], short - beyond[1], long - beyond[2])
        forces = [
            force(state, self.pace * (drive - self.wall * excess))
            for state, drive, excess in zip((x, short, long), drives, beyond, strict=True)
        ]
        return Problem(
            phase(sum(forces[1:], forces[0]), duration=1),
            Schedule(original.schedule.cycles),
            instance=instance,
            readout=Readout(str(self), original, x.sensed),
        )

    def _drives(self, system: ConstraintSystem, v: Expr, s: Expr, w: Expr) -> list[Expr]:
        """The rates of the voltages, the short memories and the long ones."""
        clauses, own = system.all_clauses, entry_rows(system.all_clauses)
        false = falsehoods(clauses, (1 + v) / 2)
        least = joined(clauses, false, np.minimum)
        others = joined_others(clauses, false, np.minimum)
        is_least = (0.5 + self.steepness * (others - false)).clip(0, 1)
        pull, hold = w * s, (1 + self.rigidity * w) * (1 - s)
        currents = pull[own] * others + hold[own] * (false * is_least)
        signs = clauses.data * self.strengths(system)[own]
        fan_in = csr_array((signs, (clauses.indices, np.arange(len(own)))), (v.size, len(own)))
        return [
            fan_in @ currents,
            self.short_rate * (s + self.short_floor) * (least - self.short_threshold),
            self.long_rate * (least - self.long_threshold),
        ]


def _beyond(x: Expr, low: float, high: float) -> Expr:
    return (x - high).apply("relu") - (low - x).apply("relu")
