"""The coarse stepper for quadratic networks: over-relaxed steps with a rising gain."""

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.words import SATURATED
from foveate_model.problems.problem import Problem
from foveate_model.problems.spins import lowest_eigenvalue
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels import spins
from foveate_sim.kernels.lanes import lanes_last, zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import CsrMatrix, rows_of
from foveate_sim.solvers.steppers.base import QUICK_WORK, CoarseBatch, CoarseStepper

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
_BLOCK = 4096


class SpinStepper(CoarseStepper):
    """Each neuron's gain is divided by the total size of its weights, so hubs freeze no sooner."""

    def __init__(self, problem: Problem, quadratic: Quadratic) -> None:
        super().__init__(problem)
        self.quadratic = quadratic
        couplings, size = quadratic.couplings, len(quadratic.fields)
        loads = np.maximum(
            abs(couplings) @ np.ones(size), np.abs(quadratic.fields) / _STRONGEST_FIELD
        )
        loads[loads == 0] = 1.0
        self._order = _sweep_order(couplings)
        self.places = np.empty(size, dtype=np.uint32)
        self.places[self._order] = np.arange(size)
        self.rows = self._arranged(couplings, loads)
        self.fields = (quadratic.fields / loads)[self._order].astype(np.float32)

        critical_gain = 2 / (-lowest_eigenvalue(_balanced(couplings, loads)) or 1.0)
        carry, gain, noise = (lanes_last(by_lane) for by_lane in zip(*SCHEDULES, strict=True))
        self.schedule = spins.SpinSchedule(carry, np.log(gain * critical_gain), noise)
        self.work = couplings.nnz + _WORK_OF_A_NEURON * size
        self.usual_length = int(np.clip(5 * QUICK_WORK // (self.work + 1), 200, 2000))
        self.useful_length = max(2000, 20 * size)

    def start(self, seed: int, first: int, length: int) -> "SpinBatch":
        return SpinBatch(self, seed, first, length)

    def _arranged(self, couplings: csr_array, loads: Floats) -> CsrMatrix:
        """The couplings in the sweep's order, each row divided by its load."""
        matrix = couplings[self._order]
        matrix.data /= np.repeat(loads[self._order], np.diff(matrix.indptr))
        return rows_of(matrix)._replace(columns=self.places[matrix.indices])


class SpinBatch(CoarseBatch):
    stepper: SpinStepper

    def __init__(self, stepper: SpinStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        self._keys = lane_keys(seed, first)
        self._v = zeros(len(stepper.fields))

    def _take(self, span: tuple[int, int, int]) -> None:
        stepper = self.stepper
        spins.anneal(stepper.rows, stepper.fields, stepper.schedule, self._keys, span, self._v)

    def state(self, lane: int) -> Floats:
        return np.where(self._v[self.stepper.places, lane] > 0, SATURATED, -SATURATED)

    def energies(self) -> Floats:
        """Those of the thresholded outputs."""
        quadratic = self.stepper.quadratic
        s = np.where((self._v > 0).take(self.stepper.places, axis=0), 1.0, -1.0)
        pairs = np.einsum("il,il->l", s, quadratic.couplings @ s) / 2
        energies: Floats = pairs + quadratic.fields @ s
        return energies


def _sweep_order(couplings: csr_array) -> Ints:
    """Neurons of one colour need not wait for each other, and loops of one degree are foreseen.

    They are sorted in blocks, so that a sweep brings a large mesh into the cache only once.
    """
    colours, taken_by = np.full((2, couplings.shape[0]), -1, dtype=np.int64)
    spins.colour(rows_of(couplings), colours, taken_by)
    return np.lexsort((np.diff(couplings.indptr), colours, np.arange(len(colours)) // _BLOCK))


def _balanced(couplings: csr_array, loads: Floats) -> csr_array:
    """The symmetric matrix with the same eigenvalues as the couplings divided by the loads."""
    roots = loads**-0.5
    data = couplings.data * roots[couplings.indices] * np.repeat(roots, np.diff(couplings.indptr))
    return csr_array((data, couplings.indices, couplings.indptr), shape=couplings.shape)
