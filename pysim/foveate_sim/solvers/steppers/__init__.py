"""The ways to run a network. `choose_stepper` finds one that serves a problem."""

from foveate_model.problems.problem import Problem
from foveate_model.structure import Unrecognised, recognise, wiring_of
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.structure.permutation import Permutation
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice
from foveate_sim.solvers.steppers.base import Stepper
from foveate_sim.solvers.steppers.circuit import CircuitStepper
from foveate_sim.solvers.steppers.membrane import MembraneStepper
from foveate_sim.solvers.steppers.reference import ReferenceStepper
from foveate_sim.solvers.steppers.softassign import SoftassignStepper
from foveate_sim.solvers.steppers.spins import SpinStepper


def require_stepper(name: str | None) -> None:
    if name is not None:
        require_choice("the stepper", name, ("coarse", "circuit", "reference"))


def choose_stepper(
    problem: Problem, name: str | None, *, steps: int | None = None, cycles: int | None = None
) -> Stepper:
    """With no `name`: `coarse`, or `circuit` where the phases matter, or else `reference`."""
    require_stepper(name)
    if name == "coarse" and cycles is not None:
        raise InputError(f"the coarse stepper has no cycles; give steps instead of {cycles} cycles")
    try:
        if name == "circuit":
            return CircuitStepper(problem, wiring_of(problem), steps)
        if name != "reference":
            structure = recognise(problem)
            # Whoever writes an objective means its phases and schedule, which `coarse` ignores.
            if cycles is not None or (name is None and problem.instance is None):
                return CircuitStepper(problem, wiring_of(problem), steps)
            match structure:
                case Quadratic():
                    return SpinStepper(problem, structure)
                case Permutation():
                    return SoftassignStepper(problem, structure)
                case WeakMembrane():
                    return MembraneStepper(problem, structure)
    except Unrecognised as reason:
        if name is not None:
            raise InputError(
                f"the {name} stepper cannot run this problem, since {reason}; "
                "use the reference stepper"
            ) from None
    if steps is not None:
        raise InputError(
            f"the reference stepper runs this problem, and chooses its own steps; "
            f"give cycles instead of {steps} steps"
        )
    return ReferenceStepper(problem)
