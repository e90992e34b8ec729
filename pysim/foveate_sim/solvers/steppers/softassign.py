"""The coarse stepper for permutations: softassign, with a schedule drawn for each replica."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, vstack

from foveate_model.network.noise import mix
from foveate_model.problems.problem import Problem
from foveate_model.structure.permutation import Permutation
from foveate_model.support.types import Floats
from foveate_sim.kernels import softassign
from foveate_sim.kernels.lanes import LANES, Singles, Words, zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import rows_of
from foveate_sim.solvers.steppers.base import SLICE_WORK, CoarseBatch, CoarseStepper

# No one schedule suits all data. For each level: the ranges from which a replica draws its first
# value and its last, and then the value that drives V to a corner.
_LEVELS = {
    "gain": ((0.8, 4.0), (8.0, 40.0), 5.0),
    "feedback": ((0.08, 0.8), (0.25, 1.5), 10.0),
    "noise": ((0.02, 1.5), (0.01, 0.15), 0.01),
    "length": ((0.3, 0.8), (0.2, 0.7), 1.0),
}
_KNOTS = 8
_FINISHING_STEPS = 12
_SCALINGS = 5
_WORK_OF_A_NEURON = 40
_LONGEST_STEP = 50 * SLICE_WORK  # that is taken in one call
_LARGEST_MEASURED_AT_ONCE = 2048


class SoftassignStepper(CoarseStepper):
    """Gain, feedback and noise are in the `unit` of the forces that a random permutation feels."""

    def __init__(self, problem: Problem, permutation: Permutation) -> None:
        super().__init__(problem)
        self.permutation, self.side = permutation, len(permutation.bias)
        self.unit = _typical_force(permutation) or 1.0
        factors = [csr_array((0, self.side))]
        for left, right in permutation.maps:
            largest = np.abs(left).max()
            factors += [csr_array(left / largest), csr_array(right * largest / self.unit)]
        self.factors = rows_of(vstack(factors, format="csr"))
        self.bias = (_centred(permutation.bias) / self.unit).ravel().astype(np.float32)
        self.work = self.side * (len(self.factors.weights) + _WORK_OF_A_NEURON * self.side)
        self.usual_length = 300
        self.useful_length = 1000

    def start(self, seed: int, first: int, length: int) -> "SoftassignBatch":
        keys = lane_keys(seed, first)
        return SoftassignBatch(self, keys, length, _drawn_schedules(keys, length))


class SoftassignBatch(CoarseBatch):
    stepper: SoftassignStepper

    def __init__(
        self,
        stepper: SoftassignStepper,
        keys: Words,
        steps: int,
        schedule: softassign.SoftassignSchedule,
    ) -> None:
        super().__init__(stepper, steps)
        self._schedule, self._keys, n = schedule, keys, stepper.side
        room = n * (n + softassign.SPARE_ROWS) + softassign.SPARE_ROWS
        self._square = softassign.SoftassignState(*map(zeros, (room, room, n, n, n, room, room)))
        self._square.v[: n * n] = 1 / max(n, 1)

    def _take(self, span: tuple[int, int, int]) -> None:
        stepper = self.stepper
        if is_long := stepper.work > _LONGEST_STEP:
            self._find_forces(span[0])
        if stepper.side:
            schedule, keys, square = self._schedule, self._keys, self._square
            softassign.anneal(stepper.factors, stepper.bias, schedule, keys, span, square, is_long)

    def _find_forces(self, step: int) -> None:
        """As the kernel does, but a block of columns at a time."""
        factors, n, square = self.stepper.factors, self.stepper.side, self._square
        square.forces[:] = 0
        for first in range(0, len(factors.starts) - 1, n):
            is_left = first // n % 2 == 0
            if is_left:
                square.work[:] = 0
            x, total = (square.v, square.work) if is_left else (square.work, square.forces)
            before, weights = int(factors.starts[first]), int(factors.starts[first + n])
            for column in range(0, n, softassign.BLOCK):
                end = min(column + softassign.BLOCK, n)
                softassign.add_transposed_product(factors, first, n, (column, end), x, total)
                done = (before + (weights - before) * end / n) / (len(factors.weights) + n)
                self.watch((step + done) / self.steps)

    def outputs(self, lanes: slice = slice(LANES)) -> Floats:
        """V for each of these lanes, along the first axis."""
        n = self.stepper.side
        v = self._square.v[: n * n, lanes].T
        return v.reshape(len(v), n, n).astype(np.float64)

    def _each_lane(self, measure: Callable[[Floats], Floats]) -> Floats:
        """A large square's lanes are measured one at a time, to save memory."""
        width = LANES if self.stepper.side <= _LARGEST_MEASURED_AT_ONCE else 1
        groups = (slice(lane, lane + width) for lane in range(0, LANES, width))
        return np.concatenate([measure(self.outputs(lanes)) for lanes in groups])

    def state(self, lane: int) -> Floats:
        """The multipliers are left at zero, which hardly matters once the sums are 1."""
        network, square = self.stepper.problem.network, self.stepper.permutation.variable
        u = np.zeros(network.size)
        u[network.slices[square]] = square.state(
            self.outputs(slice(lane, lane + 1)).ravel(), self.gain
        )
        return u

    def energies(self) -> Floats:
        return self._each_lane(self._objective)

    def costs(self) -> Floats:
        return self._each_lane(self._cost)

    def _cost(self, v: Floats) -> Floats:
        chosen = (v > 0.5).astype(np.float64)
        is_valid = np.all(chosen.sum(axis=1) == 1, axis=1) & np.all(chosen.sum(axis=2) == 1, axis=1)
        return np.where(is_valid, self._objective(chosen) if is_valid.any() else 0.0, np.inf)

    def _objective(self, v: Floats) -> Floats:
        permutation = self.stepper.permutation
        values: Floats = np.sum(v * (permutation.coupled(v) / 2 + permutation.bias), axis=(1, 2))
        return values


