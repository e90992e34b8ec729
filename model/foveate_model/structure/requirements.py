"""Checks on a network's equations of motion, which the recognisers share."""

from collections.abc import Callable

import numpy as np

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.operations import Gain, Parameter
from foveate_model.language.variable import Variable
from foveate_model.network.network import Motion, Network
from foveate_model.support.types import Bools, Floats


class Unrecognised(Exception):
    """The network lacks the structure that was looked for. The message says why."""


def free_neurons(motion: Motion) -> Bools:
    """Which of the variable's neurons move in the phase, where that never changes."""
    name, gate = motion.variable.name, motion.gate
    if motion.rate is not None:
        raise Unrecognised(f"{name} has a rate")
    if gate is None:
        return np.ones(motion.variable.size, dtype=np.bool_)
    is_scheduled = any(isinstance(x.operation, Gain | Parameter) for x in graph.walk([gate]))
    if graph.variables([gate]) or is_scheduled:
        raise Unrecognised(f"the gate of {name} changes as it runs")
    return gate.evaluate({}).ravel() > 0.5


def common_gradients(network: Network) -> dict[Variable, Expr]:
    """Each variable's gradient, where the phases only take turns at moving every neuron by it."""
    gradients: dict[Variable, Expr] = {}
    moves = np.zeros(network.size, dtype=np.bool_)
    for stage in network.stages:
        for motion in stage.motions:
            variable = motion.variable
            moves[network.slices[variable]] |= free_neurons(motion)
            if gradients.setdefault(variable, motion.gradient).key != motion.gradient.key:
                raise Unrecognised(f"{variable.name} follows different objectives in its phases")
    if not moves.all():
        raise Unrecognised(f"{network.label(int(moves.argmin()))} is never free")
    return gradients


def require_annealed(variable: Variable, *kinds: str) -> None:
    if variable.kind not in kinds:
        raise Unrecognised(f"{variable.name} is {variable.kind}, not {' or '.join(kinds)}")
    if variable.gain is not None:
        raise Unrecognised(f"{variable.name} has a fixed gain")


def require_symmetric(hessian: Callable[[Floats], Floats], size: int) -> None:
    """A sensed or held output can drive a neuron that does not drive it back."""
    x, y = np.random.default_rng(0).random((2, size)) - 0.5
    forth, back = x * hessian(y), y * hessian(x)
    if abs(forth.sum() - back.sum()) > 1e-10 * np.abs(forth).sum():
        raise Unrecognised("its neurons descend no common energy")
