"""A problem as a crossbar or a torus holds it, and the way back from its memory to the network."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.machine import Machine
from foveate_model.machines.recipes import Recipe, recipe
from foveate_model.machines.words import CLIPPED, LINEAR, SATURATED, TANH
from foveate_model.network.mesh import Mesh
from foveate_model.problems.problem import Problem
from foveate_model.structure import Unrecognised, recognise
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False)
class MachineMapping:
    """The machine pages neurons with this `shape` of g, and the fields `couplings`·v + `biases`.

    A torus's `machine` has the problem's mesh, and its `couplings` an entry for each link of that
    mesh. On a `membrane` the neurons are the pixels, and every line starts broken.
    """

    problem: Problem
    machine: Machine
    shape: int
    couplings: csr_array
    biases: Floats
    membrane: WeakMembrane | None
    recipe: Recipe

    @property
    def size(self) -> int:
        return len(self.biases)

    @property
    def largest_weight(self) -> float:
        """A membrane's is that of a pixel with only one link intact."""
        if self.membrane is not None:
            return self.membrane.stiffness / (1 + self.membrane.stiffness)
        return float(np.abs(self.couplings.data).max(initial=0))

    @property
    def line_constants(self) -> tuple[float, float, float]:
        """A membrane's λ, its μ, and its sharpness: one over the rise that breaks a link."""
        assert self.membrane is not None
        stiffness, line_cost = self.membrane.stiffness, self.membrane.line_cost
        return stiffness, line_cost, math.sqrt(stiffness / (line_cost or 1e-9))

    def paged(self, u: Floats) -> Floats:
        """The part of the network's state that belongs to the paged neurons."""
        return u if self.membrane is None else u[self.problem.network.slices[self.membrane.surface]]

    def state(self, v: Floats, gain: float, lines: Floats | None = None) -> Floats:
        """The network's state that gives these outputs. `lines` lie as the couplings' entries.

        A digital array's answer is a corner, as that of any coarse stepper.
        """
        if self.shape == CLIPPED:
            return _corner(v > 0, gain)
        if self.membrane is None or lines is None:
            return np.arctanh(np.clip(v, -1 + 1e-15, 1 - 1e-15)) / gain
        network = self.problem.network
        u = np.empty(network.size)
        u[network.slices[self.membrane.surface]] = v
        steps = self.couplings.indices - np.arange(len(v)).repeat(np.diff(self.couplings.indptr))
        is_down = steps == self.membrane.data.shape[1]
        for axis, line in self.membrane.lines.items():
            is_along = (steps > 0) & (is_down == (axis == 0))
            u[network.slices[line]] = _corner(lines[is_along] > 0.5, gain)
        return u


def fit(problem: Problem, machine: Machine, stepper: str) -> MachineMapping:
    """For the digital array if the `stepper` is "coarse", and the analog one if it is "circuit"."""
    structure = _structure(problem, machine)
    machine = _with_mesh(machine, structure)
    usual = recipe(problem, structure, machine, stepper)
    if isinstance(structure, WeakMembrane):
        data = structure.data.ravel()
        links = _on_every_link(csr_array((len(data), len(data))), machine)
        return MachineMapping(problem, machine, LINEAR, links, -data, structure, usual)
    couplings, fields = _on_every_link(structure.couplings, machine), structure.fields
    if stepper == "coarse":
        return MachineMapping(problem, machine, CLIPPED, *_levelled(couplings, fields), None, usual)
    return MachineMapping(problem, machine, TANH, couplings, fields, None, usual)


def _corner(is_high: np.ndarray, gain: float) -> Floats:
    return np.where(is_high, SATURATED, -SATURATED) / gain


def _structure(problem: Problem, machine: Machine) -> Quadratic | WeakMembrane:
    try:
        structure = recognise(problem)
        if not isinstance(structure, Quadratic | WeakMembrane):
            raise Unrecognised("it has multiplier neurons")
    except Unrecognised as reason:
        raise InputError(
            f"{machine} cannot hold this problem, since {reason}; use virtual:{machine.neurons}"
        ) from None
    return structure


def _with_mesh(machine: Machine, structure: Quadratic | WeakMembrane) -> Machine:
    if machine.kind != "torus":
        if isinstance(structure, WeakMembrane):
            raise InputError(
                f"{machine} has no line phase for the weak membrane; "
                f"use a torus such as torus:16x16, or virtual:{machine.neurons}"
            )
        return machine
    if isinstance(structure, WeakMembrane):
        height, width = structure.data.shape
        return replace(machine, mesh=Mesh(width, height))
    found = structure.mesh()
    if found is None:
        raise InputError(
            f"{machine} needs a mesh whose neurons are numbered row by row, and this problem is "
            f"not one; use crossbar:{machine.neurons}"
        )
    return replace(machine, mesh=found)


def _on_every_link(couplings: csr_array, machine: Machine) -> csr_array:
    """A torus sets all four links of a cell, so a link that the problem lacks is a weight of 0."""
    if machine.mesh is None:
        return couplings
    table = np.sort(neighbour_table(machine.mesh))
    exists = table != NO_NEIGHBOUR
    if exists.sum() == couplings.nnz:
        return couplings
    rows, columns = exists.nonzero()[0], table[exists]
    starts = np.append(0, exists.sum(axis=1).cumsum())
    return csr_array((couplings[rows, columns], columns, starts), shape=couplings.shape)


def _levelled(couplings: csr_array, fields: Floats) -> tuple[csr_array, Floats]:
    """Each row over its own length, so that one recipe and one word suit hubs and leaves alike."""
    lengths = np.sqrt(couplings.power(2) @ np.ones(len(fields)))
    lengths = np.where(lengths > 0, lengths, np.where(fields, np.abs(fields), 1.0))
    weights = couplings.data / lengths.repeat(np.diff(couplings.indptr))
    levelled = csr_array((weights, couplings.indices, couplings.indptr), shape=couplings.shape)
    return levelled, fields / lengths
