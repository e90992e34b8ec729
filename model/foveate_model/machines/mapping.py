"""A problem as a machine's memory holds it, and the way back to the network's state."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.compatibility import require_holding
from foveate_model.machines.machine import FabricMachine
from foveate_model.machines.run_defaults import RunDefaults, run_defaults
from foveate_model.machines.words import CLIPPED, LINEAR, SATURATED, TANH
from foveate_model.problems.problem import Problem
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table
from foveate_model.support.csr import entry_rows
from foveate_model.support.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class MachineMapping:
    """A problem as paged neurons, with this `shape` of g and the fields `couplings`·v + `biases`.

    The `machine` has just the capacity that the problem needs, and the `couplings` an entry for
    each link that it stores. With a `line_process` the neurons are pixels, and lines start broken.
    """

    problem: Problem
    machine: FabricMachine
    shape: int
    couplings: csr_array
    biases: Floats
    line_process: WeakMembrane | None
    defaults: RunDefaults

    @property
    def size(self) -> int:
        return len(self.biases)

    @property
    def largest_weight(self) -> float:
        """A membrane's is that of a pixel with only one link intact."""
        if self.line_process is not None:
            return self.line_process.stiffness / (1 + self.line_process.stiffness)
        return float(np.abs(self.couplings.data).max(initial=0))

    @property
    def line_constants(self) -> tuple[float, float, float]:
        """A membrane's λ, its μ, and its sharpness: one over the rise that breaks a link."""
        assert self.line_process is not None
        stiffness, line_cost = self.line_process.stiffness, self.line_process.line_cost
        return stiffness, line_cost, math.sqrt(stiffness / (line_cost or 1e-9))

    def links_by_direction(self) -> tuple[Bools, Ints]:
        """For a mesh: whether each neuron has a link each way, and which entry of the couplings."""
        assert self.machine.mesh is not None
        table = neighbour_table(self.machine.mesh)
        exists = table != NO_NEIGHBOUR
        rank = ((table[:, None, :] < table[:, :, None]) & exists[:, None, :]).sum(axis=2)
        return exists, (self.couplings.indptr[:-1, None] + rank)[exists]

    def paged(self, u: Floats) -> Floats:
        """The part of the network's state that belongs to the paged neurons."""
        process = self.line_process
        return u if process is None else u[self.problem.network.slices[process.surface]]

    def state(self, v: Floats, gain: float, lines: Floats | None = None) -> Floats:
        """The network's state that gives these outputs. `lines` lie as the couplings' entries.

        A digital array's answer is a corner, as that of any coarse stepper.
        """
        if self.shape == CLIPPED:
            return _corner(v > 0, gain)
        if self.line_process is None or lines is None:
            return np.arctanh(np.clip(v, -1 + 1e-15, 1 - 1e-15)) / gain
        network = self.problem.network
        u = np.empty(network.size)
        u[network.slices[self.line_process.surface]] = v
        steps = self.couplings.indices - entry_rows(self.couplings)
        is_down = steps == self.line_process.data.shape[1]
        for axis, line in self.line_process.lines.items():
            is_along = (steps > 0) & (is_down == (axis == 0))
            u[network.slices[line]] = _corner(lines[is_along] > 0.5, gain)
        return u


def map_problem(problem: Problem, machine: FabricMachine, stepper: str) -> MachineMapping:
    """For the digital array if the `stepper` is "coarse", and the analog one if it is "circuit"."""
    structure, machine, couplings = require_holding(machine, problem)
    usual = run_defaults(problem, structure, machine, stepper)
    if isinstance(structure, WeakMembrane):
        biases = -structure.data.ravel()
        return MachineMapping(problem, machine, LINEAR, couplings, biases, structure, usual)
    fields = structure.fields
    if stepper == "coarse":
        return MachineMapping(
            problem, machine, CLIPPED, *_normalised(couplings, fields), None, usual
        )
    return MachineMapping(problem, machine, TANH, couplings, fields, None, usual)


def _corner(is_high: np.ndarray, gain: float) -> Floats:
    return np.where(is_high, SATURATED, -SATURATED) / gain


def _normalised(couplings: csr_array, fields: Floats) -> tuple[csr_array, Floats]:
    """Each row over its own length, so that one schedule and word suit hubs and leaves alike."""
    lengths = np.sqrt(couplings.power(2) @ np.ones(len(fields)))
    lengths = np.where(lengths > 0, lengths, np.where(fields, np.abs(fields), 1.0))
    weights = couplings.data / lengths.repeat(np.diff(couplings.indptr))
    scaled = csr_array((weights, couplings.indices, couplings.indptr), shape=couplings.shape)
    return scaled, fields / lengths
