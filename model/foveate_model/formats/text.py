"""Choose the reader of a text file's format, and call it."""

import re
from typing import cast

import numpy as np

from foveate_model.formats import clauses, dense, dimacs, edge_lists, matrix_market, qbsolv, tsplib
from foveate_model.formats.both_ways import each_once
from foveate_model.formats.graph_problems import (
    FORMAT_OF_SUFFIX,
    GRAPH_PROBLEMS,
    graph_problem,
    listed_graph,
    read_dimacs_graph,
    unweighted,
    warn_of_weights,
)
from foveate_model.formats.networkx_edges import attribute_table, has_attributes, with_attributes
from foveate_model.formats.pairs import read_pairs
from foveate_model.formats.points import read_points
from foveate_model.formats.qaplib import read_qaplib
from foveate_model.formats.recognition import (
    graph_format,
    has_named_columns,
    infer_format,
    table_format,
)
from foveate_model.formats.rows import Rows
from foveate_model.formats.source import naming
from foveate_model.formats.table import Table
from foveate_model.problems.instance import Instance
from foveate_model.problems.maxcut import MaxCut

_VARTYPE = re.compile(r"\bvartype\s*[:=][\s,;\"']*(?:vartype\.)?(\w*)", re.IGNORECASE)
_NO_GRAPHS = (clauses.CNF, clauses.WCNF, qbsolv.DECLARATION, tsplib.DECLARATION)
# The line by which a file declares itself, the formats that it may then stand for, and its reader.
_DECLARED = (
    (matrix_market.DECLARATION, ("maxcut", "ising", "qubo"), matrix_market.read_matrix_market),
    (qbsolv.DECLARATION, ("qubo",), qbsolv.read_qbsolv),
    (dimacs.DECLARATION, ("maxcut", "edges", "ising"), dimacs.read_dimacs),
    (tsplib.DECLARATION, ("tsplib",), tsplib.read_tsplib),
    (clauses.CNF, ("cnf",), clauses.read_cnf),
    (clauses.WCNF, ("wcnf",), clauses.read_wcnf),
)
_COUNTED = {
    "tsplib": tsplib.read_tsplib,
    "qaplib": read_qaplib,
    "cnf": clauses.read_cnf,
    "wcnf": clauses.read_wcnf,
    "orlib": edge_lists.read_orlib,
    "matching": edge_lists.read_matching,
    "biqmac": edge_lists.read_edge_list,
}


def read_text(rows: Rows, columns: list[str], colours: int | None = None) -> Instance:
    """The format in `rows.reading` is the one that the user named, if any, and is settled here."""
    implied = FORMAT_OF_SUFFIX.get(rows.source.suffix) if colours is None else "colouring"
    if (kind := rows.reading["format"] or implied) in GRAPH_PROBLEMS:
        return _read_graph_problem(rows, columns, str(kind), colours)
    for declaration, formats, reader in _DECLARED:
        if rows.from_title(declaration):
            _require_format(rows, *formats)
            instance = reader(rows)
            rows.reading["format"] = rows.reading["format"] or formats[0]
            return instance
    is_table_for_certain = _has_vartype(rows) or bool(columns)
    if not is_table_for_certain:
        name = rows.reading["format"] = rows.reading["format"] or infer_format(rows) or ""
        if edge_lists.is_edge_list(rows.body, name) and not has_named_columns(rows):
            return edge_lists.read_edge_list(rows)
    if rows.reading["format"] in _COUNTED:
        return _COUNTED[rows.reading["format"]](rows)
    table = _table(rows, columns)
    name = rows.reading["format"] = rows.reading["format"] or table_format(table)
    if name == "points":
        return read_points(table)
    if name != "edges" and not is_table_for_certain and (matrix := dense.read_matrix(table, name)):
        return matrix.whole()
    if name == "maxcut" and not (table.header.names or columns):
        raise rows.error(0, "it has no header 'n m': add one, or name --format edges")
    if name in ("qubo", "ising"):
        terms = read_pairs(table, is_graph=False)
        return terms.problem(terms.matrix() if name == "qubo" else terms.mirrored())
    edges = each_once(read_pairs(table, is_graph=True))
    first = int(edges.size > 0 and np.minimum(edges.i, edges.j).min() > 0)
    return edges.problem(edges.mirrored()[first:, first:])


def _table(rows: Rows, columns: list[str]) -> Table:
    table = attribute_table(rows) if has_attributes(rows) else Table.of(rows, columns)
    return with_attributes(table).named(columns)


def _read_graph_problem(rows: Rows, columns: list[str], kind: str, colours: int | None) -> Instance:
    if kind == "colouring" and colours is None:
        remedy = "give --colours K, or name --format maxcut to cut the graph"
        raise rows.error(None, f"a colouring needs its number of colours: {remedy}")
    if rows.from_title(dimacs.DECLARATION):
        graph = read_dimacs_graph(rows)
    elif any(map(rows.from_title, _NO_GRAPHS)) or any(map(_VARTYPE.search, rows.comments().lines)):
        raise rows.error(None, f"its header rules out a {kind} problem: give a graph")
    elif graph_format(rows, columns) == "edges":
        graph = listed_graph(read_pairs(_table(rows, columns), is_graph=True), is_counted=False)
    else:
        rows.reading["format"] = "maxcut"
        weighted = cast(MaxCut, read_text(rows, columns))
        warn_of_weights(rows, weighted.weights.data)
        graph = unweighted(weighted, first=1)
    rows.reading["format"] = kind
    with naming(rows.source.path):
        return graph_problem(kind, graph, colours)


def _require_format(rows: Rows, *allowed: str) -> None:
    if (named := rows.reading["format"]) not in ("", *allowed):
        remedy = f"name {' or '.join(allowed)}"
        raise rows.error(None, f"its header rules out --format {named}: {remedy}")


def _has_vartype(rows: Rows) -> bool:
    """Whether a comment such as "# vartype=SPIN" settles the format, as in dimod's COO."""
    comments = rows.comments()
    stated = [(k, x[1]) for k, line in enumerate(comments.lines) if (x := _VARTYPE.search(line))]
    for row, vartype in stated:
        name = {"BINARY": "qubo", "SPIN": "ising"}.get(vartype.upper())
        if name is None or vartype.upper() != stated[0][1].upper():
            fault = f"vartype {vartype!r} cannot be used"
            raise comments.error(row, f"{fault}: give the file one vartype, SPIN or BINARY")
        _require_format(rows, name)
        comments[row : row + 1].mark_used().reading["format"] = name
    return bool(stated)
