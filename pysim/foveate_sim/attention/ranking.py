"""A priority queue and totals by group, each updated at a cost that follows what has changed."""

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.words import index_bits
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels import selection

Lists = tuple[Ints, Ints]
"""Where each list starts, and all their entries."""

_NO_LISTS: Lists = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)


def lists(matrix: csr_array) -> Lists:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)


class Tournament:
    """A priority queue of `values`, as a tournament. It ranks as `paging.kwta.winners` does."""

    def __init__(self, values: Floats) -> None:
        self._values, self.total = values, 0.0
        self._tree = np.full(2 << index_bits(len(values)), selection.WITHDRAWN)
        self.update(np.arange(len(values)))

    def update(self, changed: Ints) -> None:
        if len(changed) < len(self._values):
            self.total += selection.update_tree(self._tree, changed, self._values)
        else:
            selection.rebuild_tree(self._tree, self._values)
            self.total = float(self._values.sum())

    @property
    def greatest(self) -> float:
        return float(self._tree[1])

    def best(
        self, k: int, least: float = 0.0, neighbours: Lists = _NO_LISTS, followers: int = 0
    ) -> Ints:
        """The first k, less those under `least`, each followed by some of its `neighbours`."""
        chosen = np.empty(min(k, len(self._values)), dtype=np.int64)
        count = selection.pick_best(self._tree, self._values, least, neighbours, followers, chosen)
        return chosen[:count]


class GroupTotals:
    """`totals` adds up the `values` of each row of a 0/1 matrix: the paper's ω = Bᵀw."""

    def __init__(self, membership: csr_array, values: Floats) -> None:
        self._members, self._groups_of = lists(membership), lists(csr_array(membership.T))
        self._values, size = values, membership.shape[0]
        self._is_listed, self._changed = np.zeros(size, dtype=np.bool_), np.empty(size, np.int64)
        self.totals = np.zeros(size)
        self.update(np.arange(len(values)))

    def members(self, group: int) -> Ints:
        starts, members = self._members
        return members[starts[group] : starts[group + 1]]

    def update(self, changed: Ints) -> Ints:
        """Gives the groups that hold the `changed` values."""
        count = selection.update_totals(
            self._groups_of,
            self._members,
            changed,
            self._values,
            self._is_listed,
            self._changed,
            self.totals,
        )
        return self._changed[:count]
