"""The coarse stepper for a line process: lines and surface in turn, with a rising gain."""

import numpy as np

from foveate_model.machines.words import SATURATED
from foveate_model.problems.problem import Problem
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.support.types import Bools, Floats
from foveate_sim.kernels import line_process as kernel
from foveate_sim.kernels.lanes import LANES, lanes_last, zeros
from foveate_sim.kernels.noise import lane_noises
from foveate_sim.solvers.steppers.base import CoarseBatch, CoarseStepper

# In units of 1/μ. Each replica draws its first gain from a range.
_FIRST_GAINS = 0.1, 4.0
_LATER_GAINS = 1.0, 3.0, 1000.0
_WORK_OF_A_PIXEL = 50


class LineProcessStepper(CoarseStepper):
    def __init__(self, problem: Problem, process: WeakMembrane) -> None:
        super().__init__(problem)
        self.process = process
        self.data = process.data.ravel().astype(np.float32)
        self.work = _WORK_OF_A_PIXEL * self.data.size
        self.usual_length, self.useful_length = 100, 500

    def start(self, seed: int, first: int, length: int) -> "LineProcessBatch":
        return LineProcessBatch(self, seed, first, length)


class LineProcessBatch(CoarseBatch):
    stepper: LineProcessStepper

    def __init__(self, stepper: LineProcessStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        self._process, size = stepper.process, stepper.data.size
        low, high = np.log(_FIRST_GAINS)
        starts = [low + (high - low) * noise.key / 2**32 for noise in lane_noises(seed, first)]
        log_gain = np.array([[start, *np.log(_LATER_GAINS)] for start in starts])
        self._log_gain = lanes_last(log_gain - np.log(self._process.line_cost or 1e-9))
        self._surface, self._links = zeros(size), (zeros(size), zeros(size))
        self._surface[:] = stepper.data[:, None]

    def _take(self, span: tuple[int, int, int]) -> None:
        data, width = self.stepper.data, self._process.data.shape[1]
        constants = self._process.stiffness, self._process.line_cost
        kernel.anneal(data, width, constants, self._log_gain, span, self._surface, self._links)

    def state(self, lane: int) -> Floats:
        network, process = self.stepper.problem.network, self._process
        u = np.empty(network.size)
        u[network.slices[process.surface]] = self._surface[:, lane]
        for axis, line in process.lines.items():
            u[network.slices[line]] = np.where(self._broken(axis, lane), 1, -1).ravel() * SATURATED
        return u

    def energies(self) -> Floats:
        """Those with the lines thresholded."""
        return np.array([self._energy(lane) for lane in range(LANES)])

    def _energy(self, lane: int) -> float:
        process = self._process
        f = self._surface[:, lane].reshape(process.data.shape).astype(np.float64)
        total = np.sum((f - process.data) ** 2)
        for axis in process.lines:
            bending = process.stiffness * np.diff(f, axis=axis) ** 2
            total += np.sum(np.where(self._broken(axis, lane), process.line_cost, bending))
        return float(process.weight * total)

    def _broken(self, axis: int, lane: int) -> Bools:
        links = self._links[axis][:, lane].reshape(self._process.data.shape)
        return np.delete(links < 0.5, -1, axis)
