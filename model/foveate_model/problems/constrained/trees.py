"""The literals of clauses of any length as expressions, and the trees of cells that join them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language.expr import Expr
from foveate_model.support.csr import entry_rows, row_lengths
from foveate_model.support.types import Ints

Join = Callable[[Any, Any], Any]


class _Level(NamedTuple):
    """Entries at `left` pair with the next, and go to `paired` among the `size` of the next level.

    One that is `odd` goes as it is, to `carried`.
    """

    left: Ints
    paired: Ints
    odd: Ints
    carried: Ints
    size: int


def falsehoods(clauses: csr_array, x: Expr) -> Expr:
    """How false each literal is, from 0 to 1, for bits x in that range."""
    both: Expr = np.concatenate([x, 1 - x])  # type: ignore[assignment]
    return both[clauses.indices + x.size * (clauses.data > 0)]


def joined(clauses: csr_array, literals: Expr, join: Join) -> Expr:
    """Each clause's literals, joined in pairs. An empty clause gives 1."""
    for level in _levels(clauses):
        literals = _rise(level, literals, join)
    is_empty = row_lengths(clauses) == 0
    if not is_empty.any():
        return literals
    return _placed(literals, np.flatnonzero(~is_empty), len(is_empty)) + Expr.of(is_empty)


def joined_others(clauses: csr_array, literals: Expr, join: Join) -> Expr:
    """For each literal, the others of its clause joined, or 1 if it is alone."""
    levels, values = list(_levels(clauses)), [literals]
    for level in levels:
        values.append(_rise(level, values[-1], join))
    others = Expr.constant(1.0, values.pop().shape)
    for level, below in zip(reversed(levels), reversed(values), strict=True):
        above, left, right = others[level.paired], level.left, level.left + 1
        others = (
            _placed(join(above, below[right]), left, below.size)
            + _placed(join(above, below[left]), right, below.size)
            + _placed(others[level.carried], level.odd, below.size)
        )
    return others


def _levels(clauses: csr_array) -> Iterator[_Level]:
    clause = entry_rows(clauses)
    rank = np.arange(clauses.nnz) - clauses.indptr[clause]
    while rank.any():
        firsts = np.flatnonzero(rank % 2 == 0)
        has_pair = np.append(rank, 0)[firsts + 1] > 0
        paired, carried = np.flatnonzero(has_pair), np.flatnonzero(~has_pair)
        yield _Level(firsts[paired], paired, firsts[carried], carried, len(firsts))
        rank = rank[firsts] // 2


def _rise(level: _Level, values: Expr, join: Join) -> Expr:
    pairs: Expr = join(values[level.left], values[level.left + 1])
    if not level.odd.size:
        return pairs
    carried = _placed(values[level.odd], level.carried, level.size)
    return _placed(pairs, level.paired, level.size) + carried


def _placed(values: Expr, places: Ints, size: int) -> Expr:
    """So many entries, which are 0 but at the `places`."""
    if not places.size:
        return Expr.constant(0.0, (size,))
    entries = np.ones(len(places)), (places, np.arange(len(places)))
    return values.__rmatmul__(csr_array(entries, shape=(size, len(places))))
