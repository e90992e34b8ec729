"""The attention mechanisms of Part II, §4, as the clocked objectives that the paper writes.

Each chooses the focus that the algorithm of the same name does on a paged machine.
"""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array, triu, vstack

from foveate_model.language import calculus, graph
from foveate_model.language.calculus import ScoreKind
from foveate_model.language.expr import DEFAULT_DURATION, Clocked, Expr, clocked, phase
from foveate_model.language.neurons import binary, linear
from foveate_model.language.operations import Reading
from foveate_model.network.constructions.attention import (
    KwtaNetwork,
    k_winners,
    relax_phase,
    scaled_scores,
)
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_level, require_positive
from foveate_model.support.types import Floats

MAX_COOPERATING_BLOCKS = 256
ORTHOGONAL_ROUNDS = 3

# A score this near to the best passes any threshold, so that the focus is never empty.
_NEARLY_BEST = 0.99
_SCHEDULING_GAIN = 20.0
_SCHEDULING_STRENGTH = 2.0


def queue_attention(
    energy: Expr,
    x: Expr,
    k: int,
    *,
    above: float = 0.0,
    score: ScoreKind = "rate",
    score_scale: float = 1.0,
    duration: float = DEFAULT_DURATION,
) -> Clocked:
    """Eq. 69: neurons w store the scores, and refresh them only near the focus. The best k relax.

    With `above`, only those of them whose score is at least so many times the mean do (eq. 72).
    """
    scores = scaled_scores(energy, x, score, score_scale)
    k = require_count(f"the size of the focus on {x}", k, most=x.size - 1)
    kwta = KwtaNetwork(x.shape, k, all_start_on=True)
    links, is_exposed = _neighbours(energy, x)
    w = linear("w", x.shape, noisy=False)
    is_stale = links @ kwta.winners.ravel() + is_exposed
    focus = kwta.winners
    if require_level("above", above):
        threshold = _greater(above * w.mean(), -_NEARLY_BEST * _greatest(-w.ravel()))
        focus = focus + (w < threshold) - 1
    return clocked(
        _store(w, scores, is_stale.reshape(x.shape)),
        kwta.phases(w.held),
        relax_phase(energy, x, focus, kwta.reset, duration),
        energy=energy,
    )


def block_attention(
    energy: Expr,
    x: Expr,
    blocks: Any,
    k: int = 1,
    *,
    score: ScoreKind = "rate",
    score_scale: float = 1.0,
    duration: float = DEFAULT_DURATION,
) -> Clocked:
    """Eq. 76: the k blocks with the best total score relax. `blocks` has each neuron's label."""
    scores = scaled_scores(energy, x, score, score_scale).ravel()
    members = _membership(x, blocks, k)
    kwta = KwtaNetwork(members.shape[:1], k)
    focus = (members.T @ kwta.winners).reshape(x.shape)
    return clocked(
        kwta.phases(members @ scores / members.sum(axis=1).max()),
        relax_phase(energy, x, focus, kwta.reset, duration),
        energy=energy,
    )


def synergy_attention(
    energy: Expr,
    x: Expr,
    blocks: Any,
    k: int,
    *,
    dt: float = 0.5,
    score: ScoreKind = "rate",
    score_scale: float = 1.0,
    duration: float = DEFAULT_DURATION,
) -> Clocked:
    """Eq. 78: the k blocks that together promise most in a time `dt` relax.

    Neurons ω store the score of each block, and then that of each pair of adjacent blocks. A
    network ξ descends their quadratic form, and a kWTA η restores its outcome to k winners.
    """
    scores = scaled_scores(energy, x, score, score_scale).ravel()
    members = _membership(x, blocks, k)
    count = require_count("the number of blocks", members.shape[0], most=MAX_COOPERATING_BLOCKS)
    links, is_exposed = _neighbours(energy, x)
    adjacent = csr_array(members @ links @ members.T > 0).astype(np.float64)
    first, second = triu(adjacent + adjacent.T, 1).nonzero()
    together = _pair_scores(energy, x, members, score) * (require_positive("dt", dt) / score_scale)
    each, pairs = np.arange(count), together[first, second] + together[second, first]
    targets = _joined(members @ scores + together[each, each], pairs) / members.sum(axis=1).max()

    kwta = KwtaNetwork((count,), k, contest="η", all_start_on=True)
    omega, one = linear("ω", targets.shape, noisy=False), eye_array(count, format="csr")
    owners = vstack([one, one[first] + one[second]])
    is_stale = owners @ adjacent @ kwta.winners + owners @ members @ is_exposed

    xi = binary("ξ", count, gain=_SCHEDULING_GAIN, initial=k / count, jitter=0, noisy=False)
    alone, stored = omega.held[:count], omega.held[count:]
    # The count is fixed, so the mean score decides nothing, and would only strain the penalty.
    promise = xi @ (alone - alone.mean()) + (stored * xi[first] * xi[second]).sum()
    schedule = promise + k_winners(xi, k, strength=_SCHEDULING_STRENGTH)
    reset = np.arctanh(1 - 2 * k / count) / _SCHEDULING_GAIN * xi.sum()
    # The states rank as the outputs do, and cannot tie by saturating.
    ranks = Expr(Reading(graph.variable_of(xi, "a kWTA"), held=True, state=True), (), xi.shape)
    focus = (members.T @ kwta.winners).reshape(x.shape)
    return clocked(
        _store(omega, targets, is_stale),
        phase(schedule, "schedule"),
        kwta.phases(-ranks - 0.5),
        relax_phase(energy, x, focus, kwta.reset + reset, duration),
        energy=energy,
    )


