"""Fit a problem to a paged machine: its memory, its array, and how long and how hot to run."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from foveate_model.errors import InputError
from foveate_model.machine import Machine, Mesh
from foveate_model.noise import Noise
from foveate_model.problem import Problem
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.schedule import Schedule
from foveate_model.structure import Unrecognised, recognise, wiring_of
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.structure.quadratic import Quadratic
from foveate_model.types import Floats
from foveate_sim.kernels.paging import CLIPPED, LINEAR, TANH, Format
from foveate_sim.paging.arrays import AnalogArray, Array, DigitalArray
from foveate_sim.paging.membrane import MembranePager
from foveate_sim.paging.numbers import DOUBLES
from foveate_sim.paging.pager import Pager, Score
from foveate_sim.paging.seating import Crossbar, Torus
from foveate_sim.paging.sparse import Hardware, SparsePager
from foveate_sim.paging.start import Start
from foveate_sim.paging.virtual import Integrator, VirtualPager
from foveate_sim.reference import Reference
from foveate_sim.steppers.circuit import CircuitStepper

# For levelled rows; chosen on generated lattices, planar graphs and random graphs.
_ANNEALING = Schedule(50, gain=(2.4, 14), noise=(*np.linspace(0.9, 0.22, 49), 0))
_USUAL_NEURON_VISITS = 10_000_000
_FEWEST_SWEEPS = 25


@dataclass(frozen=True)
class Plan:
    """`pager` builds a replica's machine, with the network in a given state at a given gain.

    `sweeps` is how often a usual run could visit each of the `neurons` that attention sees.
    """

    problem: Problem
    machine: Machine
    stepper: str
    pager: Callable[[Noise, Floats, float], Pager]
    schedule: Schedule
    dwell: float
    sweeps: int
    neurons: int
    earlier: Start | None = None

    def settling(self) -> "Plan":
        """The same, held at its last gain and with no noise."""
        return replace(self, schedule=Schedule(1, gain=self.schedule.gains()[-1]))

    def start(self, noise: Noise) -> Pager:
        """A replica's machine, ready for its first visit."""
        network, gain = self.problem.network, float(self.schedule.gains()[0])
        if self.earlier is None:
            return self.pager(noise, network.initial_state(gain, noise), gain)
        pager = self.pager(noise, self.earlier.state(network, gain), gain)
        pager.recall(self.earlier.memory)
        return pager


def plan(
    problem: Problem,
    machine: Machine,
    stepper: str | None = None,
    score: Score = "step",
    numbers: Format = DOUBLES,
    port: Callable[[Array], Array] = lambda model: model,
) -> Plan:
    """`port` is given the model of each array, and may put another array in its place."""
    if machine.kind == "virtual":
        return _virtual(problem, machine, stepper, score)
    virtual = f"virtual:{machine.neurons}"
    if stepper == "reference":
        raise InputError(f"{machine} has no reference stepper; use the circuit one, or {virtual}")
    try:
        structure = recognise(problem)
        if not isinstance(structure, Quadratic | WeakMembrane):
            raise Unrecognised("it has multiplier neurons")
    except Unrecognised as reason:
        raise InputError(
            f"{machine} cannot hold this problem, since {reason}; use {virtual}"
        ) from None
    stepper, machine = stepper or "coarse", _with_mesh(machine, problem, structure)
    schedule, dwell, sweeps = _recipe(problem, structure, machine, stepper)
    size = structure.surface.size if isinstance(structure, WeakMembrane) else len(structure.fields)

    def pager(noise: Noise, u: Floats, gain: float) -> Pager:
        cells = min(machine.neurons or size, size)
        seating = Torus(machine) if machine.kind == "torus" else Crossbar(cells)
        shape = CLIPPED if stepper == "coarse" else TANH
        shape = LINEAR if isinstance(structure, WeakMembrane) else shape
        array = (
            DigitalArray(seating.cells, shape, numbers, noise)
            if stepper == "coarse"
            else AnalogArray(seating.cells, shape, schedule, noise)
        )
        hardware = Hardware(machine, seating, port(array), numbers, score)
        if isinstance(structure, WeakMembrane):
            surface = u[problem.network.slices[structure.surface]]
            return MembranePager(problem, hardware, structure, surface, gain)
        couplings, fields = structure.couplings, structure.fields
        if stepper == "coarse":
            couplings, fields = _levelled(couplings, fields)
        return SparsePager(problem, hardware, couplings, fields, u, gain)

    return Plan(problem, machine, stepper, pager, schedule, dwell, sweeps, size)


def _with_mesh(machine: Machine, problem: Problem, structure: Quadratic | WeakMembrane) -> Machine:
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
    periodic = "x" * found.periodic_x + "y" * found.periodic_y
    return replace(machine, mesh=Mesh(found.width, found.height, periodic))


def _levelled(couplings: csr_array, fields: Floats) -> tuple[csr_array, Floats]:
    """Each row over its own length, so that one recipe and one word suit hubs and leaves alike."""
    lengths = np.sqrt(couplings.power(2) @ np.ones(len(fields)))
    lengths = np.where(lengths > 0, lengths, np.where(fields, np.abs(fields), 1.0))
    weights = couplings.data / lengths.repeat(np.diff(couplings.indptr))
    levelled = csr_array((weights, couplings.indices, couplings.indptr), shape=couplings.shape)
    return levelled, fields / lengths


def _recipe(
    problem: Problem, structure: Quadratic | WeakMembrane, machine: Machine, stepper: str
) -> tuple[Schedule, float, int]:
    """The schedule, the dwell and the sweeps."""
    if isinstance(structure, WeakMembrane):
        unit = structure.line_cost or 1e-9
        return Schedule(16, gain=(0.1 / unit, 10 / unit)), 4.0, 48
    if stepper == "circuit":
        return problem.schedule, 2.0, 2 * problem.schedule.cycles
    if isinstance(problem.instance, TwoLabel):
        return _ANNEALING, 4.0, _FEWEST_SWEEPS
    sweeps = np.clip(_USUAL_NEURON_VISITS // max(len(structure.fields), 1), _FEWEST_SWEEPS, 500)
    # A window holds nearly all its neurons' links, so it has more to settle than a crossbar.
    return _ANNEALING, 16.0 if machine.kind == "torus" else 8.0, int(sweeps)


def _virtual(problem: Problem, machine: Machine, stepper: str | None, score: Score) -> Plan:
    if stepper == "coarse":
        raise InputError(
            f"{machine} has no coarse stepper; use the circuit stepper, "
            f"or crossbar:{machine.neurons}"
        )
    circuit = None
    try:
        if stepper != "reference":
            circuit = CircuitStepper(problem, wiring_of(problem))
    except Unrecognised as reason:
        if stepper is not None:
            raise InputError(
                f"the circuit stepper cannot run this problem, since {reason}; "
                "use the reference stepper"
            ) from None
    network, schedule = problem.network, problem.schedule

    def pager(noise: Noise, u: Floats, gain: float) -> Pager:
        integrator: Integrator = (
            Reference(problem, noise)
            if circuit is None
            else circuit.start(noise.seed, noise.replica, schedule.cycles)
        )
        return VirtualPager(problem, machine, integrator, score, u, gain)

    dwell = sum(stage.phase.duration for stage in network.cycle)
    name = "reference" if circuit is None else "circuit"
    return Plan(problem, machine, name, pager, schedule, dwell, schedule.cycles, network.size)
