"""Orthogonal windows (Part II, §4.5): the focus is some rows times some columns of a matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt

import numpy as np

from foveate_model.support.errors import InputError
from foveate_model.support.options import option
from foveate_model.support.quantities import require_level
from foveate_model.support.types import Floats, Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.paging.kwta import winners
from foveate_sim.paging.scene import Scene

_ROUNDS = 3


@dataclass(frozen=True)
class Orthogonal(Mechanism):
    """Rows and columns take turns at a kWTA over the scores where they cross (eq. 103).

    With `candidates` above 0 it is doubly attentive (eq. 107): only the present lines compete, with
    that many times as many others, which are picked by their scores along the present ones.
    """

    name = "orthogonal"

    candidates: float = option(0, require_level)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        table = _table(scene)
        height, width = _window(table, scene)
        rows, columns = np.arange(height), np.arange(width)
        while True:
            competing = np.arange(table.shape[0] - 1), np.arange(table.shape[1] - 1)
            if self.candidates:
                competing = (
                    self._candidates(_crossings(scene, table, competing[0], columns), rows),
                    self._candidates(_crossings(scene, table, rows, competing[1]).T, columns),
                )
            best_rows, best_columns = _best_window(
                _crossings(scene, table, *competing), height, width
            )
            rows, columns = competing[0][best_rows], competing[1][best_columns]
            focus = _bordered(table, rows, columns)
            yield focus[focus >= 0]

    def _candidates(self, scores: Floats, present: Ints) -> Ints:
        others = np.setdiff1d(np.arange(len(scores) - 1), present)
        count = int(np.ceil(self.candidates * len(present)))
        return np.union1d(present, others[winners(scores[others].sum(axis=1), count)])


def _table(scene: Scene) -> Ints:
    """The matrix's neurons, bordered by a last column and row of its lines' multipliers, or −1."""
    matrices = [x for x in scene.variables.values() if x.ndim == 2]
    if len(matrices) != 1:
        raise InputError(
            f"orthogonal attention needs one matrix of neurons, and the problem has "
            f"{len(matrices)}; use queue attention"
        )
    (matrix,) = matrices
    table = np.pad(matrix, (0, 1), constant_values=-1)
    for neuron in np.setdiff1d(np.arange(scene.size), matrix):
        rows, columns = map(
            np.unique, np.nonzero(np.isin(matrix, scene.couplings[[neuron]].indices))
        )
        place = (rows[0], -1) if len(rows) == 1 else (-1, columns[0]) if len(columns) == 1 else None
        if place is None or table[place] >= 0:
            raise InputError(
                f"{scene.problem.network.label(neuron)} has no row or column of its own, so "
                "orthogonal attention would never reach it; use queue attention"
            )
        table[place] = neuron
    return table


def _window(table: Ints, scene: Scene) -> tuple[int, int]:
    """The squarest window that fits the array, with its border."""
    per_row, per_column = int(table[:, -1].max() >= 0), int(table[-1].max() >= 0)
    rows, columns = table.shape[0] - 1, table.shape[1] - 1
    # The border's corner is no neuron.
    room = scene.capacity + per_row * per_column
    height = min(rows, isqrt(room) - per_column)
    width = min(columns, room // max(height + per_column, 1) - per_row)
    if min(height, width) < 1:
        raise InputError(f"{scene.machine} cannot hold a row and a column; give it more neurons")
    return min(rows, room // (width + per_row) - per_column), width


def _bordered(table: Ints, rows: Ints, columns: Ints) -> Ints:
    return table[np.ix_([*rows, -1], [*columns, -1])]


def _crossings(scene: Scene, table: Ints, rows: Ints, columns: Ints) -> Floats:
    neurons = _bordered(table, rows, columns)
    scores = np.zeros(neurons.shape)
    scores[neurons >= 0] = scene.scores(neurons[neurons >= 0])
    return scores


def _best_window(scores: Floats, height: int, width: int) -> tuple[list[int], list[int]]:
    columns = list(range(scores.shape[1] - 1))
    for _ in range(_ROUNDS):
        rows = winners(scores[:-1, [*columns, -1]].sum(axis=1), height)
        columns = winners(scores[[*rows, -1], :-1].sum(axis=0), width)
    return rows, columns
