"""Fit a problem to a paged machine: its memory, its array, and how long and how hot to run."""

from foveate_model.errors import InputError
from foveate_model.machine import Machine
from foveate_model.noise import Noise
from foveate_model.problem import Problem
from foveate_model.structure import Unrecognised, wiring_of
from foveate_sim.paging.pager import Score
from foveate_sim.paging.stepper import Plan
from foveate_sim.paging.virtual import Integrator, VirtualPager
from foveate_sim.reference import Reference
from foveate_sim.steppers.circuit import CircuitStepper


def plan(problem: Problem, machine: Machine, stepper: str | None, score: Score) -> Plan:
    if machine.kind != "virtual":
        raise InputError(f"{machine} is not simulated; use virtual:{machine.neurons}")
    return _virtual(problem, machine, stepper, score)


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
    gain = float(schedule.gains()[0])

    def pager(noise: Noise) -> VirtualPager:
        integrator: Integrator = (
            Reference(problem, noise)
            if circuit is None
            else circuit.start(noise.seed, noise.replica, schedule.cycles)
        )
        u = network.initial_state(gain, noise)
        return VirtualPager(problem, machine, integrator, score, u, gain)

    dwell = sum(stage.phase.duration for stage in network.cycle)
    name = "reference" if circuit is None else "circuit"
    return Plan(name, pager, schedule, dwell, schedule.cycles, network.size)
