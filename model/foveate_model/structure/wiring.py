"""Gradients as a circuit computes them: by summing nodes, some with a shaper or a multiplier.

A network of N neurons has these signals, in order: the N outputs, the N outputs as they were held
at the start of the phase, the constant 1, and the nodes. A node is a function of a weighted sum of
earlier signals, times one more. Sums of sums stay apart, so a constraint never becomes a dense
matrix. A parameter has a node with no inputs, which the simulator sets.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, get_index_dtype, vstack

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.operations import (
    Apply,
    Constant,
    Linear,
    Named,
    Parameter,
    Product,
    Reading,
    Reshape,
    Sum,
)
from foveate_model.network.network import Network, Stage
from foveate_model.structure.requirements import Unrecognised, free_neurons
from foveate_model.support.types import Floats, Ints

SHAPERS = ("identity", "tanh", "sin", "cos", "exp", "relu", "step")
"""The functions that a node may have: those that are finite everywhere."""

MAX_COPIED_WEIGHTS = 2**26
MAX_TOTAL_WEIGHTS = 200_000_000  # about 8 GB


@dataclass(frozen=True, eq=False)
class StageWiring:
    """The `nodes` to evaluate; the free `neurons`; and the signals of their gradients."""

    nodes: Ints
    neurons: Ints
    gradients: Ints


@dataclass(frozen=True, eq=False)
class Wiring:
    """`weights` has a row for each node, and `factors` the signal that multiplies its sum.

    `functions` has each node's place in `SHAPERS`, and `parameters` the signal of each of those.
    A node depends only on those of lower `layers`.
    """

    weights: csr_array
    factors: Ints
    functions: Ints
    parameters: dict[str, int]
    layers: Ints
    stages: dict[Stage, StageWiring]

    @property
    def first_node(self) -> int:
        """The signal of node 0. The constant 1 comes just before it."""
        return int(self.weights.shape[1] - self.weights.shape[0])


def wire(network: Network) -> Wiring:
    roots = [motion.gradient for stage in network.stages for motion in stage.motions]
    builder = WiringBuilder(network, roots)
    free = {}
    for stage in network.stages:
        masks = [(motion, free_neurons(motion)) for motion in stage.motions]
        neurons = [network.slices[m.variable].start + np.flatnonzero(mask) for m, mask in masks]
        gradients = [builder.signals(motion.gradient)[mask] for motion, mask in masks]
        free[stage] = np.concatenate(neurons), np.concatenate(gradients)
    weights, factors = builder.nodes()
    set_outside = [signal - builder.one - 1 for signal in builder.parameters.values()]
    stages = {}
    for stage, (moving, signals) in free.items():
        nodes = fan_in(weights, factors, signals)
        stages[stage] = StageWiring(nodes[~np.isin(nodes, set_outside)], moving, signals)
    return Wiring(
        weights, factors, builder.functions(), builder.parameters, builder.layers(), stages
    )


class WiringBuilder:
    """Wires expressions, each as a matrix over the signals. It adds a node only where it must."""

    def __init__(self, network: Network, roots: Iterable[Expr]) -> None:
        expressions = graph.walk(roots)
        _require_few_weights([x.operation for x in expressions if isinstance(x.operation, Linear)])
        self._network = network
        self.one = 2 * network.size
        self._next = self.one + 1
        self._width = self._next + 2 * sum(x.size for x in expressions)
        self._blocks: list[tuple[csr_array, Ints]] = []
        self._functions: list[int] = []
        self.parameters: dict[str, int] = {}
        self._signals: dict[bytes, Ints] = {}
        self.sums: dict[bytes, csr_array] = {}
        for expression in expressions:
            self.sums[expression.key] = self._sum(expression)

    def signals(self, x: Expr) -> Ints:
        """The nodes that carry an expression."""
        if x.key not in self._signals:
            self._signals[x.key] = self._add_nodes(self.sums[x.key], np.full(x.size, self.one))
        return self._signals[x.key]

    def nodes(self) -> tuple[csr_array, Ints]:
        """The weights and the factors of the nodes so far."""
        blocks = [(csr_array((0, self._width)), np.empty(0, dtype=np.int64)), *self._blocks]
        weights = vstack([block for block, _ in blocks], format="csr")
        weights.resize(weights.shape[0], self._next)
        return weights, np.concatenate([factors for _, factors in blocks])

    def layers(self) -> Ints:
        return self._for_each_node(range(len(self._blocks)))

    def functions(self) -> Ints:
        return self._for_each_node(self._functions)

    def _for_each_node(self, by_block: Sequence[int]) -> Ints:
        return np.repeat(np.array(by_block, dtype=np.int64), [len(x) for _, x in self._blocks])

    def _sum(self, x: Expr) -> csr_array:
        operands = [self.sums[operand.key] for operand in x.inputs]
        match x.operation:
            case Constant(value):
                return self._selection(np.full(x.size, self.one), np.broadcast_to(value, x.shape))
            case Reading(variable, held, state=False):
                start = self._network.slices[variable].start + held * self._network.size
                return self._selection(start + np.arange(x.size))
            case Sum(weights):
                terms = [weight * term for weight, term in zip(weights, operands, strict=True)]
                return sum(terms[1:], terms[0])
            case Linear():
                return self._mapped(x.operation, x.operands[0])
            case Product():
                return self._product(*x.operands)
            case Apply(function) if function in SHAPERS:
                ones = np.full(x.size, self.one)
                return self._selection(self._add_nodes(operands[0], ones, function))
            case Parameter(name):
                node = self._add_nodes(csr_array((1, self._width)), np.array([self.one]))
                self.parameters[name] = int(node[0])
                return self._selection(node)
            case Reshape() | Named():
                return operands[0]
        raise Unrecognised(f"{x} is not made of sums, products and {', '.join(SHAPERS[1:])}")

    def _mapped(self, linear: Linear, x: Expr) -> csr_array:
        copies = linear.before * linear.after
        operand = self.sums[x.key]
        if np.any(np.diff(operand.indptr) != 1):
            operand = self._selection(self.signals(x))
        # With one signal in each row of the operand, the product only renames and scales columns.
        matrix = csr_array(linear.matrix) if copies == 1 else linear.flattened()
        weights = matrix.data * operand.data[matrix.indices]
        return self._matrix(weights, operand.indices[matrix.indices], matrix.indptr)

    def _product(self, a: Expr, b: Expr) -> csr_array:
        for factor, other in ((a, b), (b, a)):
            if isinstance(factor.operation, Constant):
                scale = np.broadcast_to(factor.operation.value, factor.shape).reshape(-1, 1)
                return csr_array(self.sums[other.key] * scale)
        second = self.sums[b.key]
        is_wired = np.all(np.diff(second.indptr) == 1) and np.all(second.data == 1)
        factors = second.indices.astype(np.int64) if is_wired else self.signals(b)
        return self._selection(self._add_nodes(self.sums[a.key], factors))

    def _add_nodes(self, weights: csr_array, factors: Ints, function: str = SHAPERS[0]) -> Ints:
        self._blocks.append((weights, factors))
        self._functions.append(SHAPERS.index(function))
        self._next += len(factors)
        return np.arange(self._next - len(factors), self._next)

    def _selection(self, signals: Ints, weights: Floats | None = None) -> csr_array:
        """A matrix with one entry in each row."""
        data = np.ones(len(signals)) if weights is None else weights.flatten()
        return self._matrix(data, signals, np.arange(len(signals) + 1))

    def _matrix(self, weights: Floats, signals: Ints, starts: Ints) -> csr_array:
        index = get_index_dtype(maxval=max(self._width, len(signals)))
        parts = weights, signals.astype(index, copy=False), starts.astype(index)
        return csr_array(parts, shape=(len(starts) - 1, self._width))


def _require_few_weights(maps: list[Linear]) -> None:
    """A map along one axis is wired once for each line of the other axes."""
    maps = [x for x in maps if x.before * x.after > 1]
    if any(x.matrix.size * (x.before * x.after - 1) > MAX_COPIED_WEIGHTS for x in maps):
        raise Unrecognised(f"one of its maps needs more than {MAX_COPIED_WEIGHTS:,} weights")
    if sum(int((x.matrix != 0).sum()) * (x.before * x.after - 1) for x in maps) > MAX_TOTAL_WEIGHTS:
        raise Unrecognised(f"its maps need more than {MAX_TOTAL_WEIGHTS:,} weights")


def fan_in(weights: csr_array, factors: Ints, signals: Ints) -> Ints:
    """The nodes that some signals depend on, themselves included."""
    first_node = weights.shape[1] - weights.shape[0]
    needed = np.zeros(weights.shape[1], dtype=np.bool_)
    needed[signals] = True
    nodes = np.empty(0, dtype=np.int64)
    while len(found := np.flatnonzero(needed[first_node:])) > len(nodes):
        nodes = found
        needed[weights[nodes].indices] = needed[factors[nodes]] = True
    return nodes
