"""A table that is a square matrix, with or without labels on its rows and columns."""

from dataclasses import replace

import numpy as np

from foveate_model.formats import columns
from foveate_model.formats.cells import is_number, is_summary
from foveate_model.formats.entries import Entries
from foveate_model.formats.table import Table


def is_like_a_model(table: Table) -> bool:
    """Whether the table is a matrix that is labelled, symmetric, triangular, or has no axes."""
    table, found = _square(table)
    if len(found) > 1 and _is_labelled(table):
        return True
    if len(found) < 3 or not all(map(is_number, table.cells[:, found].flat)):
        return False
    matrix = table.numbers(found)
    is_triangular = not np.tril(matrix, -1).any() or not np.triu(matrix, 1).any()
    is_unnamed = len(found) > 3 and not columns.axes(table.names)
    return is_unnamed or is_triangular or np.allclose(matrix, matrix.T)


def read_matrix(table: Table, kind: str) -> Entries | None:
    """The entries that are not zero, if it is a matrix. Labels but 0, 1, 2… name the variables."""
    whole, (table, found) = table, _square(table)
    if not found or table.rows.source.suffix == ".coo":
        return None
    rows, matrix = table.rows, table.numbers(found)
    names = [table.names[column] for column in found] if table.header.names else []
    names = [] if columns.are_numbered(names) or names == ["0"] else names
    are_terms = len(found) == 3 and all(map(table.could_be_indices, found[:2]))
    if are_terms and not (names and _is_labelled(table)):
        # Under a row of numbers such as "0 1 2", they are more often four terms.
        if (kind == "ising" or table is not whole) and not is_like_a_model(table):
            return None
        if kind != "maxcut":
            given = ",".join(table.header.names[-3:]) or "i,j,bias"
            raise rows.error(
                0,
                "three rows of three numbers could be a matrix or the terms 'i j bias': "
                f"give --columns {given} for terms, or name a matrix's rows and columns",
            )
    labels = table.cells[:, min(table.names)].tolist() if len(found) < len(table.names) else []
    is_shuffled = {*labels} & {*table.header.names} and not _is_labelled(table)
    names = names or ([] if all(map(is_number, labels)) else labels)
    if is_shuffled or len(set(names)) < len(names):
        raise rows.error(
            0, "the labels do not match: give each row and its column one of their own"
        )
    if names and (is_summary(names[-1]) or names[-1] == "All"):
        raise rows.error(-1, f"{names[-1]!r} is a summary: remove its row and column, or rename it")
    if len(found) == 4 and table.is_row_index(found[0]) and np.any(matrix != matrix.T):
        rows.warn("it is read as a matrix; for an index and terms, give --columns id,i,j,bias")
    rows.reading["layout"] = "dense matrix"
    i, j = np.nonzero(matrix)
    return Entries(rows[i], len(found), 1, i, j, matrix[i, j], tuple(names) or None)


def _square(table: Table) -> tuple[Table, list[int]]:
    """The table, and the columns of its square of numbers. There are none if it is no square."""
    found, first = list(table.names), table.cells[:1].ravel().tolist()
    is_numbered = any(columns.are_numbered(first, start) for start in (0, 1))
    if is_numbered and not table.header.names and len(table.rows) == len(found) + 1:
        table = replace(table, rows=table.rows[1:], cells=table.cells[1:])
    if _is_labelled(table):
        return table, found[1:]
    if len(found) == len(table.rows) + 1 and _has_row_labels(table, found[0]):
        found = found[1:]
    has_weight = any(len(x) > 1 and columns.names_a_weight(x) for x in table.names.values())
    is_square = len(found) == len(table.rows) and all(map(is_number, table.cells[:1, found].flat))
    has_index = any(columns.has(f"{columns.INDEX}|id", table.names[k]) for k in found)
    is_other = table.chosen or has_weight or has_index or columns.ends(table.names)
    return table, found if is_square and not is_other else []


def _has_row_labels(table: Table, column: int) -> bool:
    """Whether the column is named as an index, or else holds words or counts the rows."""
    is_text = len(table.rows) > 2 and not any(map(is_number, table.cells[:, column]))
    return is_text or table.is_row_index(column) or columns.has(columns.INDEX, table.names[column])


def _is_labelled(table: Table) -> bool:
    """Whether the rows have the labels that the columns have."""
    if not table.header.names or len(table.names) != len(table.rows) + 1:
        return False
    return list(table.cells[:, min(table.names)]) == list(table.names.values())[1:]
