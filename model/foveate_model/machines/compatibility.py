"""The one place that refuses a combination of parts or options, with the nearest that works."""

from collections.abc import Callable
from typing import Any

from scipy.sparse import csr_array

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.machines import MACHINES
from foveate_model.machines.machine import FabricMachine, Machine
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.problem import Problem
from foveate_model.structure import Pageable, Unrecognised, recognise
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of

_USUAL_CELLS = 64


def refuse_options(subject: object, remedy: str = "drop that", /, **options: Any) -> None:
    """Refuse the first of these options that was given, which means not None and not False."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{subject} takes no {name}; {remedy}")


def require_options(machine: Machine, /, **options: Any) -> None:
    """Refuse an option that only other machines take."""
    for name, value in options.items():
        takers = _nearest(machine, lambda other, name=name: name in other.options)
        if takers and name not in machine.options:
            remedy = f"{machine.alternatives.get(name, 'drop that')}, or use {one_of(takers)}"
            refuse_options(_subject(machine), remedy, **{name: value})


def require_stepper(machine: Machine, name: str) -> None:
    if name not in machine.steppers:
        own = f"use the {one_of(machine.steppers)} stepper, or"
        raise _refusal(
            machine, f"has no {name} stepper", lambda x: x.is_paged and name in x.steppers, own
        )


def require_dynamics(machine: Machine, dynamics: Dynamics) -> None:
    if dynamics.name not in machine.dynamics:
        own = f"use {one_of(machine.dynamics)} dynamics, or"
        fault = f"cannot run {dynamics} dynamics"
        raise _refusal(machine, fault, lambda other: dynamics.name in other.dynamics, own)


def require_ticks(machine: Machine, problem: Problem) -> None:
    """A paged machine's table of ticks has only a gain and a noise, and its dwell is fixed."""
    network = problem.network
    faults = [f"cannot ramp the parameter {name}" for name in network.parameters]
    faults += [f"cannot end {stage} when it settles" for stage in network.self_timed]
    if faults:
        raise _refusal(machine, faults[0], lambda x: "reference" in x.steppers and not x.is_paged)


def require_monitor(machine: Machine, source: object) -> None:
    """A problem with constraints needs all its multipliers at once, and a monitor of its state."""
    instance = getattr(source, "instance", source)
    if not machine.has_monitor and isinstance(instance, ConstrainedInstance):
        fault = "has no multiplier neurons and no monitor for clauses or constraints"
        raise _refusal(machine, fault, lambda other: other.has_monitor)


def require_attention(machine: Machine, name: str) -> None:
    if name not in machine.attentions:
        own = f"use {machine.attentions[0]} attention, or" if machine.is_paged else "use"
        raise _refusal(machine, f"cannot run {name} attention", lambda x: name in x.attentions, own)


def require_fabric_attention(machine: FabricMachine, name: str) -> None:
    if name not in machine.fabric_attentions:
        raise InputError(
            f"{machine} has no Verilog for {name!r:.60} attention; "
            f"give {one_of(machine.fabric_attentions)}"
        )


def require_paging(machine: Machine) -> None:
    if not machine.is_paged:
        raise _refusal(machine, "has no attention", lambda other: other.is_paged)


def require_verilog(machine: Machine) -> None:
    if not machine.has_verilog:
        raise _refusal(machine, "has no Verilog", lambda other: isinstance(other, FabricMachine))


def require_fabric(machine: Machine) -> FabricMachine:
    require_verilog(machine)
    if not isinstance(machine, FabricMachine):
        raise _refusal(machine, "has no fabric", lambda other: isinstance(other, FabricMachine))
    return machine


def require_host_port(machine: Machine) -> None:
    """Refuse a machine that no host can load, and so no FPGA run alone."""
    if not machine.is_streaming:
        require_fabric(machine)


def require_circuit(machine: Machine) -> None:
    if machine.is_streaming:
        fault = "is all digital, and has no circuit"
        raise _refusal(machine, fault, lambda other: other.has_verilog and not other.is_streaming)


def require_holding(
    machine: FabricMachine, problem: Problem
) -> tuple[Pageable, FabricMachine, csr_array]:
    """The problem's structure, and what `FabricMachine.holding` makes of it."""
    require_monitor(machine, problem)
    structure = None
    try:
        structure = recognise(problem)
        if not isinstance(structure, Pageable):
            raise Unrecognised("it has multiplier neurons")
        return structure, *machine.holding(structure)
    except Unrecognised as reason:
        fault = f"cannot hold this problem, since {reason}"
    raise _refusal(machine, fault, lambda other: other.is_paged and _holds(other, structure))


def require_quadratic(machine: StreamingMachine[Any], problem: Problem) -> Quadratic:
    """The problem's couplings and fields, if a streaming machine of some capacity holds them."""
    require_monitor(machine, problem)
    structure = None
    try:
        structure = recognise(problem)
        if not isinstance(structure, Quadratic):
            raise Unrecognised("it is not a quadratic problem over spins")
        machine.require_suits(structure)
        if not len(structure.fields):
            raise InputError("the problem has no neurons to load; use the full machine")
        return structure
    except Unrecognised as reason:
        fault = f"cannot hold this problem, since {reason}"
    raise _refusal(machine, fault, lambda other: _holds(other, structure))


def _holds(machine: Machine, structure: object) -> bool:
    try:
        if isinstance(machine, StreamingMachine):
            if isinstance(structure, Quadratic):
                machine.require_suits(structure)
            return isinstance(structure, Quadratic)
        if not isinstance(machine, FabricMachine):
            return True
        return isinstance(structure, Pageable) and bool(machine.holding(structure))
    except Unrecognised:
        return False


def _refusal(
    machine: Machine, fault: str, works: Callable[[Machine], bool], remedy: str = "use"
) -> InputError:
    return InputError(f"{_subject(machine)} {fault}; {remedy} {one_of(_nearest(machine, works))}")


def _nearest(machine: Machine, works: Callable[..., bool]) -> list[Machine]:
    """The machines that work and have about as many cells, the last of the table first."""
    others = (kind.of_cells(machine.cells or _USUAL_CELLS) for kind in reversed(MACHINES.values()))
    return [other for other in others if works(other)]


def _subject(machine: Machine) -> str:
    return str(machine) if machine.shape else f"the {machine} machine"
