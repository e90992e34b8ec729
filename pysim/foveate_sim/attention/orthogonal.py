"""Orthogonal windows (Part II, §4.5): the focus is a product of some indices along each axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foveate_model.network.constructions.mechanisms import ORTHOGONAL_ROUNDS
from foveate_model.support.errors import InputError
from foveate_model.support.options import option
from foveate_model.support.quantities import require_level
from foveate_model.support.types import Floats, Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.paging.kwta import winners
from foveate_sim.paging.scene import Scene

Indices = Sequence[Ints]
"""Some indices along each axis."""


@dataclass(frozen=True)
class Orthogonal(Mechanism):
    """The axes take turns at a kWTA over the scores where their indices cross (eqs. 100–103).

    With `candidates` above 0 it is doubly attentive (eq. 107): only the present indices compete,
    with that many times as many others, which are picked by their scores across the present ones.
    """

    name = "orthogonal"

    candidates: float = option(0, require_level)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        table = _table(scene)
        sides = _sides(table, scene)
        window = [np.arange(side) for side in sides]
        while True:
            competing = [self._competing(scene, table, window, axis) for axis in range(table.ndim)]
            best = _best_window(_crossings(scene, table, competing), sides)
            window = [indices[chosen] for indices, chosen in zip(competing, best, strict=True)]
            focus = _bordered(table, window)
            yield focus[focus >= 0]

    def _competing(self, scene: Scene, table: Ints, window: Indices, axis: int) -> Ints:
        present, every = window[axis], np.arange(table.shape[axis] - 1)
        if not self.candidates:
            return every
        scores = _crossings(scene, table, [*window[:axis], every, *window[axis + 1 :]])
        others, count = np.setdiff1d(every, present), int(np.ceil(self.candidates * len(present)))
        return np.union1d(present, others[winners(_totals(scores, axis)[others], count)])


def _table(scene: Scene) -> Ints:
    """The neurons of the array with the most axes, and a border of its multipliers, or of −1.

    The multiplier of a line or a plane has its indices, and the border's along the other axes.
    """
    axes = max(2, *(x.ndim for x in scene.variables.values()))
    arrays = [x for x in scene.variables.values() if x.ndim == axes]
    if len(arrays) != 1:
        raise InputError(
            f"orthogonal attention needs one matrix of neurons, or one array with more axes, and "
            f"the problem has {len(arrays)}; use queue attention"
        )
    (array,) = arrays
    table = np.pad(array, (0, 1), constant_values=-1)
    for neuron in np.setdiff1d(np.arange(scene.size), array):
        served = map(np.unique, np.nonzero(np.isin(array, scene.couplings[[neuron]].indices)))
        place = [int(indices[0]) if len(indices) == 1 else -1 for indices in served]
        if min(place) >= 0:
            place[-1] = -1
        if max(place) < 0 or table[tuple(place)] >= 0:
            raise InputError(
                f"{scene.problem.network.label(neuron)} has no row or column of its own, so "
                "orthogonal attention would never reach it; use queue attention"
            )
        table[tuple(place)] = neuron
    return table


def _sides(table: Ints, scene: Scene) -> list[int]:
    """Those of the squarest window that fits the machine, with its border."""
    parts: Iterator[Any] = product((slice(-1), -1), repeat=table.ndim)
    in_use = [[at == -1 for at in part] for part in parts if np.any(table[part] >= 0)]
    in_border = np.any(in_use, axis=0).tolist() if in_use else [False] * table.ndim

    def fits(sides: list[int]) -> bool:
        sizes = (prod(1 if x else n for x, n in zip(part, sides, strict=True)) for part in in_use)
        return bool(np.less(sides, table.shape).all()) and sum(sizes) <= scene.capacity

    sides, growing = [1] * table.ndim, list(reversed(range(table.ndim)))
    if not fits(sides):
        raise InputError(f"{scene.machine} cannot hold a row and a column; give it more neurons")
    while growing:
        axis = min(growing, key=lambda axis: sides[axis] + in_border[axis])
        sides[axis] += 1
        if not fits(sides):
            sides[axis] -= 1
            growing.remove(axis)
    return sides


def _bordered(table: NDArray[Any], window: Indices) -> NDArray[Any]:
    return np.asarray(table[np.ix_(*(np.append(indices, -1) for indices in window))])


def _crossings(scene: Scene, table: Ints, window: Indices) -> Floats:
    neurons = _bordered(table, window)
    scores = np.zeros(neurons.shape)
    scores[neurons >= 0] = scene.scores(neurons[neurons >= 0])
    return scores


def _totals(scores: Floats, axis: int) -> Floats:
    """The score of each index along one axis, but for the border's."""
    return np.asarray(scores.sum(axis=tuple(set(range(scores.ndim)) - {axis}))[:-1])


def _best_window(scores: Floats, sides: Sequence[int]) -> Indices:
    window = [np.arange(length - 1) for length in scores.shape]
    for _, axis in product(range(ORTHOGONAL_ROUNDS), range(scores.ndim)):
        window[axis] = np.arange(scores.shape[axis] - 1)
        window[axis] = np.array(winners(_totals(_bordered(scores, window), axis), sides[axis]))
    return window
