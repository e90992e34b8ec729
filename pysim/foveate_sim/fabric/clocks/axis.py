"""What each line of a torus's mesh, and each move of its window, costs along one axis."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foveate_model.machines.axis import Axis
from foveate_model.support.types import Bools, Ints


class AxisMove(NamedTuple):
    """For each line of cells: whether it `is_changed` or `is_touched`, and the links along this
    axis that take a beat of their own in a swap, if the other axis's line is old or new.
    """

    is_changed: Bools
    is_touched: Bools
    lone_if_old: Ints
    lone_if_new: Ints


@lru_cache(maxsize=64)
def clashes(axis: Axis, bank_period: int | None) -> Bools:
    """Whether each line's link backwards, and its link forwards, may clash in the banks."""
    may_clash = np.zeros((2, axis.neurons), dtype=np.bool_)
    if axis.periodic and bank_period and axis.neurons % bank_period:
        may_clash[0, 0] = may_clash[1, -1] = True
    return may_clash


def overlaps(axis: Axis) -> Bools:
    """Whether each line is in the last block as well as in the one before."""
    lines = np.arange(axis.neurons)
    return (lines >= axis.neurons - axis.span) & (lines < (axis.blocks - 1) * axis.cells)


@lru_cache(maxsize=4096)
def border(axis: Axis, origin: int) -> Ints:
    """The window's lines and those next to it, in the order of their scan."""
    if axis.periodic and axis.neurons < axis.cells + 2:
        return np.arange(axis.neurons)
    lines = np.arange(origin - 1, origin + axis.span + 1)
    return lines % axis.neurons if axis.periodic else lines[(lines >= 0) & (lines < axis.neurons)]


def roll_origins(axis: Axis, origin: int) -> int:
    """How many are within half a side."""
    reach = axis.cells // 2
    if axis.wraps:
        return 2 * reach + 1
    return min(origin, reach) + 1 + min(axis.last_origin - origin, reach)


@lru_cache(maxsize=4096)
def axis_move(axis: Axis, old: int | None, new: int, bank_period: int | None) -> AxisMove:
    """A line is touched if it is changed, or at one of the window's old and new ends."""
    lines = _lines_by_cell(axis, new)
    is_changed = np.ones(axis.span, np.bool_) if old is None else lines != _lines_by_cell(axis, old)
    ends = [
        origin + end for origin in {old, new} if origin is not None for end in (0, axis.span - 1)
    ]
    is_touched = is_changed.copy()
    is_touched[np.array(ends) % axis.neurons % axis.cells] = True

    joins = (lines != (new + axis.span - 1) % axis.neurons) | axis.seamless
    is_wired = np.array([np.roll(joins, 1), joins])
    has_newcomer = is_changed | np.array([np.roll(is_changed, 1), np.roll(is_changed, -1)])
    may_clash = clashes(axis, bank_period)[:, lines]
    lone = ((wired | may_clash).sum(axis=0) for wired in (is_wired & has_newcomer, is_wired))
    return AxisMove(is_changed, is_touched, *lone)


def _lines_by_cell(axis: Axis, origin: int) -> Ints:
    return np.roll(origin + np.arange(axis.span), origin % axis.cells) % axis.neurons
