"""The coarse stepper for quadratic networks: over-relaxed steps with a rising gain."""

import numpy as np
from scipy.sparse import csr_array

from foveate_model.formulations.spins import lowest_eigenvalue
from foveate_model.problem import Problem
from foveate_model.structure.quadratic import Quadratic
from foveate_model.types import Floats, Ints
from foveate_sim.kernels import spins
from foveate_sim.kernels.lanes import zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import Mismatch, Rows, lane_weights, rows_of
from foveate_sim.steppers.base import QUICK_WORK, SATURATED, CoarseBatch, CoarseStepper, knots

# Knots of the carry, the gain and the noise. The gain is in units of that at which a carry of −1
# first drives the spins from zero.
_BALLISTIC = (-2.24, -1.9, -0.9), (2.9, 3.1, 4.0), (1.66, 0.84, 0.63)
RECIPES = (_BALLISTIC,) * 8

_STRONGEST_FIELD = 1e6
_WORK_OF_A_NEURON = 6


class SpinStepper(CoarseStepper):
    """Each neuron's gain is divided by the total size of its weights, so hubs freeze no sooner."""

    def __init__(
        self, problem: Problem, quadratic: Quadratic, mismatch: Mismatch | None = None
    ) -> None:
        super().__init__(problem)
        self.quadratic, self._mismatch = quadratic, mismatch
        couplings, fields = quadratic.couplings, quadratic.fields
        size, degrees = len(fields), np.diff(couplings.indptr)
        loads = abs(couplings) @ np.ones(size)
        loads = np.maximum(loads, np.abs(fields) / _STRONGEST_FIELD)
        loads[loads == 0] = 1.0

        self.order = _sweep_order(couplings)
        self.places = np.empty(size, dtype=np.uint32)
        self.places[self.order] = np.arange(size)
        degrees = degrees[self.order]
        starts = np.concatenate([[0], np.cumsum(degrees)])
        self._entries = np.arange(couplings.nnz)
        self._entries += np.repeat(couplings.indptr[self.order] - starts[:-1], degrees)
        self._scales = np.repeat(1 / loads[self.order], degrees)
        self._rows = Rows(
            starts.astype(np.uint32),
            self.places[couplings.indices[self._entries]],
            (couplings.data[self._entries] * self._scales).astype(np.float32),
        )
        self.fields = (fields / loads)[self.order].astype(np.float32)

        critical_gain = 2 / (-lowest_eigenvalue(_balanced(couplings, loads)) or 1.0)
        carry, gain, noise = (knots(by_lane) for by_lane in zip(*RECIPES, strict=True))
        self.recipe = spins.Recipe(carry, np.log(gain * critical_gain), noise)
        self.work = couplings.nnz + _WORK_OF_A_NEURON * size
        self.usual_length = int(np.clip(5 * QUICK_WORK // (self.work + 1), 200, 2000))
        self.useful_length = max(2000, 20 * size)

    def start(self, seed: int, first: int, length: int) -> "SpinBatch":
        return SpinBatch(self, seed, first, length)

    def rows(self, first: int) -> Rows:
        if self._mismatch is None:
            return self._rows
        weights = lane_weights(self.quadratic.couplings, self._mismatch, first)
        weights[:] = weights[self._entries] * self._scales[:, None]
        return self._rows._replace(weights=weights)


class SpinBatch(CoarseBatch):
    stepper: SpinStepper

    def __init__(self, stepper: SpinStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        self._rows, self._keys = stepper.rows(first), lane_keys(seed, first)
        self._v = zeros(len(stepper.fields))

    def _take(self, span: tuple[int, int, int]) -> None:
        stepper = self.stepper
        spins.anneal(self._rows, stepper.fields, stepper.recipe, self._keys, span, self._v)

    def state(self, lane: int) -> Floats:
        return np.where(self._v[self.stepper.places, lane] > 0, SATURATED, -SATURATED)

    def energies(self) -> Floats:
        """Those of the thresholded outputs, with the nominal weights."""
        quadratic = self.stepper.quadratic
        s = 2.0 * (self._v > 0).take(self.stepper.places, axis=0) - 1
        energies: Floats = np.einsum("il,il->l", s, quadratic.couplings @ s) / 2
        return energies + np.einsum("i,il->l", quadratic.fields, s)


def _sweep_order(couplings: csr_array) -> Ints:
    """By colour, so that no neuron waits for the one before; then by degree, so loops repeat."""
    colours, taken_by = np.full((2, couplings.shape[0]), -1, dtype=np.int64)
    spins.colour(rows_of(couplings), colours, taken_by)
    return np.lexsort((np.diff(couplings.indptr), colours))


def _balanced(couplings: csr_array, loads: Floats) -> csr_array:
    """The symmetric matrix with the same eigenvalues as the couplings divided by the loads."""
    roots = loads**-0.5
    data = couplings.data * roots[couplings.indices] * np.repeat(roots, np.diff(couplings.indptr))
    return csr_array((data, couplings.indices, couplings.indptr), shape=couplings.shape)