def orthogonal_attention(
    energy: Expr,
    x: Expr,
    sides: Sequence[int],
    *,
    score: ScoreKind = "rate",
    score_scale: float = 1.0,
    duration: float = DEFAULT_DURATION,
) -> Clocked:
    """Eqs. 100–103: the focus is a product of so many indices along each axis of x.

    The axes take turns at a kWTA over the scores where the others' winners cross.
    """
    scores = scaled_scores(energy, x, score, score_scale)
    if x.ndim < 2 or np.shape(sides) != (x.ndim,):
        raise InputError(
            f"the sides are {sides!r:.60}, and {x} has shape {x.shape}; "
            "give it two axes or more, and one side for each"
        )
    axes, kwtas, masks = range(x.ndim), [], []
    for axis, (side, length) in enumerate(zip(sides, x.shape, strict=True)):
        require_count(f"the window's side along axis {axis}", side, most=length - 1)
        kwtas.append(KwtaNetwork((length,), side, suffix=str(axis)))
        masks.append(kwtas[-1].winners.reshape([length if b == axis else 1 for b in axes]))

    def turn(axis: int, chosen: Sequence[int]) -> Clocked:
        """The axes that have not `chosen` yet count whole."""
        others = tuple(b for b in axes if b != axis)
        crossing = reduce(lambda total, b: total * masks[b].held, chosen, scores).sum(axis=others)
        size = prod(sides[b] if b in chosen else x.shape[b] for b in others)
        return kwtas[axis].phases(crossing / size, meanwhile=kwtas[axis - 1].reset)

    later = [turn(axis, [b for b in axes if b != axis]) for axis in axes]
    return clocked(
        *(turn(axis, range(axis)) for axis in axes[:-1]),
        later[-1],
        clocked(*later, repeat=ORTHOGONAL_ROUNDS - 1),
        relax_phase(energy, x, reduce(lambda a, b: a * b, masks), 0, duration),
        energy=energy,
    )


def _store(cache: Expr, values: Expr, is_stale: Expr) -> Clocked:
    return phase(((cache.when(is_stale) - values) ** 2).sum() / 2, "store")


def _neighbours(energy: Expr, x: Expr) -> tuple[csr_array, Floats]:
    from foveate_model.network.constructions import colouring  # networkx loads slowly

    return colouring.neighbours(energy, x)


def _membership(x: Expr, blocks: Any, k: int) -> csr_array:
    """The paper's Bᵀ, with the blocks in the order of their labels."""
    labels = np.asarray(blocks, dtype=object)
    if labels.shape != x.shape or not all(isinstance(a, int | np.integer) for a in labels.flat):
        raise InputError(
            f"the blocks are {blocks!r:.60}; give a whole number for each neuron of {x}, "
            f"in the shape {x.shape}"
        )
    names, rows = np.unique(labels.ravel(), return_inverse=True)
    if len(names) < 2:
        raise InputError(f"all of {x} is one block, which leaves no choice; give two or more")
    require_count("the number of blocks in the focus", k, most=len(names) - 1)
    return csr_array((np.ones(x.size), (rows, np.arange(x.size))))


def _pair_scores(energy: Expr, x: Expr, members: csr_array, kind: ScoreKind) -> Expr:
    """Entry a, b is the Hessian between the moves of blocks a and b: minus the T̂ of eq. 81."""
    energy = graph.uncontrolled(energy)
    slopes, moves = calculus.grad(energy, x).ravel(), calculus.move(energy, x, kind).ravel()
    rows = []
    for block in np.split(members.indices, members.indptr[1:-1]):
        pulls = calculus.grad(slopes[block] @ moves[block], x).ravel()
        rows.append(members @ (moves * pulls))
    return _joined(*rows).reshape(len(rows), -1).held


def _joined(*parts: Any) -> Expr:
    return Expr.of(np.concatenate(parts))


def _greater(a: Expr, b: Expr) -> Expr:
    return a + (b - a).apply("relu")


def _greatest(values: Expr) -> Expr:
    """By a tournament, in which the middle one of an odd number meets itself."""
    while (half := (values.size + 1) // 2) < values.size:
        values = _greater(values[:half], values[-half:])
    return values
