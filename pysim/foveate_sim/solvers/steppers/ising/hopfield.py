"""The coarse stepper for Hopfield's spins: over-relaxed steps with a rising gain."""

import numpy as np
from scipy.sparse import csr_array

from foveate_model.dynamics.hopfield import Hopfield
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.problems.problem import Problem
from foveate_model.problems.spins import lowest_eigenvalue
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.types import Bools, Floats
from foveate_sim.kernels import hopfield
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import LANES, Singles, lanes_last, zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import rows_of
from foveate_sim.solvers.steppers.ising.base import IsingBatch, IsingStepper

# One for each lane: knots of the carry, the gain and the noise. The gain is in units of that at
# which a carry of −1 first drives the spins from zero. No one schedule suits all data.
SCHEDULES = (
    ((-1.3, -2.2, -2.2), (1.15, 5.4, 16), (0.3, 0.2, 0.8)),  # dense graphs
    ((-3.3, -3.9, -1.9), (6.4, 9.2, 8.4), (2.8, 1.1, 0.25)),  # graphs with hubs
    ((-2.2, -1.9, -0.9), (2.9, 3.1, 4), (1.7, 0.85, 0.6)),  # sparse graphs
    ((-1.5, -1.5, -1), (1.5, 2.5, 5), (0.5, 0.5, 0.2)),  # uneven weights
    ((-1.85, -2.2, -1.6), (2.1, 3.7, 11), (1.4, 0.55, 2)),  # lattices
    ((-8, -8, -8), (8, 16, 48), (8, 8, 8)),  # outputs nearly binary, so that none rounds wrongly
    ((-0.9, -0.9, -0.9), (0.9, 1.5, 5), (0.1, 0.1, 0.1)),  # images and penalties: almost no noise
    ((-3, -3, -3), (2, 40, 800), (3, 3, 3)),  # weights of many sizes
)

_STRONGEST_FIELD = 1e6
_WORK_OF_A_NEURON = 6


class HopfieldStepper(IsingStepper[Hopfield]):
    """Each neuron's gain is divided by the total size of its weights, so hubs freeze no sooner.

    Stored results replay on it, so its arithmetic must not change by a bit.
    """

    def __init__(self, problem: Problem, quadratic: Quadratic) -> None:
        super().__init__(SpinGlass(problem, quadratic), Hopfield())
        couplings = quadratic.couplings
        loads = np.maximum(quadratic.loads, np.abs(quadratic.fields) / _STRONGEST_FIELD)
        loads[loads == 0] = 1.0
        rows, order = self._arrange(couplings)
        rows.data /= np.repeat(loads[order], np.diff(rows.indptr))
        self.rows, self.fields = rows_of(rows), (quadratic.fields / loads)[order].astype(np.float32)
        del rows

        critical_gain = 2 / (-lowest_eigenvalue(_balanced(couplings, loads)) or 1.0)
        carry, gain, noise = (lanes_last(by_lane) for by_lane in zip(*SCHEDULES, strict=True))
        self.schedule = hopfield.SpinSchedule(carry, np.log(gain * critical_gain), noise)
        self._set_work(couplings.nnz + _WORK_OF_A_NEURON * self.size)

    def start(self, seed: int, first: int, length: int) -> "HopfieldBatch":
        return HopfieldBatch(self, seed, first, length)


class HopfieldBatch(IsingBatch):
    stepper: HopfieldStepper

    def __init__(self, stepper: HopfieldStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        self._keys, self._v = lane_keys(seed, first), zeros(stepper.size)
        self.variables = {"s": self._v}

    def _start_at(self, spins: Bools) -> None:
        self._v[:] = self._placed(spins, LANES)

    def _take(self, span: Span) -> None:
        stepper = self.stepper
        hopfield.anneal(stepper.rows, stepper.fields, stepper.schedule, self._keys, span, self._v)

    def _signs(self) -> Singles:
        return self._v


def _balanced(couplings: csr_array, loads: Floats) -> csr_array:
    """The symmetric matrix with the same eigenvalues as the couplings divided by the loads."""
    roots = loads**-0.5
    data = couplings.data * roots[couplings.indices] * np.repeat(roots, np.diff(couplings.indptr))
    return csr_array((data, couplings.indices, couplings.indptr), shape=couplings.shape)
