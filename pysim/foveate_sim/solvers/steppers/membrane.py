"""The coarse stepper for the weak membrane: lines and surface in turn, with a rising gain."""

import numpy as np

from foveate_model.machines.words import SATURATED
from foveate_model.problems.problem import Problem
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.support.types import Bools, Floats
from foveate_sim.kernels import membrane as kernel
from foveate_sim.kernels.lanes import LANES, lanes_last, zeros
from foveate_sim.kernels.noise import lane_noises
from foveate_sim.solvers.steppers.base import CoarseBatch, CoarseStepper

# In units of 1/μ. Each replica draws its first gain from a range.
_FIRST_GAINS = 0.1, 4.0
_LATER_GAINS = 1.0, 3.0, 1000.0
_WORK_OF_A_PIXEL = 50


class MembraneStepper(CoarseStepper):
    def __init__(self, problem: Problem, membrane: WeakMembrane) -> None:
        super().__init__(problem)
        self.membrane = membrane
        self.data = membrane.data.ravel().astype(np.float32)
        self.work = _WORK_OF_A_PIXEL * self.data.size
        self.usual_length, self.useful_length = 100, 500

    def start(self, seed: int, first: int, length: int) -> "MembraneBatch":
        return MembraneBatch(self, seed, first, length)


class MembraneBatch(CoarseBatch):
    stepper: MembraneStepper

    def __init__(self, stepper: MembraneStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        self._membrane, size = stepper.membrane, stepper.data.size
        low, high = np.log(_FIRST_GAINS)
        starts = [low + (high - low) * noise.key / 2**32 for noise in lane_noises(seed, first)]
        log_gain = np.array([[start, *np.log(_LATER_GAINS)] for start in starts])
        self._log_gain = lanes_last(log_gain - np.log(self._membrane.line_cost or 1e-9))
        self._surface, self._links = zeros(size), (zeros(size), zeros(size))
        self._surface[:] = stepper.data[:, None]

    def _take(self, span: tuple[int, int, int]) -> None:
        data, width = self.stepper.data, self._membrane.data.shape[1]
        constants = self._membrane.stiffness, self._membrane.line_cost
        kernel.anneal(data, width, constants, self._log_gain, span, self._surface, self._links)

    def state(self, lane: int) -> Floats:
        network, membrane = self.stepper.problem.network, self._membrane
        u = np.empty(network.size)
        u[network.slices[membrane.surface]] = self._surface[:, lane]
        for axis, line in membrane.lines.items():
            u[network.slices[line]] = np.where(self._broken(axis, lane), 1, -1).ravel() * SATURATED
        return u

    def energies(self) -> Floats:
        """Those with the lines thresholded."""
        return np.array([self._energy(lane) for lane in range(LANES)])

    def _energy(self, lane: int) -> float:
        membrane = self._membrane
        f = self._surface[:, lane].reshape(membrane.data.shape).astype(np.float64)
        total = np.sum((f - membrane.data) ** 2)
        for axis in membrane.lines:
            bending = membrane.stiffness * np.diff(f, axis=axis) ** 2
            total += np.sum(np.where(self._broken(axis, lane), membrane.line_cost, bending))
        return float(membrane.weight * total)

    def _broken(self, axis: int, lane: int) -> Bools:
        links = self._links[axis][:, lane].reshape(self._membrane.data.shape)
        return np.delete(links < 0.5, -1, axis)
