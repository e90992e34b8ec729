"""The graph of an expression: its nodes, and how to walk, rewrite and evaluate them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, Self, TypeVar

import numpy as np

from foveate_model.language.functions import FUNCTIONS, no_circuit
from foveate_model.language.operations import (
    Apply,
    Constant,
    Control,
    Force,
    Gain,
    Linear,
    Named,
    Operation,
    Output,
    Parameter,
    Product,
    Reading,
    Sum,
    digest,
    identity,
)
from foveate_model.language.variable import Variable
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Shape


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """An operation on other nodes. `Expr` adds the operators with which users build them.

    Two nodes with the same `key` compute the same thing, so it is computed once.
    """

    operation: Operation
    operands: tuple[Any, ...]  # mypy cannot follow Self in a frozen field, so a subclass narrows it
    shape: Shape
    key: bytes = field(init=False)

    def __post_init__(self) -> None:
        keys = [operand.key for operand in self.operands]
        if isinstance(self.operation, Product):
            keys.sort()
        key = digest(type(self.operation).__name__, identity(self.operation), keys, self.shape)
        object.__setattr__(self, "key", key)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def inputs(self) -> tuple[Self, ...]:
        """The operands that the value depends on: a name's arguments are only for printing."""
        return self.operands[:1] if isinstance(self.operation, Named) else self.operands

    def __reduce__(self) -> tuple[Any, ...]:
        """A key depends on which objects the variables are, so a copy works out its own."""
        return type(self), (self.operation, self.operands, self.shape)


N = TypeVar("N", bound=Node)
_NO_PARAMETERS: Mapping[str, float] = {}


def walk(roots: Iterable[N], into: Callable[[N], bool] = lambda node: True) -> list[N]:
    """Each distinct node once, after its operands if it is one to go `into`."""
    order: dict[bytes, N] = {}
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


def variables(roots: Iterable[Node], *, free: bool = False) -> list[Variable]:
    """The variables that appear, or only those that appear with a gradient."""
    found: dict[Variable, None] = {}
    for node in walk(roots):
        if isinstance(node.operation, Output) or (isinstance(node.operation, Reading) and not free):
            found[node.operation.variable] = None
    return list(found)


def parameters(roots: Iterable[Node]) -> list[str]:
    """The names of the parameters that appear."""
    return [x.operation.name for x in walk(roots) if isinstance(x.operation, Parameter)]


def variable_of(x: Any, use: str) -> Variable:
    """The variable that x stands for, gated or not."""
    node = x
    while isinstance(node, Node) and isinstance(node.operation, Control):
        node = node.operands[0]
    if not (isinstance(node, Node) and isinstance(node.operation, Output)):
        raise InputError(f"{use} needs a whole variable, and {x!r:.200} is not one")
    return node.operation.variable


def free_in(energy: Any) -> list[Variable]:
    """The variables that a construction may move."""
    if not isinstance(energy, Node):
        raise InputError(f"the energy is a {type(energy).__name__}; give a scalar expression")
    if not (free := variables([energy], free=True)):
        raise InputError(f"nothing is free in the energy {energy}; leave a variable unheld")
    return free


def require_free(energy: Any, x: Any, use: str) -> Variable:
    """The variable that x stands for, which must be free in the energy."""
    if (variable := variable_of(x, use)) not in free_in(energy):
        raise InputError(f"{variable.name} is not free in the energy; give {use} one that is")
    return variable


def require_circuit(node: Node) -> None:
    if isinstance(node.operation, Apply) and node.operation.function not in FUNCTIONS:
        raise no_circuit(str(node))


def arguments(root: N) -> list[N]:
    """The variables as they appear: bare, held, sensed or gated."""
    nodes = walk([root], into=lambda node: not isinstance(node.operation, Control))
    return [node for node in nodes if isinstance(node.operation, Output | Reading | Control)]


def rewrite(root: N, rule: Callable[[N], N]) -> N:
    """Rebuild from the leaves up, passing each node through `rule`."""
    rebuilt: dict[bytes, N] = {}
    for node in walk([root]):
        operands = tuple(rebuilt[operand.key] for operand in node.operands)
        rebuilt[node.key] = rule(replace(node, operands=operands))
    return rebuilt[root.key]


def uncontrolled(root: N) -> N:
    """The same value, without gates and rates."""
    return rewrite(root, lambda x: x.operands[0] if isinstance(x.operation, Control) else x)


def readings(root: N, *, held: bool) -> N:
    """The same value with no gradient: live, or `held` as the phase began."""

    def read(node: N) -> N:
        match node.operation:
            case Output(variable):
                return replace(node, operation=Reading(variable, held))
            case Reading(variable, _, state) if held:
                return replace(node, operation=Reading(variable, held, state))
            case Force():
                return replace(node, operation=Constant(np.array(0.0)), operands=())
        return node

    return rewrite(uncontrolled(root), read)


def unheld(root: N) -> N:
    """The live value that a held one was sampled from."""

    def release(node: N) -> N:
        if isinstance(node.operation, Reading):
            return replace(node, operation=replace(node.operation, held=False))
        return node

    return rewrite(root, release)


class Program:
    """Expressions laid out as a list of numpy calls, to be evaluated many times."""

    def __init__(self, roots: Sequence[Node]) -> None:
        roots = [readings(root, held=False) for root in roots]
        nodes = walk(roots)
        position = {node.key: k for k, node in enumerate(nodes)}
        self._results = [position[root.key] for root in roots]
        self._steps = [
            (node.operation, _numpy(node), [position[operand.key] for operand in node.operands])
            for node in nodes
        ]

    def __call__(
        self,
        read: Callable[[Reading], Floats],
        gain: float,
        parameters: Mapping[str, float] = _NO_PARAMETERS,
    ) -> list[Floats]:
        values: list[Floats] = []
        for operation, compute, operands in self._steps:
            if compute is not None:
                values.append(compute(*[values[k] for k in operands]))
            elif isinstance(operation, Reading):
                values.append(read(operation))
            elif isinstance(operation, Parameter):
                values.append(np.array(parameters[operation.name]))
            else:
                values.append(np.array(gain))
        return [values[k] for k in self._results]


def _numpy(node: Node) -> Callable[..., Floats] | None:
    """An operation's numpy meaning, or None for a leaf that the caller supplies."""
    operation, shape = node.operation, node.shape
    match operation:
        case Reading() | Gain() | Parameter():
            return None
        case Constant(value):
            spread = np.broadcast_to(value, shape)
            return lambda: spread
        case Sum(weights):
            return lambda *terms: _weighted_sum(weights, terms)
        case Product():
            return np.multiply
        case Apply(function):
            require_circuit(node)
            return FUNCTIONS[function].numpy
        case Linear():
            return lambda x: operation(x).reshape(shape)
    return lambda x, *_: x.reshape(shape)


def _weighted_sum(weights: Sequence[float], terms: Sequence[Floats]) -> Floats:
    total = weights[0] * terms[0]
    for weight, term in zip(weights[1:], terms[1:], strict=True):
        total += term if weight == 1 else weight * term
    return total
