"""Tell the format of a text file that declares none: from its name, then from its shape."""

import numpy as np

from foveate_model.formats import clauses, columns, dense, matrix_market, qaplib, qbsolv
from foveate_model.formats.edge_lists import has_header, header_matches_length
from foveate_model.formats.header import Header
from foveate_model.formats.names import FORMATS
from foveate_model.formats.networkx_edges import has_attributes
from foveate_model.formats.rows import Rows
from foveate_model.formats.table import Table
from foveate_model.support.errors import InputError

_FORMAT_OF_SUFFIX = {".tsp": "tsplib", ".sparse": "biqmac"}
_HEADER_OF_SUFFIX = {
    ".mtx": "%%MatrixMarket matrix …",
    ".qubo": qbsolv.PROGRAM_LINE,
    ".cnf": "p cnf n m",
}
_CHOICES_OF_SUFFIX = {".coo": ("qubo", "ising"), ".qs": ("biqmac", "ising")}
_BLANK = "it holds only blanks or comments"
_MEANINGS = {
    "maxcut": "a graph under the header 'n m', or as a matrix",
    "edges": "a graph's edges, one a row",
    "qubo": "0/1 variables",
    "biqmac": "0/1 variables, each pair counting twice",
    "ising": "±1 variables",
    "points": "cities",
    "orlib": "OR-Library QUBOs",
    "qaplib": "an assignment problem",
}


def has_named_columns(rows: Rows) -> bool:
    """Whether the file is a table for certain. Names above a header "n m" are just a title."""
    body = rows.body
    is_counted = (
        has_header(body) and len(body) > 1 and (header_matches_length(body) or body.is_text(1))
    )
    names = [] if is_counted else Header.of(rows, []).names
    return has_attributes(rows) or columns.are_known(names) or names[:1] == [""]


def infer_format(rows: Rows) -> str | None:
    """By the suffix, or by the counts with which the file starts. None for a table."""
    body, suffix = rows.body, rows.source.suffix
    if line := _HEADER_OF_SUFFIX.get(suffix):
        fault = f"a {suffix} file needs the line '{line}' before its numbers"
        raise rows.error(0, f"{fault}: add it, or name the --format")
    if suffix == ".wcnf" or (clauses.has_hard_clauses(rows) and not has_named_columns(rows)):
        return "wcnf"
    if suffix in _CHOICES_OF_SUFFIX:
        raise _ambiguous(body, *_CHOICES_OF_SUFFIX[suffix])
    if suffix in _FORMAT_OF_SUFFIX or has_named_columns(rows):
        return _FORMAT_OF_SUFFIX.get(suffix)
    if has_header(body) and (
        len(body) > 1 or header_matches_length(body) or not rows.source.is_sheet
    ):
        length = int(x) if (x := body.words(0)[1]).isdecimal() else len(body)
        if header_matches_length(body[1 + length :].body):
            return "matching"
        is_graph = header_matches_length(body) or not qaplib.states_optimum(body)
        return "maxcut" if is_graph else "qaplib"
    if body.width(0) != 1 or body.is_text(0) or (len(body) == 1 and suffix != ".dat"):
        return None
    # One number counts either QAPLIB's facilities or OR-Library's problems.
    is_small = len(body) in (2, 5) and all(body.width(row) == 2 for row in range(1, len(body)))
    if is_small and suffix != ".dat":  # matrices of side 1 or 2 look like headers "n m"
        raise _ambiguous(body, "qaplib", "orlib")
    return "orlib" if body.width(1) == 2 and not is_small else "qaplib"


def graph_format(rows: Rows, chosen: list[str]) -> str:
    """That of a graph under its counts or as a matrix is "maxcut", and of a plain list "edges"."""
    body = rows.body
    is_named = has_named_columns(rows)
    if (has_header(body) and not is_named) or rows.from_title(matrix_market.DECLARATION):
        return "maxcut"
    if chosen or has_attributes(rows):
        return "edges"
    if header_matches_length(body) and not is_named:
        ends = body.numbers()
        if ends[2:].max(initial=0) <= ends[0]:
            remedy = "if it is an edge, give --columns source,target"
            rows.warn(f"{body.shown(0)} is read as the counts 'n m'; {remedy}")
            return "maxcut"
    may_be_square = bool(rows) and rows.width(len(rows) - 1) >= max(len(body) - 1, 3)
    is_matrix = may_be_square and dense.is_like_a_model(Table.of(rows, []).named([]))
    return "maxcut" if is_matrix else "edges"


def table_format(table: Table) -> str:
    """The format of a table, if its names or its numbers leave only one."""
    rows, names = table.rows, table.names
    ends, axes = columns.ends(names), columns.axes(names)
    if dense.is_like_a_model(table):
        raise _ambiguous(rows, "qubo", "ising", "maxcut", "points", what="format of this matrix")
    if ends and axes:
        raise _ambiguous(rows, "edges", "points")
    spare = {column: name for column, name in names.items() if column not in ends}
    is_model = any(columns.has(columns.COUPLING, name) for name in spare.values()) or any(
        columns.has(columns.FIELD, name) and table.has_numbers(k) for k, name in spare.items()
    )
    if ends and (names[ends[0]] == "row" or is_model):
        raise _ambiguous(rows, "edges", "qubo", "ising")
    if ends or axes or any(columns.has(columns.AXES["lat"], x) for x in spare.values()):
        return "edges" if ends else "points"
    found, is_sheet = table.quantities(names), rows.source.is_sheet
    if len(names) < 2 or not (found or is_sheet or table.header.separator):
        fault = f"{rows.shown(0)} starts no known format" if rows else _BLANK
        raise rows.error(0, f"{fault}: check the file, or name --format {', '.join(FORMATS)}")
    has_few_labels = len(found) > 1 and len(names) < len(found) + 2
    if is_sheet and has_few_labels and not _could_be_pairs(table, found):
        return "points"
    kinds = ("maxcut", "edges") if len(names) == 2 else ("edges", "qubo", "ising")
    raise _ambiguous(rows, *kinds, "points")


def _could_be_pairs(table: Table, found: list[int]) -> bool:
    """Whether the first two columns of numbers could be vertices."""
    ends = table.numbers(found[:2])
    if not table.names[found[1]].isdigit() and np.any(ends % 1) and np.abs(ends).max() <= 180:
        fault = "the columns could be places in a plane or degrees on the globe"
        raise table.rows.error(None, f"{fault}: name them x,y or lat,lon in the file or --columns")
    if np.any(ends < 0) or np.any(ends % 1) or (table.is_unnamed and len(found) < len(table.names)):
        return False
    if np.isin(*ends.T).any():
        table.rows.warn("the rows are read as cities; if they are edges, name --format edges")
    vertices = np.unique(ends)
    skips_none = vertices[0] <= 1 and vertices[-1] - vertices[0] == len(vertices) - 1
    is_counted = header_matches_length(table.rows) and ends[1:].max(initial=0) <= ends[0, 0]
    is_graph = is_counted or (skips_none and np.all(ends[:, 0] != ends[:, 1]))
    return bool(is_graph or len(found) > 2 or not table.names[found[1]].isdigit())


def _ambiguous(rows: Rows, *candidates: str, what: str = "format") -> InputError:
    choices = " or ".join(f"{name} ({_MEANINGS[name]})" for name in candidates)
    return rows.error(0, f"the {what} is ambiguous: name --format {choices}")
