"""The interface of a paged machine's array, and the models of a digital and an analog one."""

from abc import ABC, abstractmethod

import numpy as np

from foveate_model.machines.words import LINEAR, Format
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels import circuit, paging
from foveate_sim.kernels.lanes import zeros
from foveate_sim.kernels.noise import lane_keys, sample_noise
from foveate_sim.kernels.paging import Links
from foveate_sim.kernels.sparse import CsrMatrix
from foveate_sim.paging.fabric_model import Dwell
from foveate_sim.solvers.steppers.base import steps_per_slice
from foveate_sim.solvers.steppers.circuit import LONGEST_STEP, TOLERANCE

_WORK_OF_A_CELL = 10


def _stride(links: Links) -> int:
    return steps_per_slice(int(links.starts[-1]) + _WORK_OF_A_CELL * len(links.biases))


class ArrayModel(ABC):
    """Cells that obey τ·du/dt = −field − u + σ·ξ while they run, and otherwise hold their u.

    `shape` is that of their g, one of `words`'.
    """

    shape: int

    @abstractmethod
    def load(self, cells: Ints, u: Floats) -> None: ...

    @abstractmethod
    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        """Set every cell's links and bias. Enable the `cells`, which hold these `neurons`.

        An array that steps its cells does so in this order, in the `turns` of `CellAllocation`.
        """

    @abstractmethod
    def run(self, dwell: Dwell) -> int:
        """Set the gain and the noise, and run. Gives the steps that each enabled cell took."""

    @abstractmethod
    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        """u and v."""

    def hold(self, taus: float | Floats) -> None:  # noqa: B027
        """Let all the cells, or each, hold for that long. Only cells that leak take any notice."""


class DigitalArrayModel(ArrayModel):
    """The `coarse` stepper: steps of one τ, turn by turn, each with its own noise source."""

    def __init__(self, size: int, shape: int, numbers: Format, noise: Noise) -> None:
        self.shape, self._numbers = shape, numbers
        self._u, self._v = np.zeros((2, size))
        self._generators = noise.generators(size)

    def load(self, cells: Ints, u: Floats) -> None:
        self._u[cells] = u

    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        self._links, self._cells, self._turns = links, cells, turns

    def run(self, dwell: Dwell) -> int:
        steps, stride = max(round(dwell.duration), 1), _stride(self._links)
        for taken in range(0, steps, stride):
            dwell.report_time(dwell.start + taken)
            paging.relax(
                self._links,
                self._cells,
                self._turns,
                min(stride, steps - taken),
                dwell.gain,
                dwell.noise,
                self.shape,
                self._numbers,
                self._generators,
                self._u,
                self._v,
            )
        return steps

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        return self._u[cells], self._v[cells]


class AnalogArrayModel(ArrayModel):
    """The `circuit` stepper: all cells together, each with the model's own noise for its neuron."""

    def __init__(self, size: int, shape: int, schedule: Schedule, noise: Noise) -> None:
        self.shape, self._schedule = shape, schedule
        self._keys = lane_keys(noise.seed, noise.replica)
        self._u, self._work = zeros(size), circuit.work_arrays(size)
        # The outputs, the constant 1, and each cell's summing node.
        self._signals = zeros(2 * size + 1)
        self._signals[size] = 1.0
        self._step, self._factors = LONGEST_STEP, np.full(size, size, dtype=np.uint32)
        self._phases: dict[bytes, circuit.CompiledPhase] = {}

    def load(self, cells: Ints, u: Floats) -> None:
        self._u[cells] = u[:, None]

    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        size, key = len(self._u), cells.tobytes()
        room = len(links.weights) + size
        rows = CsrMatrix(
            np.zeros(size + 1, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32)
        )
        circuit.fill_rows(links, rows)
        if key not in self._phases:
            self._phases[key] = self._phase_of(cells)
        self._wiring, self._phase = (rows, self._factors, self._signals), self._phases[key]
        self._neurons, self._stride = neurons.astype(np.uint32), _stride(links)

    def _phase_of(self, cells: Ints) -> circuit.CompiledPhase:
        kind = circuit.KINDS.index("linear" if self.shape == LINEAR else "spin")
        nodes, ones = cells.astype(np.uint32), np.ones(len(cells), dtype=np.float32)
        gains = ones * (self.shape == LINEAR)
        kinds = np.full(len(cells), kind, dtype=np.uint32)
        enabled = circuit.Neurons(nodes, kinds, gains, -ones, -ones, ones)
        return circuit.CompiledPhase(
            enabled, nodes + np.uint32(len(self._u) + 1), nodes, LONGEST_STEP
        )

    def run(self, dwell: Dwell) -> int:
        schedule, levels, total = self._schedule, (dwell.gain, dwell.noise), 0
        for start, end in schedule.noise_spans(dwell.start, dwell.end, dwell.noise):
            sample_noise(self._keys, schedule.noise_slot(start, end), self._neurons, self._work.xi)
            left = end - start
            while left > 0:
                left, self._step, steps = circuit.integrate(
                    self._wiring,
                    self._phase,
                    levels,
                    left,
                    self._step,
                    TOLERANCE,
                    self._stride,
                    self._u,
                    self._work,
                )
                total += steps
                dwell.report_time(end - left)
        return total

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        return self._u[cells, 0].astype(np.float64), self._signals[cells, 0].astype(np.float64)
