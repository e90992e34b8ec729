"""A phase's gates: the node of each in the deck, and its logic if restored winners decide it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.operations import (
    Apply,
    Constant,
    Gain,
    Linear,
    Parameter,
    Product,
    Reading,
    Sum,
)
from foveate_model.language.variable import Variable
from foveate_model.machines.sequencing import polynomials
from foveate_model.machines.sequencing.nodes import gate_node
from foveate_model.machines.sequencing.polynomials import NO_BITS, Polynomial
from foveate_model.machines.sequencing.weighted_sums import combine
from foveate_model.network.network import Motion, Stage


@dataclass(frozen=True, eq=False)
class Gate:
    """The node that frees some `entries` of one motion's variable, where `logic` is above ½.

    The bits of `logic` are channels. It is None if the gate reads anything but restored winners.
    """

    node: str
    stage: Stage
    motion: Motion
    entries: tuple[int, ...]
    logic: Polynomial | None


@dataclass(frozen=True, eq=False)
class _SignalSource:
    """A neuron, a multiplier or a shaper. Two are the same only if they are one part."""

    logic: Polynomial | None


_ONE = _SignalSource({NO_BITS: 1.0})
_WeightedSum = dict[_SignalSource, float]


def loser_output(variable: Variable) -> float:
    """What restoration makes of a loser. A winner becomes 1."""
    return -1.0 if variable.kind == "spin" else 0.0


def gates(stage: Stage, restored: Mapping[Variable, range]) -> Iterator[Gate]:
    """`restored` has the channels of the variables that are digital as the phase starts.

    A constant entry needs no node, and entries that compare alike share one. The nodes do not
    depend on `restored`, so a deck's latches and a sequencer's enables are both named here.
    """
    numbers = count(1)
    for motion in stage.motions:
        if motion.gate is None or not any(map(_varies, graph.walk([motion.gate]))):
            continue
        sums = _entry_sums(graph.unheld(motion.gate), restored)
        sharers = defaultdict(list)
        for entry, terms in enumerate(sums):
            if not _is_constant(terms):
                sharers[_comparison(terms)].append(entry)
        for entries in sharers.values():
            node = gate_node(stage.number, next(numbers))
            yield Gate(node, stage, motion, tuple(entries), _logic(sums[entries[0]]))


def _varies(node: Expr) -> bool:
    return isinstance(node.operation, Reading | Gain | Parameter)


def _comparison(terms: _WeightedSum) -> Hashable:
    signal = {source: weight for source, weight in terms.items() if source is not _ONE}
    threshold = 0.5 - terms.get(_ONE, 0.0)
    if len(signal) > 1:
        return frozenset(signal.items()), threshold
    ((source, weight),) = signal.items()
    return source, threshold / weight, weight > 0


def _entry_sums(root: Expr, restored: Mapping[Variable, range]) -> list[_WeightedSum]:
    """Each entry as a weighted sum of sources."""
    found: dict[bytes, list[_WeightedSum]] = {}
    for node in graph.walk([root]):
        operands = [found[operand.key] for operand in node.operands]
        match node.operation:
            case Constant(value):
                sums = [
                    combine([(x, {_ONE: 1.0})]) for x in np.broadcast_to(value, node.shape).flat
                ]
            case Reading(variable, _, False) if variable in restored:
                low = loser_output(variable)
                logics = ({NO_BITS: low, frozenset([bit]): 1 - low} for bit in restored[variable])
                sums = [{_SignalSource(logic): 1.0} for logic in logics]
            case Reading() | Gain() | Parameter():
                sums = [{_SignalSource(None): 1.0} for _ in range(node.size)]
            case Sum(weights):
                sums = [combine(zip(weights, x, strict=True)) for x in zip(*operands, strict=True)]
            case Product():
                sums = list(map(_product, *operands))
            case Apply(function):
                sums = [_shaped(function, terms) for terms in operands[0]]
            case Linear():
                rows = node.operation.flattened().tolil()
                sums = [
                    combine((w, operands[0][j]) for w, j in zip(weights, columns, strict=True))
                    for weights, columns in zip(rows.data, rows.rows, strict=True)
                ]
            case _:
                sums = operands[0]
        found[node.key] = sums
    return found[root.key]


def _is_constant(terms: _WeightedSum) -> bool:
    return terms.keys() <= {_ONE}


def _product(left: _WeightedSum, right: _WeightedSum) -> _WeightedSum:
    factor, other = (left, right) if _is_constant(left) else (right, left)
    if _is_constant(factor):
        return combine([(factor.get(_ONE, 0.0), other)])
    first, second = _logic(left), _logic(right)
    logic = None if first is None or second is None else polynomials.product(first, second)
    return {_SignalSource(logic): 1.0}


def _shaped(name: str, terms: _WeightedSum) -> _WeightedSum:
    function, inner = FUNCTIONS[name].numpy, _logic(terms)
    if _is_constant(terms):
        with np.errstate(all="ignore"):
            return combine([(float(function(np.array(terms.get(_ONE, 0.0)))), {_ONE: 1.0})])
    return {_SignalSource(None if inner is None else polynomials.composed(function, inner)): 1.0}


def _logic(terms: _WeightedSum) -> Polynomial | None:
    products = []
    for source, outer in terms.items():
        if source.logic is None:
            return None
        products += [(bits, outer * inner) for bits, inner in source.logic.items()]
    return polynomials.total(products)
