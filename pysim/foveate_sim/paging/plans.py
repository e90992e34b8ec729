"""The plan of a paged run: the model of its machine, its schedule, its dwell and its length."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from foveate_model.machines.compatibility import (
    require_monitor,
    require_paging,
    require_stepper,
    require_ticks,
)
from foveate_model.machines.machine import FabricMachine, Machine
from foveate_model.machines.mapping import map_problem
from foveate_model.machines.words import DOUBLES, Format
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_sim.paging.allocation import AssociativeAllocation, DirectMappedAllocation
from foveate_sim.paging.arrays import AnalogArrayModel, ArrayModel, DigitalArrayModel
from foveate_sim.paging.checkpoint import Checkpoint
from foveate_sim.paging.fabric_model import FabricModel, Score
from foveate_sim.paging.line_phase import LinePhaseFabricModel
from foveate_sim.paging.sparse import Hardware, SparseFabricModel
from foveate_sim.paging.virtual import VirtualFabricModel
from foveate_sim.solvers.steppers import integrating_stepper


@dataclass(frozen=True)
class Plan:
    """`fabric` builds a replica's machine, with the network in a given state at a given gain.

    `sweeps` is how often a usual run could visit each of the `neurons` that attention sees.
    """

    problem: Problem
    machine: Machine
    stepper: str
    fabric: Callable[[Noise, Floats, float], FabricModel]
    schedule: Schedule
    dwell: float
    sweeps: int
    neurons: int
    earlier: Checkpoint | None = None

    def descending(self, earlier: Checkpoint | None = None) -> "Plan":
        """The same, held at its last gain and with no noise, from the `earlier` state if given."""
        return replace(self, schedule=Schedule(1, gain=self.schedule.gains()[-1]), earlier=earlier)

    def start(self, noise: Noise) -> FabricModel:
        """A replica's machine, ready for its first visit."""
        network, gain = self.problem.network, float(self.schedule.gains()[0])
        if self.earlier is None:
            return self.fabric(noise, network.initial_state(gain, noise), gain)
        fabric = self.fabric(noise, self.earlier.state(network, gain), gain)
        fabric.restore_scores(self.earlier.memory)
        return fabric


def plan(
    problem: Problem,
    machine: Machine,
    stepper: str | None = None,
    score: Score = "step",
    numbers: Format = DOUBLES,
    port: Callable[[ArrayModel], ArrayModel] = lambda model: model,
) -> Plan:
    """`port` is given the model of each array, and may put another array in its place."""
    require_paging(machine)
    require_monitor(machine, problem)
    require_ticks(machine, problem)
    if stepper is not None:
        require_stepper(machine, stepper)
    if not isinstance(machine, FabricMachine):
        return _virtual(problem, machine, stepper, score)
    stepper = stepper or machine.steppers[0]
    mapping = map_problem(problem, machine, stepper)
    allocation = (
        AssociativeAllocation(min(machine.cells, mapping.size))
        if mapping.machine.mesh is None
        else DirectMappedAllocation(mapping.machine)
    )

    def fabric(noise: Noise, u: Floats, gain: float) -> FabricModel:
        array = (
            DigitalArrayModel(allocation.cells, mapping.shape, numbers, noise)
            if stepper == "coarse"
            else AnalogArrayModel(allocation.cells, mapping.shape, mapping.defaults.schedule, noise)
        )
        kind = SparseFabricModel if mapping.line_process is None else LinePhaseFabricModel
        return kind(mapping, Hardware(allocation, port(array), numbers, score), u, gain)

    return Plan(problem, mapping.machine, stepper, fabric, *mapping.defaults, mapping.size)


def _virtual(problem: Problem, machine: Machine, name: str | None, score: Score) -> Plan:
    stepper, schedule = integrating_stepper(problem, name), problem.schedule

    def fabric(noise: Noise, u: Floats, gain: float) -> FabricModel:
        batch = stepper.start(noise.seed, noise.replica, schedule.cycles)
        return VirtualFabricModel(batch, machine, score, u, gain)

    dwell, size = problem.network.cycle_duration, problem.network.size
    return Plan(problem, machine, stepper.name, fabric, schedule, dwell, schedule.cycles, size)
