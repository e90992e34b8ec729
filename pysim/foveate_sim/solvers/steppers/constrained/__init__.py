"""The coarse steppers for problems with constraints: one for each dynamics."""

from collections.abc import Callable
from typing import Any

from foveate_model.dynamics.hopfield import Hopfield
from foveate_model.dynamics.memcomputing import Memcomputing
from foveate_model.problems.formulations import Solvable
from foveate_sim.solvers.steppers.constrained.base import ConstrainedStepper
from foveate_sim.solvers.steppers.constrained.memcomputing import MemcomputingStepper
from foveate_sim.solvers.steppers.constrained.multipliers import MultiplierStepper

CONSTRAINED_STEPPERS: dict[type, Callable[[Solvable, Any], ConstrainedStepper]] = {
    Hopfield: MultiplierStepper,
    Memcomputing: MemcomputingStepper,
}
