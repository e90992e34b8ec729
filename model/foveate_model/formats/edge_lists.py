"""Edge lists: "n m" and then m rows "i j w", counted from 1, and the formats built on them."""

import numpy as np

from foveate_model.formats.cells import is_number
from foveate_model.formats.columns import heading, in_order
from foveate_model.formats.entries import Entries, ising_of
from foveate_model.formats.rows import MAX_LINES, Rows
from foveate_model.problems.ising import Ising
from foveate_model.problems.limits import MAX_PERMUTATION, MAX_VARIABLES
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qap import GraphMatching
from foveate_model.problems.qubo import Qubo


def read_maxcut(rows: Rows) -> MaxCut:
    (edges,) = _edge_lists(rows.body, 1, are_graphs=True)
    edges.without_loops("name --format biqmac for a QUBO or --format ising for a field")
    return MaxCut.from_matrix(edges.mirrored())


def read_ising(rows: Rows) -> Ising:
    (terms,) = _edge_lists(rows.body, 1)
    return ising_of(terms.mirrored())


def read_biqmac(rows: Rows) -> Qubo:
    (terms,) = _edge_lists(rows.body, 1)
    return Qubo.from_matrix(terms.mirrored())


def read_orlib(rows: Rows, pick: int | None) -> Qubo:
    rows = rows.body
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
    first, second = _edge_lists(rows.body, 2, MAX_PERMUTATION, are_graphs=True)
    return GraphMatching.from_matrices(first.mirrored(), second.mirrored())


def read_bare_edges(rows: Rows) -> MaxCut:
    """A graph with no header. Its vertices count from 0 if one is numbered 0, else from 1."""
    body = uncounted_body(rows)
    if not body and not (rows and heading(rows[-1:])):
        raise rows.error(None, "it has no row 'i j' or 'i j w': number the vertices")
    edges = Entries.read(body, None, first=0, weighted=body.width(0) != 2)
    edges.without_repeats().without_loops("name --format qubo or --format ising")
    first = int(bool(body) and np.minimum(edges.i, edges.j).min() > 0)
    return MaxCut.from_matrix(edges.mirrored()[first:, first:])


def uncounted_body(rows: Rows) -> Rows:
    """The entries of a file with no count, which could not show that one was taken for a title."""
    titles, body = rows.titles, rows.body
    for row in range(len(titles)):
        words = titles.words(row)
        is_like_an_entry = len(words) == body.width(0) or not body
        if is_like_an_entry and any(map(is_number, words)) and words[0].lower() != "c":
            titles[row : row + 1].stream()  # raises at the cell that is not a number
    return in_order(titles, body)


def has_header(body: Rows) -> bool:
    """Whether the first row is "n m" for certain, and cannot be an entry."""
    if body.width(0) == 2:
        return body.width(1) != 2
    if body.width(0) != 3:
        return False
    # Some copies of the G-set have a third number here. As an edge it would skip vertex numbers.
    if not all(map(is_number, body.words(0))):
        return False
    size, length, _ = map(float, body.words(0))
    return length == len(body) - 1 and length > size + 1 > 2


def counts_its_rows(body: Rows) -> bool:
    """Whether the first row is a header "n m" with exactly m rows after it."""
    return body.width(0) == 2 and body.words(0)[1] == str(len(body) - 1)


def _edge_lists(
    rows: Rows, count: int, limit: int = MAX_VARIABLES, *, are_graphs: bool = False
) -> list[Entries]:
    """Exactly `count` edge lists, one after another. Only graphs may omit their weights."""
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
        has_names = start < len(rows) and not any(map(is_number, rows.words(start)))
        names = rows[start : start + has_names]
        start += has_names
        body = in_order(names, rows[start : None if len(lists) == count - 1 else start + length])
        entries = Entries.read(body, size, first=1, weighted=not are_graphs or body.width(0) != 2)
        header.check_count(length, len(body), "rows")
        lists.append(entries.without_repeats())
        start += length
    return lists
