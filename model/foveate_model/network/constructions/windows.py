"""Windows that roll and jump over a mesh, as the paper's own objective: Part II, eqs. 82–92."""

import math

import numpy as np

from foveate_model.language import graph
from foveate_model.language.calculus import score
from foveate_model.language.expr import DEFAULT_DURATION, Clocked, Expr, clocked, phase
from foveate_model.language.neurons import spin
from foveate_model.network.constructions.attention import KwtaNetwork
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_positive

# Lengths are in windows. These are the paper's w, ε and c₁.
_EDGE_WIDTH = 0.4
_HOMING = 0.05
_HAND_OFF = 1.0
# The spring's corners are rounded over about 1/_SHARPNESS, since a network slides along a kink.
_SHARPNESS = 20.0
_ROLLING_GAIN = 20.0


def rolling_attention(
    energy: Expr,
    x: Expr,
    side: int,
    k: int = 1,
    *,
    score_scale: float = 1.0,
    duration: float = DEFAULT_DURATION,
) -> Clocked:
    """Square windows tile the mesh x, and each rolls towards high scores. The best k relax.

    A spring holds each window near its home, and past half a side it hands off to its neighbour.
    `score_scale` is about the mean score in a window that deserves attention.
    """
    graph.require_free(energy, x, "attention")
    side = require_count("a window's side", side)
    if x.ndim != 2 or any(length % side for length in x.shape):
        raise InputError(
            f"windows of side {side} cannot tile {x} of shape {x.shape}; change either"
        )
    homes = np.indices([length // side for length in x.shape]).reshape(2, -1, 1) + 0.5
    places = [(np.arange(length) + 0.5) / side for length in x.shape]
    kwta = KwtaNetwork(
        homes.shape[1:2], require_count("the number of windows", k, most=homes.shape[1] - 1)
    )
    # A spin's potential is the spring's barrier.
    d = spin("d", homes.shape, gain=_ROLLING_GAIN, tau=4.0, jitter=0, noisy=False)
    shift = (1 - _EDGE_WIDTH / 2) * d
    offsets = [homes[axis] + shift[axis] - places[axis] for axis in (0, 1)]
    scores = score(energy, x).held / (require_positive("the score scale", score_scale) * side**2)
    hand_off = _HAND_OFF * (_smooth_abs(shift - 0.5) + _smooth_abs(shift + 0.5) - 1) / 2
    spring = _HOMING * _smooth_abs(shift) + hand_off

    def window_costs(rows: Expr, columns: Expr) -> Expr:
        return (rows @ scores * columns).sum(axis=1) + spring.sum(axis=(0, 2))

    soft = [_soft_step(0.5 - offset) * _soft_step(0.5 + offset) for offset in offsets]
    rows, columns = ((0.5 - abs(offset.held)).apply("step") for offset in offsets)
    focus = (rows.T * kwta.winners) @ columns
    return clocked(
        phase(window_costs(*soft).sum(), "roll"),
        kwta.phases(window_costs(rows, columns).held),
        phase(energy.subs({x: x.when(focus)}) + kwta.reset, "relax", duration=duration),
        energy=energy,
    )


def _soft_step(x: Expr) -> Expr:
    return (1 + (2 / _EDGE_WIDTH * x).apply("tanh")) / 2


def _smooth_abs(x: Expr) -> Expr:
    return ((_SHARPNESS * x).apply("logcosh") + math.log(2)) / _SHARPNESS
