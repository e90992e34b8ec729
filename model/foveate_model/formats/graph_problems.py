"""Graphs, from files or from Python, as colourings, cliques and independent sets."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.sparse import triu

from foveate_model.formats import dimacs
from foveate_model.formats.rows import Rows
from foveate_model.problems.constrained.graphs import (
    Clique,
    Colouring,
    GraphInstance,
    IndependentSet,
)
from foveate_model.problems.maxcut import MaxCut
from foveate_model.support.types import Ints

GRAPH_PROBLEMS: dict[str, Any] = {
    "colouring": Colouring,
    "clique": Clique,
    "independent-set": IndependentSet,
}
FORMAT_OF_SUFFIX = {".col": "colouring", ".clq": "clique"}

Graph = tuple[int, Ints, tuple[Hashable, ...] | None]
"""The number of vertices, each edge once, and any names."""


def graph_problem(kind: str, graph: Graph, *colours: int) -> GraphInstance:
    size, edges, names = graph
    problem: GraphInstance = GRAPH_PROBLEMS[kind](size, edges, *colours, names=names)
    return problem


def unweighted(graph: MaxCut) -> Graph:
    """An edge of weight 0 is none."""
    upper = triu(graph.weights, k=1, format="coo")
    return graph.size, np.column_stack([upper.row, upper.col]).astype(np.int64), graph.names


def read_dimacs_graph(rows: Rows) -> Graph:
    """An edge may be listed again, either way round, and the header may count the repeats."""
    header, listed, promised = dimacs.listed_edges(rows)
    listed.rows.refuse(
        listed.i == listed.j, lambda row: f"{listed.pair(row)} joins a vertex to itself: remove it"
    )
    keys = np.unique(np.minimum(listed.i, listed.j) * listed.size + np.maximum(listed.i, listed.j))
    if promised != len(keys) or len(listed.i) != 2 * promised:
        header.check_count(promised, len(listed.i), "rows")
    if np.any(listed.values != 1):
        rows.warn("the edges' weights play no part")
    if repeats := len(listed.i) - len(keys):
        rows.reading["counts"]["repeated_edges"] = repeats
    return listed.size, np.column_stack(np.divmod(keys, max(listed.size, 1))), None
