"""The coarse stepper for memcomputing."""

import numpy as np

from foveate_model.dynamics.memcomputing import Memcomputing
from foveate_model.problems.formulations import Solvable
from foveate_sim.kernels import memcomputing
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import rows_of
from foveate_sim.solvers.steppers.constrained.base import ConstrainedBatch, ConstrainedStepper
from foveate_sim.solvers.steppers.ising.base import uniform


class MemcomputingStepper(ConstrainedStepper):
    def __init__(self, source: Solvable, rule: Memcomputing) -> None:
        super().__init__(source, rule.instance(source), rule)
        system = self.system
        self.clauses = memcomputing.Clauses(
            rows_of(system.all_clauses),
            rule.strengths(system).astype(np.float32),
            np.pad(system.severities, (0, len(system.weights))).astype(np.float32),
            np.pad(system.weights, (len(system.severities), 0)),
        )
        rates = {name: getattr(rule, name) for name in memcomputing.MemoryRates._fields}
        for name in ("short_rate", "long_rate"):
            rates[name] *= rule.step
        self.rates = memcomputing.MemoryRates(**rates)
        self.work, self.usual_length = 3 * self.work, max(self.usual_length // 3, 1000)

    def start(self, seed: int, first: int, length: int) -> "MemcomputingBatch":
        return MemcomputingBatch(self, seed, first, length)


class MemcomputingBatch(ConstrainedBatch):
    stepper: MemcomputingStepper

    def __init__(self, stepper: MemcomputingStepper, seed: int, first: int, steps: int) -> None:
        x = uniform(lane_keys(seed, first), stepper.system.size, 1.0, np.float32)
        short, long = zeros(2, len(stepper.clauses.strengths))
        short[:], long[:] = 0.5, 1
        super().__init__(stepper, steps, x=x, clause_short=short, clause_long=long)
        self._state, self._broken = (x, short, long, zeros(len(x))), zeros(1)

    def _take(self, span: Span) -> None:
        stepper, monitor = self.stepper, self.monitor
        seen = monitor.states, monitor.ranks[None], self._broken
        memcomputing.relax(stepper.clauses, stepper.rates, span[1] - span[0], *self._state, *seen)
        monitor.broken = self._broken[0].astype(np.float64)
