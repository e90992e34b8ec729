"""The ways to run a network. `choose_stepper` finds one that serves a problem."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    # Whoever writes an objective means its phases and schedule, which `coarse` ignores.
    has_own_schedule = cycles is not None or problem.instance is None
    if name != "reference":
        with falling_back_unless(name):
            if name != "circuit":
                structure = recognise(problem)
                if name == "coarse" or not has_own_schedule:
                    return _COARSE_STEPPERS[type(structure)](problem, structure)
            return CircuitStepper(problem, wiring_of(problem), steps)
    remedy = f"give cycles instead of {steps} steps"
    refuse_options("the reference stepper runs this problem, and", remedy, steps=steps)
    return ReferenceStepper(problem)


@contextmanager
def falling_back_unless(name: str | None) -> Iterator[None]:
    """Leave the block if a kernel cannot run the problem, or refuse if it was asked for by name."""
    try:
        yield
    except Unrecognised as reason:
        if name is not None:
            raise InputError(
                f"the {name} stepper cannot run this problem, since {reason}; "
                "use the reference stepper"
            ) from None
