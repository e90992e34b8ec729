"""The coarse stepper for p-bits."""

import numpy as np

from foveate_model.dynamics.pbit import PBit
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.support.types import Bools
from foveate_sim.kernels import pbit
from foveate_sim.kernels.couplings import FULL_SCALE, with_outputs
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import WIDE_LANES, Bytes
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.solvers.steppers.ising.base import IsingBatch, uniform
from foveate_sim.solvers.steppers.ising.narrow import NarrowStepper

_THRESHOLDS = pbit.thresholds()
_LONGEST_QUENCH = 4


class PBitStepper(NarrowStepper[PBit]):
    def __init__(self, glass: SpinGlass, dynamics: PBit) -> None:
        super().__init__(glass, dynamics, amplitude=1)
        ends = np.array([dynamics.hot, dynamics.cold]) * glass.unit
        if dynamics.temperature is not None:
            ends[:] = dynamics.temperature / (glass.value_per_energy or 1.0)
        # A field and a threshold may each take half of the range.
        gain = min(
            FULL_SCALE / 2 / (glass.quadratic.reach.max(initial=0) or 1.0), pbit.HOTTEST / ends[0]
        )
        self.gains = self._field_gains(np.full(self.size, gain))
        self.log_temperatures = tuple(np.log(gain * ends).tolist())

    def start(self, seed: int, first: int, length: int) -> "PBitBatch":
        return PBitBatch(self, seed, first, length)


class PBitBatch(IsingBatch):
    stepper: PBitStepper

    def __init__(self, stepper: PBitStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        keys = lane_keys(seed, first, WIDE_LANES)
        self._key = int(keys[0, 0])
        self._begin(np.sign(uniform(keys, stepper.size, 2**15 - 1, np.int16) | 1).astype(np.int8))

    def _start_at(self, spins: Bools) -> None:
        self._begin(self._placed(spins, WIDE_LANES).astype(np.int8))

    def _begin(self, outputs: Bytes) -> None:
        self._couplings, self._outputs = with_outputs(self.stepper.couplings, outputs)
        self.variables = {"s": self._outputs}

    def _take(self, span: Span) -> None:
        stepper, is_annealed = self.stepper, self.stepper.rule.temperature is None
        levels = stepper.log_temperatures, min(1 + span[2] // 16, _LONGEST_QUENCH) * is_annealed
        noise = _THRESHOLDS, self._key
        pbit.anneal(self._couplings, stepper.gains, *levels, *noise, span, self._outputs)

    def _signs(self) -> Bytes:
        return self._outputs
