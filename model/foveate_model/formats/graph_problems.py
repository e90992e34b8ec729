"""Graphs, from files or from Python, as colourings, cliques and independent sets."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import triu

from foveate_model.formats import dimacs
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import Rows
from foveate_model.problems.constrained.graphs import (
    Clique,
    Colouring,
    GraphInstance,
    IndependentSet,
)
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.validation import Numbers
from foveate_model.support.types import Ints

GRAPH_PROBLEMS: dict[str, type[GraphInstance]] = {
    "colouring": Colouring,
    "clique": Clique,
    "independent-set": IndependentSet,
}
FORMAT_OF_SUFFIX = {".col": "colouring", ".clq": "clique"}


class UnweightedGraph(NamedTuple):
    """The fields that every `GraphInstance` has."""

    size: int
    edges: Ints
    names: tuple[Hashable, ...] | None
    first: int


def graph_problem(kind: str, graph: UnweightedGraph, colours: Any = None) -> GraphInstance:
    if (problem := GRAPH_PROBLEMS[kind]) is Colouring:
        return Colouring(**graph._asdict(), colours=colours)
    return problem(**graph._asdict())


def unweighted(graph: MaxCut, *, first: int = 0) -> UnweightedGraph:
    """An edge of weight 0 is none."""
    upper = triu(graph.weights, k=1, format="coo")
    edges = np.column_stack([upper.row, upper.col]).astype(np.int64)
    return UnweightedGraph(graph.size, edges, graph.names, first)


def read_dimacs_graph(rows: Rows) -> UnweightedGraph:
    """The header may count an edge that is listed both ways once or twice."""
    header, listed, promised = dimacs.listed_edges(rows)
    graph = listed_graph(listed, is_counted=True)
    if promised != len(graph.edges) or len(listed.i) != 2 * promised:
        header.check_count(promised, len(listed.i), "rows")
    return graph


def listed_graph(listed: Entries, *, is_counted: bool) -> UnweightedGraph:
    """An edge may be listed again, either way round, and one of weight 0 is none.

    Unless a header counts them, numbered vertices start at 0 if that is listed, and else at 1.
    """
    rows, is_edge = listed.rows, listed.values != 0
    rows.refuse(
        is_edge & (listed.i == listed.j),
        lambda row: f"{listed.pair(row)} joins a vertex to itself: remove it",
    )
    warn_of_weights(rows, listed.values)
    ends = np.sort(np.column_stack([listed.i, listed.j]), axis=1)
    skipped = int(not is_counted and ends.size > 0 and ends.min() > 0)
    size, ends = listed.size - skipped, ends - skipped
    if not is_counted and (unlisted := size - len(np.unique(ends))):
        rows.warn(f"the vertices count up to the highest, though no row lists {unlisted:,} of them")
    keys = np.unique(ends[is_edge] @ (size, 1))
    if repeats := int(is_edge.sum()) - len(keys):
        rows.reading["counts"]["repeated_edges"] = repeats
    edges = np.column_stack(np.divmod(keys, max(size, 1)))
    return UnweightedGraph(size, edges, listed.names, listed.first + skipped)


def warn_of_weights(rows: Rows, weights: Numbers) -> None:
    if np.any(weights != 1):
        rows.warn("the edges' weights play no part, except that an edge of weight 0 is none")
