"""The base of the steppers whose outputs are bytes, so that their lanes are wide."""

from typing import TypeVar

import numpy as np

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.support.types import Floats
from foveate_sim.kernels.couplings import FieldGains, is_dense, narrowed
from foveate_sim.kernels.lanes import LANES, WIDE_LANES
from foveate_sim.solvers.steppers.ising.base import IsingStepper

_WORK_OF_A_SPIN = 10
_DENSE_LINKS_AT_ONCE = 8
_MOST_SPARSE_DEGREE = 8

_Dynamics = TypeVar("_Dynamics", bound=Dynamics)


class NarrowStepper(IsingStepper[_Dynamics]):
    """Its outputs reach ±`amplitude`. A run settles early, so more runs beat longer ones."""

    def __init__(self, glass: SpinGlass, dynamics: _Dynamics, amplitude: int) -> None:
        super().__init__(glass, dynamics)
        couplings, work = glass.quadratic.couplings, glass.quadratic.couplings.nnz
        if is_dense(couplings):
            self.lanes, work = LANES, work // _DENSE_LINKS_AT_ONCE
            self.places = self._order = np.arange(self.size)
        else:
            self.lanes, (couplings, self._order) = WIDE_LANES, self._arrange(couplings)
        self.couplings, self._units = narrowed(
            couplings, glass.quadratic.loads[self._order], amplitude
        )
        self.is_sparse = glass.quadratic.couplings.nnz <= _MOST_SPARSE_DEGREE * self.size
        work += _WORK_OF_A_SPIN * self.size
        self._set_work(work, useful_per_spin=4 if self.is_sparse else 1)

    def _field_gains(self, gains: Floats, offset: float = 0.0) -> FieldGains:
        """Those that make each spin's local field so many times its field, plus the `offset`."""
        biases = gains * self.glass.quadratic.fields + offset
        return FieldGains.of(gains[self._order] * self._units, biases[self._order])
