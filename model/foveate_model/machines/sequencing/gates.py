"""A phase's gates: the node of each in the deck, and its logic if restored winners decide it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.operations import Apply, Constant, Gain, Linear, Product, Reading, Sum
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
_Mix = dict[_SignalSource, float]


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
        mixes = _mixes(graph.unheld(motion.gate), restored)
        sharers = defaultdict(list)
        for entry, mix in enumerate(mixes):
            if not _is_constant(mix):
                sharers[_comparison(mix)].append(entry)
        for entries in sharers.values():
            node = gate_node(stage.number, next(numbers))
            yield Gate(node, stage, motion, tuple(entries), _logic(mixes[entries[0]]))


def _varies(node: Expr) -> bool:
    return isinstance(node.operation, Reading | Gain)


def _comparison(mix: _Mix) -> Hashable:
    signal = {source: weight for source, weight in mix.items() if source is not _ONE}
    threshold = 0.5 - mix.get(_ONE, 0.0)
    if len(signal) > 1:
        return frozenset(signal.items()), threshold
    ((source, weight),) = signal.items()
    return source, threshold / weight, weight > 0


def _mixes(root: Expr, restored: Mapping[Variable, range]) -> list[_Mix]:
    """Each entry as a weighted sum of sources."""
    found: dict[bytes, list[_Mix]] = {}
    for node in graph.walk([root]):
        operands = [found[operand.key] for operand in node.operands]
        match node.operation:
            case Constant(value):
                mixes = [
                    combine([(x, {_ONE: 1.0})]) for x in np.broadcast_to(value, node.shape).flat
                ]
            case Reading(variable, _, False) if variable in restored:
                low = loser_output(variable)
                logics = ({NO_BITS: low, frozenset([bit]): 1 - low} for bit in restored[variable])
                mixes = [{_SignalSource(logic): 1.0} for logic in logics]
            case Reading() | Gain():
                mixes = [{_SignalSource(None): 1.0} for _ in range(node.size)]
            case Sum(weights):
                mixes = [combine(zip(weights, x, strict=True)) for x in zip(*operands, strict=True)]
            case Product():
                mixes = list(map(_product, *operands))
            case Apply(function):
                mixes = [_shaped(function, mix) for mix in operands[0]]
            case Linear():
                rows = node.operation.flattened().tolil()
                mixes = [
                    combine((w, operands[0][j]) for w, j in zip(weights, columns, strict=True))
                    for weights, columns in zip(rows.data, rows.rows, strict=True)
                ]
            case _:
                mixes = operands[0]
        found[node.key] = mixes
    return found[root.key]


def _is_constant(mix: _Mix) -> bool:
    return mix.keys() <= {_ONE}


def _product(left: _Mix, right: _Mix) -> _Mix:
    factor, other = (left, right) if _is_constant(left) else (right, left)
    if _is_constant(factor):
        return combine([(factor.get(_ONE, 0.0), other)])
    first, second = _logic(left), _logic(right)
    logic = None if first is None or second is None else polynomials.product(first, second)
    return {_SignalSource(logic): 1.0}


def _shaped(name: str, mix: _Mix) -> _Mix:
    function, inner = FUNCTIONS[name].numpy, _logic(mix)
    if _is_constant(mix):
        with np.errstate(all="ignore"):
            return combine([(float(function(np.array(mix.get(_ONE, 0.0)))), {_ONE: 1.0})])
    return {_SignalSource(None if inner is None else polynomials.composed(function, inner)): 1.0}


def _logic(mix: _Mix) -> Polynomial | None:
    terms = []
    for source, outer in mix.items():
        if source.logic is None:
            return None
        terms += [(bits, outer * inner) for bits, inner in source.logic.items()]
    return polynomials.total(terms)