def _drawn_schedules(keys: Words, steps: int) -> softassign.SoftassignSchedule:
    draws = iter(mix(keys + np.arange(2 * len(_LEVELS))[:, None]) / 2**32)
    # The shorter the run, the greater the share that it needs to reach a corner.
    finishing_knots = 1 + _KNOTS * _FINISHING_STEPS // max(steps - _FINISHING_STEPS, 4)

    def log_knots(first: tuple[float, float], last: tuple[float, float], finish: float) -> Singles:
        start, end = (np.interp(next(draws), (0, 1), np.log(ends)) for ends in (first, last))
        course = np.linspace(start, end, _KNOTS)
        return np.vstack(
            [course, np.full((finishing_knots, LANES), np.log(finish))], dtype=np.float32
        )

    levels = {name: log_knots(*ranges) for name, ranges in _LEVELS.items()}
    return softassign.SoftassignSchedule(**levels, scalings=_SCALINGS)


def _centred(square: Floats) -> Floats:
    """What is left of some forces once the multipliers have taken up each line's mean."""
    if not square.size:
        return square
    square = square - square.mean(axis=0)
    centred: Floats = square - square.mean(axis=1, keepdims=True)
    return centred


def _typical_force(permutation: Permutation) -> float:
    """The root mean square of the centred gradient, over neurons and over all permutations."""
    n = len(permutation.bias)
    if n < 2:
        return 0.0
    maps = [(_centred(left), _centred(right)) for left, right in permutation.maps]
    varying = sum(np.sum(a * c) * np.sum(b * d) for a, b in maps for c, d in maps) / (n - 1)
    steady = _centred(permutation.coupled(np.full((n, n), 1 / n)) + permutation.bias)
    return float(np.sqrt(abs(varying) + np.sum(steady**2)) / n)
