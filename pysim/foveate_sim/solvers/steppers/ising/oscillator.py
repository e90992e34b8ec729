"""The coarse stepper for oscillators."""

import numpy as np

from foveate_model.dynamics.oscillator import Oscillator
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.support.types import Bools, Floats
from foveate_sim.kernels import oscillator
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import LANES, Singles, zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import rows_of
from foveate_sim.solvers.steppers.ising.base import UNIFORM_SCALE, IsingBatch, IsingStepper, uniform

_WORK_OF_A_SPIN = 30


class OscillatorStepper(IsingStepper[Oscillator]):
    def __init__(self, glass: SpinGlass, dynamics: Oscillator) -> None:
        super().__init__(glass, dynamics)
        couplings, order = self._arrange(glass.scaled.couplings)
        self.rows, self.fields = rows_of(couplings), glass.scaled.fields[order].astype(np.float32)
        self._set_work(2 * couplings.nnz + _WORK_OF_A_SPIN * self.size)

    def start(self, seed: int, first: int, length: int) -> "OscillatorBatch":
        return OscillatorBatch(self, seed, first, length)


class OscillatorBatch(IsingBatch):
    stepper: OscillatorStepper

    def __init__(self, stepper: OscillatorStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        self._keys = lane_keys(seed, first)
        self._theta, self._sines, self._cosines = (zeros(stepper.size) for _ in range(3))
        self.variables = {"theta": self._theta}
        self._begin(
            uniform(self._keys, stepper.size, UNIFORM_SCALE * stepper.rule.jitter, np.float64)
        )

    def _start_at(self, spins: Bools) -> None:
        self._begin(np.pi / 2 * self._placed(spins, LANES))

    def _begin(self, theta: Floats) -> None:
        self._theta[:], self._sines[:], self._cosines[:] = theta, np.sin(theta), np.cos(theta)

    def _take(self, span: Span) -> None:
        stepper, rule = self.stepper, self.stepper.rule
        ramps = np.array(rule.injection), np.array(rule.noise)
        state = self._theta, self._sines, self._cosines
        oscillator.anneal(stepper.rows, stepper.fields, ramps, rule.step, self._keys, span, state)

    def _signs(self) -> Singles:
        return self._sines
