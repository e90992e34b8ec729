"""The ways to run a network. `choose_stepper` finds one that serves a problem."""

from collections.abc import Callable
from typing import Any

from foveate_model.machines.compatibility import refuse_options
from foveate_model.problems.problem import Problem
from foveate_model.structure import Unrecognised, recognise, wiring_of
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.structure.permutation import Permutation
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice
from foveate_sim.solvers.steppers.base import Stepper
from foveate_sim.solvers.steppers.circuit import CircuitStepper
from foveate_sim.solvers.steppers.line_process import LineProcessStepper
from foveate_sim.solvers.steppers.reference import ReferenceStepper
from foveate_sim.solvers.steppers.softassign import SoftassignStepper
from foveate_sim.solvers.steppers.spins import SpinStepper

STEPPER_NAMES = ("coarse", "circuit", "reference")

# The coarse stepper for each structure that `recognise` finds.
_COARSE_STEPPERS: dict[type, Callable[[Problem, Any], Stepper]] = {
    Quadratic: SpinStepper,
    Permutation: SoftassignStepper,
    WeakMembrane: LineProcessStepper,
}


def choose_stepper(
    problem: Problem, name: str | None, *, steps: int | None = None, cycles: int | None = None
) -> Stepper:
    """With no `name`: `coarse`, or `circuit` where the phases matter, or else `reference`."""
    if name is not None:
        require_choice("the stepper", name, STEPPER_NAMES)
    if name == "coarse":
        remedy = f"give steps instead of {cycles} cycles"
        refuse_options("the coarse stepper", remedy, cycles=cycles)
    if name == "coarse" or name is None:
        try:
            structure = recognise(problem)
        except Unrecognised as reason:
            _require_unnamed(name, reason)
            return integrating_stepper(problem, "reference", steps)
        # Whoever writes an objective means its phases and schedule, which `coarse` ignores.
        if name == "coarse" or (cycles is None and problem.instance is not None):
            return _COARSE_STEPPERS[type(structure)](problem, structure)
    return integrating_stepper(problem, name, steps)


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
