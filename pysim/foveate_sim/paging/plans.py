"""Fit a problem to a paged machine: its memory, its array, and how long and how hot to run."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from foveate_model.machines.machine import Machine
from foveate_model.machines.mapping import fit
from foveate_model.machines.words import DOUBLES, Format
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.problems.problem import Problem
from foveate_model.structure import Unrecognised, wiring_of
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats
from foveate_sim.paging.allocation import CrossbarAllocation, TorusAllocation
from foveate_sim.paging.arrays import AnalogArrayModel, ArrayModel, DigitalArrayModel
from foveate_sim.paging.fabric_model import FabricModel, Score
from foveate_sim.paging.membrane import MembraneFabricModel
from foveate_sim.paging.sparse import Hardware, SparseFabricModel
from foveate_sim.paging.start import Start
from foveate_sim.paging.virtual import Integrator, VirtualFabricModel
from foveate_sim.solvers.steppers.circuit import CircuitStepper
from foveate_sim.solvers.steppers.reference import WatchedReference


@dataclass(frozen=True)
class Plan:
    """`pager` builds a replica's machine, with the network in a given state at a given gain.

    `sweeps` is how often a usual run could visit each of the `neurons` that attention sees.
    """

    problem: Problem
    machine: Machine
    stepper: str
    pager: Callable[[Noise, Floats, float], FabricModel]
    schedule: Schedule
    dwell: float
    sweeps: int
    neurons: int
    earlier: Start | None = None

    def settling(self) -> "Plan":
        """The same, held at its last gain and with no noise."""
        return replace(self, schedule=Schedule(1, gain=self.schedule.gains()[-1]))

    def start(self, noise: Noise) -> FabricModel:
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
    port: Callable[[ArrayModel], ArrayModel] = lambda model: model,
) -> Plan:
    """`port` is given the model of each array, and may put another array in its place."""
    if machine.kind == "virtual":
        return _virtual(problem, machine, stepper, score)
    if stepper == "reference":
        raise InputError(
            f"{machine} has no reference stepper; use the circuit one, or virtual:{machine.neurons}"
        )
    stepper = stepper or "coarse"
    fitted = fit(problem, machine, stepper)

    def pager(noise: Noise, u: Floats, gain: float) -> FabricModel:
        cells = min(machine.neurons or fitted.size, fitted.size)
        seating = (
            TorusAllocation(fitted.machine)
            if machine.kind == "torus"
            else CrossbarAllocation(cells)
        )
        array = (
            DigitalArrayModel(seating.cells, fitted.shape, numbers, noise)
            if stepper == "coarse"
            else AnalogArrayModel(seating.cells, fitted.shape, fitted.recipe.schedule, noise)
        )
        kind = SparseFabricModel if fitted.membrane is None else MembraneFabricModel
        return kind(fitted, Hardware(seating, port(array), numbers, score), u, gain)

    return Plan(problem, fitted.machine, stepper, pager, *fitted.recipe, fitted.size)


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

    def pager(noise: Noise, u: Floats, gain: float) -> FabricModel:
        integrator: Integrator = (
            WatchedReference(problem, noise)
            if circuit is None
            else circuit.start(noise.seed, noise.replica, schedule.cycles)
        )
        return VirtualFabricModel(problem, machine, integrator, score, u, gain)

    dwell = sum(stage.phase.duration for stage in network.cycle)
    name = "reference" if circuit is None else "circuit"
    return Plan(problem, machine, name, pager, schedule, dwell, schedule.cycles, network.size)
