"""Graphs that list every edge in both directions."""

from dataclasses import replace

import numpy as np

from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import Rows


def each_once(edges: Entries) -> Entries:
    """One entry for each edge. All must be listed once, or all both ways with one weight."""
    i, j, values = edges.i, edges.j, edges.values
    if (count := int(np.sum(i < j))) and count == np.sum(i > j):
        forth, back = np.lexsort((j, i)), np.lexsort((i, j))
        is_mirrored = np.array_equal(i[forth], j[back]) and np.array_equal(j[forth], i[back])
        if is_mirrored and np.array_equal(values[forth], values[back]):
            edges.rows.reading["counts"]["listed_both_ways"] = count
            keep = i <= j
            edges = replace(
                edges, rows=edges.rows.where(keep), i=i[keep], j=j[keep], values=values[keep]
            )
    return edges.without_repeats()


def counted_once(edges: Entries, header: Rows, promised: int) -> Entries:
    """Under a header, which may count such an edge once or twice."""
    if len(edges.i) != 2 * promised or len(each_once(edges).i) != promised:
        header.check_count(promised, len(edges.i), "rows")
    return each_once(edges)
