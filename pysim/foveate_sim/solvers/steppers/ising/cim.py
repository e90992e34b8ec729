"""The coarse stepper for the coherent Ising machine. Its answer is the best that it samples."""

import numpy as np

from foveate_model.dynamics.cim import CoherentIsingMachine
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.support.types import Bools
from foveate_sim.kernels import cim
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import LANES, Singles, zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import rows_of
from foveate_sim.solvers.steppers.ising.base import UNIFORM_SCALE, IsingBatch, IsingStepper, uniform

_WORK_OF_A_SPIN = 10


class CimStepper(IsingStepper[CoherentIsingMachine]):
    readout = "best"

    def __init__(self, glass: SpinGlass, dynamics: CoherentIsingMachine) -> None:
        super().__init__(glass, dynamics)
        couplings, order = self._arrange(glass.scaled.couplings)
        self.rows, self.fields = rows_of(couplings), glass.scaled.fields[order].astype(np.float32)
        self._set_work(couplings.nnz + _WORK_OF_A_SPIN * self.size)

    def start(self, seed: int, first: int, length: int) -> "CimBatch":
        return CimBatch(self, seed, first, length)


class CimBatch(IsingBatch):
    stepper: CimStepper

    def __init__(self, stepper: CimStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        keys, jitter = lane_keys(seed, first), UNIFORM_SCALE * stepper.rule.jitter
        self._x = uniform(keys, stepper.size, jitter, np.float32)
        self._e, signs, best = zeros(3, stepper.size)
        self._e[:] = 1
        self._monitor = cim.Monitor(signs, best, np.full((1, LANES), np.inf))
        self.variables = {"x": self._x, "e": self._e}

    def _start_at(self, spins: Bools) -> None:
        self._x[:] = self._placed(spins, LANES)

    def _take(self, span: Span) -> None:
        stepper, rule = self.stepper, self.stepper.rule
        ramps = np.array(rule.pump), np.array(rule.target)
        steps = rule.step, rule.step * rule.coupling, rule.step * rule.control
        constants = stepper.rows, stepper.fields, ramps, steps, rule.error_limits
        cim.anneal(*constants, span, self._x, self._e, self._monitor)

    def _signs(self) -> Singles:
        has_sampled = np.isfinite(self._monitor.least_energy).all()
        return self._monitor.best if has_sampled else self._x
