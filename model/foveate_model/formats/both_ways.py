"""Graphs that list every edge in both directions."""

from dataclasses import replace

import numpy as np

from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import Rows
from foveate_model.support.types import Floats, Ints


def is_listed_both_ways(i: Ints, j: Ints, values: Floats) -> bool:
    """Whether there are edges, and each is listed in both directions with one weight."""
    if not 0 < np.sum(i < j) == np.sum(i > j):
        return False
    forth, back = np.lexsort((j, i)), np.lexsort((i, j))
    return all(np.array_equal(x[forth], y[back]) for x, y in ((i, j), (j, i), (values, values)))


def each_once(edges: Entries) -> Entries:
    """One entry for each edge. All must be listed once, or all both ways with one weight."""
    i, j, values = edges.i, edges.j, edges.values
    if is_listed_both_ways(i, j, values):
        edges.rows.reading["counts"]["listed_both_ways"] = int(np.sum(i < j))
        keep = i <= j
        edges = replace(edges, rows=edges.rows[keep], i=i[keep], j=j[keep], values=values[keep])
    return edges.without_repeats()


def counted_once(edges: Entries, header: Rows, promised: int) -> Entries:
    """Under a header, which may count such an edge once or twice."""
    if len(edges.i) != 2 * promised or len(each_once(edges).i) != promised:
        header.check_count(promised, len(edges.i), "rows")
    return each_once(edges)
