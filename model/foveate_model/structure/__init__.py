"""Recognise what kind of network a problem has, for the compiled kernels and the machines."""

from foveate_model.problems.problem import Problem
from foveate_model.structure.membrane import WeakMembrane, weak_membrane
from foveate_model.structure.permutation import Permutation, permutation
from foveate_model.structure.quadratic import Quadratic, quadratic
from foveate_model.structure.requirements import Unrecognised
from foveate_model.structure.wiring import Wiring, wire

Structure = Quadratic | Permutation | WeakMembrane
Pageable = Quadratic | WeakMembrane
"""The structures that a fabric can keep in its memory."""

__all__ = ["Pageable", "Structure", "Unrecognised", "Wiring", "recognise", "wiring_of"]


def wiring_of(problem: Problem) -> Wiring:
    """The network as summing nodes and multipliers. Raises `Unrecognised`, with the reason."""
    _require_fixed_schedule(problem)
    return wire(problem.network)


def recognise(problem: Problem) -> Structure:
    """The one energy that all the phases descend. Raises `Unrecognised`, with the reason."""
    _require_fixed_schedule(problem)
    network = problem.network
    if network.parameters:
        raise Unrecognised(f"its schedule ramps {network.parameters[0]}")
    if any(variable.ascends for variable in network.variables):
        return permutation(network)
    if any(variable.kind == "linear" for variable in network.variables):
        return weak_membrane(network)
    return quadratic(network)


def _require_fixed_schedule(problem: Problem) -> None:
    if problem.cycle_cost is not None:
        raise Unrecognised("it stops by its cycle_cost")
    for stage in problem.network.stages:
        if stage.phase.winners is not None:
            raise Unrecognised(f"{stage} counts its winners")
        if stage.phase.settle is not None:
            raise Unrecognised(f"{stage} is self-timed")
