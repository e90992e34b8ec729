"""Edge lists: "n m" and then m rows "i j w", counted from 1, and the formats built on them."""

import numpy as np

from foveate_model.formats.entries import Entries, check_count, ising_of
from foveate_model.formats.rows import MAX_LINES, Rows, is_number, quoted
from foveate_model.problems.checks import MAX_PERMUTATION, MAX_VARIABLES
from foveate_model.problems.ising import Ising
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qap import GraphMatching
from foveate_model.problems.qubo import Qubo

END_NAMES = ({"source", "target"}, {"from", "to"}, {"u", "v"}, {"i", "j"}, {"node1", "node2"})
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
    if not rows or len(rows.words(0)) != 1:
        raise rows.error(
            0 if rows else None,
            "an OR-Library file starts with its number of problems: add it, or name another --format",
        )
    count = rows.count(0, rows.words(0)[0], "problems", MAX_LINES)
    if pick is None and count == 1:
        pick = 1
    if pick is None or not 1 <= pick <= count:
        raise rows.error(
            0, f"the file holds {count} problems: pick one as {rows.path}#k, with k in 1…{count}"
        )
    return Qubo.from_matrix(_edge_lists(rows[1:], count)[pick - 1].mirrored(), maximize=True)


def read_matching(rows: Rows) -> GraphMatching:
    first, second = _edge_lists(rows.after_titles(), 2, MAX_PERMUTATION)
    return GraphMatching.from_matrices(first.mirrored(), second.mirrored())


def read_bare_edges(rows: Rows) -> MaxCut:
    """A graph with no header. Its vertices count from 0 if one is numbered 0, else from 1."""
    body = uncounted_body(rows)
    if not body:
        raise rows.error(None, "it has no row 'i j' or 'i j w': number the vertices")
    edges = Entries.read(body, None, first=0, weighted=len(body.words(0)) != 2)
    weights = (
        edges.without_repeats().without_loops("name --format coo-qubo or coo-ising").mirrored()
    )
    first = int(np.minimum(edges.i, edges.j).min() > 0)
    return MaxCut.from_matrix(weights[first:, first:])


def uncounted_body(rows: Rows) -> Rows:
    """The entries of a file with no count, which could not show that one was taken for a title."""
    body = rows.after_titles()
    titles = rows.where(rows.line_numbers < body.line_numbers[0]) if body else rows
    for row in range(len(titles)):
        words = titles.words(row)
        if len(words) in (2, 3) and is_number(words[-1]) and words[0].lower() != "c":
            titles[row : row + 1].stream()  # raises at the cell that is not a number
        _check_column_order(titles, row)
    return body


def _check_column_order(rows: Rows, row: int) -> None:
    names = [word.lower() for word in rows.words(row)]
    if len(names) == 3 and set(names[:2]) & _WEIGHT_NAMES:
        raise rows.error(row, f"the columns are {quoted(rows.lines[row])}: put the weight last")


def _edge_lists(rows: Rows, count: int, limit: int = MAX_VARIABLES) -> list[Entries]:
    """Exactly `count` edge lists, one after another."""
    lists: list[Entries] = []
    start = 0
    while len(lists) < count:
        header = rows[start : start + 1]
        if not header:
            raise rows.error(
                None,
                f"it has {len(lists)} of the {count} headers 'n m' that this format needs: "
                "complete the file, or name another --format",
            )
        size, length = _sizes(header, limit)
        start += 1
        if start < len(rows) and not any(map(is_number, rows.words(start))):
            _check_column_order(rows, start)
            start += 1
        body = rows[start : None if len(lists) == count - 1 else start + length]
        entries = Entries.read(body, size, first=1, weighted=not body or len(body.words(0)) != 2)
        check_count(header, length, len(entries.without_repeats().rows), "rows")
        lists.append(entries)
        start += length
    return lists


def _sizes(header: Rows, limit: int) -> tuple[int, int]:
    words = header.words(0)
    values = header.stream()
    # Some copies of the G-set have a third number here. With m ≤ n it may be a first edge instead.
    if not (len(words) == 2 or (len(words) == 3 and values[1] > values[0] > 1)):
        raise header.error(
            0,
            f"expected the header 'n m', not {quoted(header.lines[0])}: "
            "add it, or name --format edges for a graph that has none",
        )
    return header.count(0, words[0], "nodes", limit), header.count(0, words[1], "rows", MAX_LINES)
