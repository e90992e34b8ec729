"""Differentiation. A gradient is an expression like any other, so it can stand in an objective."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, get_args

from foveate_model.language import graph, notation
from foveate_model.language.algebra import broadcasts
from foveate_model.language.expr import Expr
from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.operations import (
    Apply,
    Constant,
    Force,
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
from foveate_model.support.quantities import require_choice

ScoreKind = Literal["rate", "step"]


def gradients(objective: Expr) -> dict[Variable, Expr]:
    """∂objective/∂v for each free variable, by one pass backwards through the graph."""
    if objective.shape:
        raise InputError(f"{objective} has shape {objective.shape}; sum it to a scalar first")
    nodes = graph.walk([objective])
    active: set[bytes] = set()
    for node in nodes:
        if isinstance(node.operation, Output) or any(x.key in active for x in node.operands):
            active.add(node.key)

    adjoints: dict[bytes, list[Expr]] = defaultdict(list)
    adjoints[objective.key].append(Expr.constant(1.0))
    found = {}
    for node in reversed(nodes):
        if node.key in active:
            adjoint = Expr.weighted_sum(*((1.0, part) for part in adjoints.pop(node.key)))
            if isinstance(node.operation, Output):
                found[node.operation.variable] = adjoint
            for operand, part in zip(node.operands, _chain_rule(node, adjoint), strict=False):
                adjoints[operand.key].append(part)
    return dict(reversed(found.items()))


def _chain_rule(node: Expr, adjoint: Expr) -> Iterator[Expr]:
    """The objective's derivative by each operand, given its derivative by the node."""
    operands = node.operands
    match node.operation:
        case Sum(weights):
            yield from (weight * adjoint for weight in weights)
        case Product():
            yield from (adjoint * operands[1], adjoint * operands[0])
        case Apply(function):
            graph.require_circuit(node)
            yield adjoint * FUNCTIONS[function].derivative(operands[0], node)
        case Linear():
            # A constant is mapped at once, so only a copy should cache the transposed matrix.
            is_constant = isinstance(adjoint.operation, Constant)
            linear = replace(node.operation) if is_constant else node.operation
            yield adjoint.mapped(linear.transposed, operands[0].shape)
        case Force():
            yield -adjoint * operands[1]
        case When():
            yield adjoint * (operands[1] - 0.5).apply("step")
        case _:
            yield adjoint.reshape(operands[0].shape)


def _gradient(objective: Expr, variable: Variable) -> Expr:
    gradient = gradients(objective).get(variable)
    return Expr.constant(0.0, variable.shape) if gradient is None else gradient


def grad(objective: Expr, x: Expr) -> Expr:
    """∂objective/∂x, without x's potential. Held and sensed values have no gradient."""
    objective, variable = Expr.of(objective), graph.variable_of(x, "grad")
    return _gradient(objective, variable).named(f"∇{notation.name_of(objective)}")


def force(x: Expr, drive: Any) -> Expr:
    """A term that adds `drive` to τ·du/dt of the variable x. It need be no gradient.

    The term's value is 0, and the neurons that `drive` reads feel nothing from it.
    """
    variable, drive = graph.variable_of(x, "a force"), Expr.of(drive).sensed
    if not broadcasts(drive.shape, x.shape):
        raise InputError(f"the force on {x} has shape {drive.shape}; give it the shape {x.shape}")
    return Expr(Force(), (x, (-drive if variable.ascends else drive)._broadcast(x.shape)), ())


def score(objective: Expr, x: Expr, kind: ScoreKind = "rate") -> Expr:
    """How much each neuron of x stands to lower the energy: zero at rest, and negative otherwise.

    `rate` is the paper's E;ᵢ = −g′(uᵢ)·E,ᵢ², and `step` is −|E,ᵢ|·|g(uᵢ − E,ᵢ) − vᵢ|, which does
    not starve a saturated neuron. E,ᵢ includes the potential. A score has no gradient.
    """
    objective = Expr.of(objective)
    force, slope, step = _response(objective, x)
    # g rises, so the step always opposes the force and their product needs no absolute value.
    value = -slope * force**2 if _is_rate(kind) else force * step
    return Expr.of(value).named(f"{notation.name_of(objective)};")


def move(objective: Expr, x: Expr, kind: ScoreKind) -> Expr:
    """The change of each output in one τ, as that kind of score foresees it."""
    force, slope, step = _response(objective, x)
    return -slope * force if _is_rate(kind) else step


def _is_rate(kind: ScoreKind) -> bool:
    return require_choice("the score", kind, get_args(ScoreKind)) == "rate"


def _response(objective: Expr, x: Expr) -> tuple[Expr, Expr, Expr]:
    """E,ᵢ with the potential, g′(uᵢ), and g(uᵢ − E,ᵢ) − vᵢ."""
    variable = graph.variable_of(x, "score")
    v = Expr(Reading(variable, held=False), (), x.shape)
    u = Expr(Reading(variable, held=False, state=True), (), x.shape)
    gain = variable.own_gain(Expr(Gain(), (), ()))
    force = _gradient(graph.uncontrolled(objective), variable).sensed
    if variable.leaks:
        force = force + u
    slope = gain * variable.potential.slope(v)
    return force, slope, Expr.of(variable.potential.output(gain * (u - force)) - v)
