"""The ways to run a network. `choose_stepper` finds one that serves a problem."""

from collections.abc import Callable
from typing import Any

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.dynamics.hopfield import Hopfield
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.machines.compatibility import refuse_options
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.problem import Problem, constrained_instance
from foveate_model.problems.spins import SpinInstance
from foveate_model.structure import Unrecognised, recognise, wiring_of
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.structure.permutation import Permutation
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice
from foveate_sim.solvers.steppers.base import Stepper
from foveate_sim.solvers.steppers.circuit import FINE_TOLERANCE, CircuitStepper
from foveate_sim.solvers.steppers.constrained import CONSTRAINED_STEPPERS
from foveate_sim.solvers.steppers.ising import ISING_STEPPERS
from foveate_sim.solvers.steppers.ising.hopfield import HopfieldStepper
from foveate_sim.solvers.steppers.ising.recipes import usual_dynamics
from foveate_sim.solvers.steppers.line_process import LineProcessStepper
from foveate_sim.solvers.steppers.reference import ReferenceStepper
from foveate_sim.solvers.steppers.softassign import SoftassignStepper

STEPPER_NAMES = ("coarse", "circuit", "reference")

# The coarse stepper for each structure that `recognise` finds.
_COARSE_STEPPERS: dict[type, Callable[[Problem, Any], Stepper]] = {
    Quadratic: HopfieldStepper,
    Permutation: SoftassignStepper,
    WeakMembrane: LineProcessStepper,
}


def choose_stepper(
    source: Solvable,
    name: str | None,
    dynamics: Dynamics | None = None,
    *,
    steps: int | None = None,
    cycles: int | None = None,
) -> Stepper:
    """With no `name`: `coarse`, or `circuit` where the phases matter, or else `reference`.

    With neither a `name` nor a `dynamics`, a standard quadratic problem's structure picks that too.
    Otherwise it is Hopfield's, so that a result that recorded only its stepper replays.
    """
    if name is not None:
        require_choice("the stepper", name, STEPPER_NAMES)
    if name == "coarse":
        remedy = f"give steps instead of {cycles} cycles"
        refuse_options("the coarse stepper", remedy, cycles=cycles)
    may_be_coarse = name == "coarse" or (name is None and cycles is None)
    if dynamics is None and name is None and cycles is None and (usual := _usual_stepper(source)):
        return usual
    rule = dynamics or Hopfield()
    if may_be_coarse and constrained_instance(source) and type(rule) in CONSTRAINED_STEPPERS:
        return CONSTRAINED_STEPPERS[type(rule)](source, rule)
    if dynamics is not None and may_be_coarse and type(dynamics) in ISING_STEPPERS:
        return ISING_STEPPERS[type(dynamics)](dynamics.spin_glass(source), dynamics)
    problem = formulate(source) if dynamics is None else dynamics.formulate(source)
    if problem.readout is not None and name == "coarse":
        raise InputError(
            f"{problem.dynamics} dynamics has no coarse stepper; use the circuit stepper"
        )
    # Whoever writes an objective means its phases and schedule, which `coarse` ignores.
    is_ready_made = problem.instance is not None and problem.readout is None
    if name == "coarse" or (may_be_coarse and is_ready_made):
        try:
            structure = recognise(problem)
            return _COARSE_STEPPERS[type(structure)](problem, structure)
        except Unrecognised as reason:
            _require_unnamed(name, reason)
    stepper = integrating_stepper(problem, name, steps)
    if isinstance(stepper, CircuitStepper) and _answers_with_levels(problem):
        stepper.tolerance = FINE_TOLERANCE
    return stepper


def _answers_with_levels(problem: Problem) -> bool:
    """Whether the answer holds linear neurons as they are, which no sigmoid or decoder rounds."""
    is_decoded = problem.instance is not None or problem.readout is not None
    return not (is_decoded or all(x.leaks or x.ascends for x in problem.network.variables))


def _usual_stepper(source: Solvable) -> Stepper | None:
    """The stepper of the dynamics that suits a standard graph, QUBO or Ising problem best."""
    instance = source.instance if isinstance(source, Problem) and source.is_standard else source
    if not isinstance(instance, SpinInstance):
        return None
    glass = SpinGlass.of(instance)
    dynamics = usual_dynamics(glass.quadratic)
    return (
        ISING_STEPPERS[type(dynamics)](glass, dynamics)
        if type(dynamics) in ISING_STEPPERS
        else None
    )


def integrating_stepper(
    problem: Problem, name: str | None, steps: int | None = None
) -> CircuitStepper | ReferenceStepper:
    """With no `name`: `circuit` if it can run the problem, or else `reference`."""
    if name != "reference":
        try:
            return CircuitStepper(problem, wiring_of(problem), steps)
        except Unrecognised as reason:
            _require_unnamed(name, reason)
    remedy = f"give cycles instead of {steps} steps"
    refuse_options("the reference stepper runs this problem, and", remedy, steps=steps)
    return ReferenceStepper(problem)


def _require_unnamed(name: str | None, reason: Unrecognised) -> None:
    """Only a default may fall back on the reference stepper."""
    if name is not None:
        raise InputError(
            f"the {name} stepper cannot run this problem, since {reason}; use the reference stepper"
        ) from None
