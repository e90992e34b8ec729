"""Tours and assignments as Hopfield–Tank networks: a square of neurons, one on in each line."""

from math import prod

import numpy as np

from foveate_model.language.clocked import phase
from foveate_model.language.expr import Expr
from foveate_model.language.neurons import binary, multiplier
from foveate_model.network.schedule import Schedule
from foveate_model.problems.instance import Instance
from foveate_model.problems.problem import Problem
from foveate_model.problems.qap import Qap
from foveate_model.problems.tsp import Tsp
from foveate_model.support.quantities import require_choice
from foveate_model.support.types import Floats

# The mean distance between random points of the unit square, for which the recipes were made.
_MEAN_DISTANCE = 0.52


def tour_length(v: Expr, distances: Floats) -> Expr:
    """Σ D[a,c]·V[a,b]·V[c,b+1], as one map across cities and one across days."""
    return (v * (distances @ v.roll(1, axis=1))).sum()


def line_errors(v: Expr) -> tuple[Expr, Expr]:
    """How far each row's sum and each column's is from 1."""
    return v.sum(axis=1) - 1, v.sum(axis=0) - 1


def tour(instance: Tsp, constraints: str = "multipliers") -> Problem:
    require_choice("the kind of constraints", constraints, ("multipliers", "penalty"))
    n = instance.size
    distances = instance.distances.astype(np.float64)
    mean = np.abs(distances).sum() / max(n * (n - 1), 1)
    if n <= 3:
        # All tours are equal, and their length would only hold the neurons back from a corner.
        distances[:] = 0
    v = _square(n)
    return _permutation(
        instance, v, tour_length(v, distances * _MEAN_DISTANCE / (mean or 1)), constraints
    )


def assignment(instance: Qap) -> Problem:
    a, b = instance.cost_matrices()
    v = _square(instance.size)
    unit = prod(float(np.linalg.norm(x - x.mean(), 2)) for x in (a, b)) if a.size else 0.0
    # In a small square one swap is much of the spectrum, and its curvature would stall it midway.
    unit *= max(1, 20 / max(instance.size, 1))
    return _permutation(instance, v, (v * (a @ v @ b.T)).sum() / (unit or 1), "multipliers")


def _square(n: int) -> Expr:
    return binary("V", (n, n), initial=1 / max(n, 2), jitter=0.1)


def _permutation(instance: Instance, v: Expr, cost: Expr, constraints: str) -> Problem:
    rows, columns = line_errors(v)
    energy = cost + ((rows**2).sum() + (columns**2).sum()) / 2 - 0.2 * (v**2).sum()
    if constraints == "multipliers":
        energy += multiplier("λ", rows.shape) @ rows + multiplier("μ", columns.shape) @ columns
    schedule = Schedule(cycles=60, gain=(2.5, 50))
    return Problem(phase(energy, duration=1.0), schedule, instance=instance)
