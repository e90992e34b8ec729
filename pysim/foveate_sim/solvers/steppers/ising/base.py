"""What the coarse steppers for quadratic problems share: their spins, answers and sweep order."""

from abc import abstractmethod
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.machines.words import SATURATED
from foveate_model.problems.instance import Answer
from foveate_model.problems.problem import Problem
from foveate_model.problems.spins import SpinInstance
from foveate_model.support.types import Bools, Floats, Ints
from foveate_sim.kernels import sparse
from foveate_sim.kernels.lanes import WIDE_LANES, Words, zeros
from foveate_sim.kernels.noise import fill_uniform
from foveate_sim.solvers.steppers.base import (
    QUICK_WORK,
    WARM_SHARE,
    CoarseBatch,
    CoarseStepper,
    ReplicaAnswers,
)

UNIFORM_SCALE = 3**0.5
"""The half width of a uniform distribution whose standard deviation is 1."""
_BLOCK = 4096

_Dynamics = TypeVar("_Dynamics", bound=Dynamics)


class IsingStepper(CoarseStepper, Generic[_Dynamics]):
    """One dynamics on one spin glass. A state is that of the problem's own neurons, at a corner.

    `places` has each spin's place in the kernel's arrays.
    """

    places: NDArray[Any]

    def __init__(self, glass: SpinGlass, dynamics: _Dynamics) -> None:
        self.glass, self.rule, self.size = glass, dynamics, glass.size
        self.dynamics, self.source = str(dynamics), glass.source
        self.solution_bytes = glass.size // 8

    @cached_property
    def problem(self) -> Problem:  # type: ignore[override]
        return self.glass.problem

    def answer(self, u: Floats, gain: float) -> Answer:
        return self.glass.answer(u > 0)

    def by_name(self, u: Floats) -> dict[str, Floats]:
        return self.glass.by_name(u)

    @cached_property
    def turns(self) -> int:
        """How many groups of updates a step has, if all in a group can be made at once."""
        return int(_colours(self.glass.quadratic.couplings).max(initial=0)) + 1

    def _set_work(self, work: int, most_steps: int = 2000, useful_per_spin: int = 20) -> None:
        """Choose the lengths of a run, from the `work` of one step of one batch."""
        self.work = work
        self.usual_length = int(np.clip(5 * QUICK_WORK // (work + 1), 200, most_steps))
        self.useful_length = max(2000, useful_per_spin * self.size)

    def _arrange(self, couplings: csr_array) -> tuple[csr_array, Ints]:
        """Set the `places`. Gives the couplings in that order, and the spin at each place."""
        order = _sweep_order(couplings)
        self.places = np.empty(self.size, dtype=np.uint32)
        self.places[order] = np.arange(self.size)
        rows = couplings[order]
        rows.indices = self.places[rows.indices].astype(rows.indices.dtype)
        return rows, order


class IsingBatch(CoarseBatch):
    """`variables` are the kernel's arrays by name, with a row for each place."""

    stepper: IsingStepper[Any]
    variables: dict[str, NDArray[Any]]

    def start_from(self, spins: Bools) -> None:
        self.skipped = round(self.steps * (1 / WARM_SHARE - 1))
        self._start_at(spins)

    @abstractmethod
    def _start_at(self, spins: Bools) -> None: ...

    @abstractmethod
    def _signs(self) -> NDArray[Any]:
        """An array like the `variables`, which is above 0 where a spin is up."""

    def spins(self) -> Bools:
        """Whether each spin, in the problem's order, is up in each lane."""
        stepper = self.stepper
        return (self._signs()[:, : stepper.lanes] > 0).take(stepper.places, axis=0)

    def state(self, lane: int) -> Floats:
        return np.where(self._signs()[self.stepper.places, lane] > 0, SATURATED, -SATURATED)

    def energies(self) -> Floats:
        """Those of the thresholded outputs."""
        quadratic, spins = self.stepper.glass.quadratic, self.spins()
        if self.stepper.lanes < WIDE_LANES:
            return quadratic.energies(spins)
        rows, energies = quadratic.couplings, np.empty((1, WIDE_LANES))
        couplings = rows.indptr, rows.indices, rows.data
        sparse.wide_energies(couplings, quadratic.fields, spins.view(np.int8), energies)
        return energies.ravel()

    def answers(self, costs: Floats) -> ReplicaAnswers:
        glass, spins = self.stepper.glass, self.spins()[:, : len(costs)]
        packed = np.packbits(np.ascontiguousarray(spins.T), axis=1)
        solutions = [partial(_unpacked, glass.source, glass.size, x.tobytes()) for x in packed]
        return ReplicaAnswers(glass.values(costs, spins), solutions)

    def waveforms(self, lane: int) -> dict[str, Floats]:
        places = self.stepper.places
        return {name: x[places, lane].astype(np.float64) for name, x in self.variables.items()}

    def _placed(self, spins: Bools, lanes: int) -> Floats:
        """The ±1 of each place and lane, from whether each of the problem's spins is up."""
        signs = np.ones((self.stepper.size, lanes))
        signs[self.stepper.places, : spins.shape[1]] = np.where(spins, 1.0, -1.0)
        return signs


def _unpacked(source: Problem | SpinInstance, size: int, packed: bytes) -> Any:
    is_up = np.unpackbits(np.frombuffer(packed, dtype=np.uint8), count=size) > 0
    return source.corner_answer(is_up).solution


def uniform(keys: Words, rows: int, scale: float, dtype: DTypeLike, slot: int = 0) -> NDArray[Any]:
    """A random start, on ±`scale`, with a column for each key."""
    numbers = zeros(rows, lanes=keys.shape[1], dtype=dtype)
    fill_uniform(keys, slot, scale, numbers)
    return numbers


def _colours(couplings: csr_array) -> Ints:
    colours, taken_by = (np.full(couplings.shape[0], -1, dtype=np.int64) for _ in range(2))
    sparse.colour(sparse.rows_of(couplings), colours, taken_by)
    return colours


def _sweep_order(couplings: csr_array) -> Ints:
    """Neurons of one colour need not wait for each other, and loops of one degree are foreseen.

    They are sorted in blocks, so that a sweep brings a large mesh into the cache only once.
    """
    colours = _colours(couplings)
    return np.lexsort((np.diff(couplings.indptr), colours, np.arange(len(colours)) // _BLOCK))
