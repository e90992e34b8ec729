"""Walking, rewriting and evaluating the graph of an expression."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from foveate_model.language import algebra, maps, notation
from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.operations import (
    Apply,
    AtRate,
    Constant,
    Control,
    Gain,
    Linear,
    Output,
    Product,
    Reading,
    Sum,
    When,
)
from foveate_model.language.variable import Variable
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats

if TYPE_CHECKING:
    from foveate_model.language.expr import Expr


def walk(roots: Iterable[Expr], into: Callable[[Expr], bool] = lambda node: True) -> list[Expr]:
    """Each distinct node once, after its operands if it is one to go `into`."""
    order: dict[bytes, Expr] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            order.setdefault(node.key, node)
        elif node.key not in order:
            pending.append((node, True))
            if into(node):
                pending.extend((operand, False) for operand in reversed(node.operands))
    return list(order.values())


def variables(roots: Iterable[Expr], *, free: bool = False) -> list[Variable]:
    """The variables that appear, or only those that appear with a gradient."""
    found: dict[Variable, None] = {}
    for node in walk(roots):
        if isinstance(node.operation, Output) or (isinstance(node.operation, Reading) and not free):
            found[node.operation.variable] = None
    return list(found)


def variable_of(x: Any, use: str) -> Variable:
    """The variable that x stands for, gated or not."""
    node = x
    while algebra.is_expression(node) and isinstance(node.operation, Control):
        node = node.operands[0]
    if not (algebra.is_expression(node) and isinstance(node.operation, Output)):
        raise InputError(f"{use} needs a whole variable, and {x!r:.200} is not one")
    return node.operation.variable


def free_in(energy: Any) -> list[Variable]:
    """The variables that a construction may move."""
    if not algebra.is_expression(energy):
        raise InputError(f"the energy is a {type(energy).__name__}; give a scalar expression")
    if not (free := variables([energy], free=True)):
        raise InputError(f"nothing is free in the energy {energy}; leave a variable unheld")
    return free


def require_free(energy: Any, x: Any, use: str) -> Variable:
    """The variable that x stands for, which must be free in the energy."""
    if (variable := variable_of(x, use)) not in free_in(energy):
        raise InputError(f"{variable.name} is not free in the energy; give {use} one that is")
    return variable


def arguments(root: Expr) -> list[Expr]:
    """The variables as they appear: bare, held, sensed or gated."""
    nodes = walk([root], into=lambda node: not isinstance(node.operation, Control))
    return [node for node in nodes if isinstance(node.operation, Output | Reading | Control)]


def rewrite(root: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """Rebuild from the leaves up, passing each node through `rule`."""
    rebuilt: dict[bytes, Expr] = {}
    for node in walk([root]):
        operands = tuple(rebuilt[operand.key] for operand in node.operands)
        rebuilt[node.key] = rule(replace(node, operands=operands))
    return rebuilt[root.key]


def uncontrolled(root: Expr) -> Expr:
    """The same value, without gates and rates."""
    return rewrite(root, lambda x: x.operands[0] if isinstance(x.operation, Control) else x)


def readings(root: Expr, *, held: bool) -> Expr:
    def read(node: Expr) -> Expr:
        match node.operation:
            case Output(variable):
                return replace(node, operation=Reading(variable, held))
            case Reading(variable, _, state) if held:
                return replace(node, operation=Reading(variable, held, state))
        return node

    return rewrite(uncontrolled(root), read)


def unheld(root: Expr) -> Expr:
    """The live value that a held one was sampled from."""

    def release(node: Expr) -> Expr:
        if isinstance(node.operation, Reading):
            return replace(node, operation=replace(node.operation, held=False))
        return node

    return rewrite(root, release)


def substitute(root: Expr, replacements: Mapping[Expr, Any]) -> Expr:
    values = {}
    for old, new in replacements.items():
        variable, value = variable_of(old, "subs"), algebra.expression(new)
        if not algebra.broadcasts(value.shape, old.shape):
            raise InputError(
                f"{value} of shape {value.shape} cannot stand for {old} of shape {old.shape}"
            )
        values[variable] = maps.broadcast(value, old.shape)

    def swap(node: Expr) -> Expr:
        match node.operation:
            case Output(variable):
                return values.get(variable, node)
            case When() | AtRate() if not variables(node.operands[:1], free=True):
                return node.operands[0]
            case When() | AtRate():
                variable_of(node, "a gate or a rate")
        return node

    return rewrite(root, swap)


class Program:
    """Expressions laid out as a list of numpy calls, to be evaluated many times."""

    def __init__(self, roots: Sequence[Expr]) -> None:
        roots = [root.sensed for root in roots]
        nodes = walk(roots)
        position = {node.key: k for k, node in enumerate(nodes)}
        self._results = [position[root.key] for root in roots]
        self._steps = [
            (node.operation, _numpy(node), [position[operand.key] for operand in node.operands])
            for node in nodes
        ]

    def __call__(self, read: Callable[[Reading], Floats], gain: float) -> list[Floats]:
        values: list[Floats] = []
        for operation, compute, operands in self._steps:
            if compute is not None:
                values.append(compute(*[values[k] for k in operands]))
            else:
                values.append(read(operation) if isinstance(operation, Reading) else np.array(gain))
        return [values[k] for k in self._results]


def _numpy(node: Expr) -> Callable[..., Floats] | None:
    """An operation's numpy meaning, or None for a leaf that the caller supplies."""
    operation, shape = node.operation, node.shape
    match operation:
        case Reading() | Gain():
            return None
        case Constant(value):
            spread = np.broadcast_to(value, shape)
            return lambda: spread
        case Sum(weights):
            return lambda *terms: _weighted_sum(weights, terms)
        case Product():
            return np.multiply
        case Apply(function):
            notation.require_circuit(node)
            return FUNCTIONS[function].numpy
        case Linear():
            return lambda x: operation(x).reshape(shape)
    return lambda x, *_: x.reshape(shape)


def _weighted_sum(weights: Sequence[float], terms: Sequence[Floats]) -> Floats:
    total = weights[0] * terms[0]
    for weight, term in zip(weights[1:], terms[1:], strict=True):
        total += term if weight == 1 else weight * term
    return total


def evaluate(root: Expr, outputs: Mapping[str, Any], gain: float) -> Floats:
    def read(reading: Reading) -> Floats:
        variable = reading.variable
        if variable.name not in outputs:
            raise InputError(f"{root} needs outputs under the name {variable.name!r}; add them")
        v = algebra.finite(outputs[variable.name])
        if not algebra.broadcasts(v.shape, variable.shape):
            raise InputError(f"{variable.name} has shape {variable.shape}, not {v.shape}")
        v = np.broadcast_to(v, variable.shape)
        return variable.state(v, gain) if reading.state else v

    return Program([root])(read, gain)[0]
