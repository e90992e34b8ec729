"""Edge lists: "n m" and then m rows "i j w", counted from 1, and the formats built on them."""

import re

import numpy as np

from foveate_model.formats.cells import is_number
from foveate_model.formats.entries import Entries, ising_of
from foveate_model.formats.rows import MAX_LINES, Rows
from foveate_model.problems.checks import MAX_PERMUTATION, MAX_VARIABLES
from foveate_model.problems.ising import Ising
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qap import GraphMatching
from foveate_model.problems.qubo import Qubo

_END_NAMES = (
    {"source", "target"},
    {"src", "dst"},
    {"from", "to"},
    {"u", "v"},
    {"i", "j"},
    {"node1", "node2"},
)
_WEIGHT_NAMES = {"w", "weight", "value", "cost", "bias"}


def read_maxcut(rows: Rows) -> MaxCut:
    (edges,) = _edge_lists(rows.after_titles(), 1)
    edges.without_loops("name --format biqmac for a QUBO or --format ising for a field")
    return MaxCut.from_matrix(edges.mirrored())


def read_ising(rows: Rows) -> Ising:
    (terms,) = _edge_lists(rows.after_titles(), 1)
    return ising_of(terms.mirrored())


def read_biqmac(rows: Rows) -> Qubo:
    (terms,) = _edge_lists(rows.after_titles(), 1)
    return Qubo.from_matrix(terms.mirrored())


def read_orlib(rows: Rows, pick: int | None) -> Qubo:
    rows = rows.after_titles()
    if rows.width(0) != 1:
        raise rows.error(
            0 if rows else None,
            "an OR-Library file starts with its number of problems: "
            "add it, or name another --format",
        )
    count = rows.count(0, rows.words(0)[0], "problems", MAX_LINES)
    problems = _edge_lists(rows[1:], count)
    if pick is None and count == 1:
        pick = 1
    if pick is None or not 1 <= pick <= count:
        raise rows.error(
            0, f"the file holds {count} problems: pick one as {rows.path}#k, with k in 1…{count}"
        )
    return Qubo.from_matrix(problems[pick - 1].mirrored(), maximize=True)


def read_matching(rows: Rows) -> GraphMatching:
    first, second = _edge_lists(rows.after_titles(), 2, MAX_PERMUTATION)
    return GraphMatching.from_matrices(first.mirrored(), second.mirrored())


def read_bare_edges(rows: Rows) -> MaxCut:
    """A graph with no header. Its vertices count from 0 if one is numbered 0, else from 1."""
    body = uncounted_body(rows)
    if not body:
        raise rows.error(None, "it has no row 'i j' or 'i j w': number the vertices")
    edges = Entries.read(body, None, first=0, weighted=body.width(0) != 2)
    edges.without_repeats().without_loops("name --format qubo or --format ising")
    first = int(np.minimum(edges.i, edges.j).min() > 0)
    return MaxCut.from_matrix(edges.mirrored()[first:, first:])


def uncounted_body(rows: Rows) -> Rows:
    """The entries of a file with no count, which could not show that one was taken for a title."""
    titles, body = rows.titles(), rows.after_titles()
    for row in range(len(titles)):
        words = titles.words(row)
        is_like_an_entry = len(words) == body.width(0) or not body
        if is_like_an_entry and any(map(is_number, words)) and words[0].lower() != "c":
            titles[row : row + 1].stream()  # raises at the cell that is not a number
        _check_column_order(titles, row)
    return body


def has_header(body: Rows) -> bool:
    """Whether the first row is "n m" for certain, and cannot be an entry."""
    if body.width(0) == 2:
        return body.width(1) != 2
    if body.width(0) != 3:
        return False
    # Some copies of the G-set have a third number here. As an edge it would skip vertex numbers.
    size, length, _ = body[:1].stream()
    return bool(length == len(body) - 1 and length > size + 1 > 2)


def names_ends(rows: Rows, row: int) -> bool:
    """Whether a row names the two ends of an edge among its columns."""
    names = _column_names(rows, row)
    return len(names) <= 4 and any(ends <= set(names) for ends in _END_NAMES)


def _column_names(rows: Rows, row: int) -> list[str]:
    return [re.sub(r"[\W_]", "", word.lower()) for word in rows.words(row)]


def _check_column_order(rows: Rows, row: int) -> None:
    names = _column_names(rows, row)
    if names_ends(rows, row):
        is_in_order = set(names[:2]) in _END_NAMES
    else:
        is_in_order = len(names) != 3 or not set(names[:2]) & _WEIGHT_NAMES
    if not is_in_order:
        raise rows.error(
            row, f"the columns are {rows.shown(row)}: put the two ends first, and then the weight"
        )


def _edge_lists(rows: Rows, count: int, limit: int = MAX_VARIABLES) -> list[Entries]:
    """Exactly `count` edge lists, one after another."""
    lists: list[Entries] = []
    start = 0
    while len(lists) < count:
        while start < len(rows) and rows.is_text(start):
            start += 1
        if start >= len(rows):
            raise rows.error(
                None,
                f"it has {len(lists)} of the {count} headers 'n m' that this format needs: "
                "complete the file, or name another --format",
            )
        header = rows[start : start + 1]
        if header.width(0) != 2 and not (count == 1 and has_header(rows[start:])):
            raise header.error(
                0,
                f"expected the header 'n m', not {header.shown(0)}: "
                "correct it, or name --format edges for a graph that has none",
            )
        size = header.count(0, header.words(0)[0], "nodes", limit)
        length = header.count(0, header.words(0)[1], "rows", MAX_LINES)
        start += 1
        if start < len(rows) and not any(map(is_number, rows.words(start))):
            _check_column_order(rows, start)
            start += 1
        body = rows[start : None if len(lists) == count - 1 else start + length]
        entries = Entries.read(body, size, first=1, weighted=body.width(0) != 2)
        header.check_count(length, len(body), "rows")
        lists.append(entries.without_repeats())
        start += length
    return lists
