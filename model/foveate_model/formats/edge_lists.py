"""Edge lists: "n m" and then m rows "i j w", counted from 1, and the formats built on them."""

from foveate_model.formats.both_ways import counted_once
from foveate_model.formats.cells import is_number
from foveate_model.formats.entries import Entries
from foveate_model.formats.metis import refuse_neighbour_lists
from foveate_model.formats.pairs import read_pairs
from foveate_model.formats.rows import MAX_LINES, Rows
from foveate_model.formats.table import Table
from foveate_model.problems.instance import Instance
from foveate_model.problems.limits import MAX_PERMUTATION, MAX_VARIABLES
from foveate_model.problems.matching import GraphMatching
from foveate_model.problems.qubo import Qubo


def is_edge_list(body: Rows, format: str) -> bool:
    """Whether a file of that format starts with "n m". Two numbers may start a QUBO's matrix."""
    may_be_header = body.width(0) == 2 and format != "qubo"
    return format in ("maxcut", "ising", "qubo") and (may_be_header or has_header(body))


def read_edge_list(rows: Rows) -> Instance:
    body, kind = rows.body, rows.reading["format"]
    if kind == "qubo":
        fault = f"under the header {body.shown(0)} a pair could count once or twice"
        raise body.error(0, f"{fault}: name --format biqmac for twice, or use .qubo for once")
    if kind == "maxcut":
        refuse_neighbour_lists(body)
    (entries,) = _edge_lists(body, 1, are_graphs=kind == "maxcut")
    return entries.problem(entries.mirrored())


def read_orlib(rows: Rows) -> Qubo:
    rows, path, pick = rows.body, rows.source.path, rows.source.pick
    if rows.width(0) != 1:
        raise rows.error(0, "OR-Library starts with a count of problems: name another --format")
    count = rows.count(0, rows.words(0)[0], "problems", MAX_LINES)
    problems = _edge_lists(rows[1:], count)
    pick = 1 if pick is None and count == 1 else pick
    if pick is None or not 1 <= pick <= count:
        remedy = f"pick one as {path}#k, with k in 1…{count}"
        raise rows.error(0, f"the file holds {count} problems: {remedy}")
    return Qubo.from_matrix(problems[pick - 1].mirrored(), maximize=True)


def read_matching(rows: Rows) -> GraphMatching:
    first, second = _edge_lists(rows.body, 2, MAX_PERMUTATION, are_graphs=True)
    return GraphMatching.from_matrices(first.mirrored(), second.mirrored())


def has_header(body: Rows) -> bool:
    """Whether the first row is "n m" for certain, and cannot be an entry."""
    if body.width(0) != 3:
        return body.width(0) == 2 and body.width(1) != 2
    # Some copies of the G-set have a third number here. As an edge it would skip vertex numbers.
    size, length, _ = (float(x) if is_number(x) else 0 for x in body.words(0))
    return length == len(body) - 1 and length > size + 1 > 2


def header_matches_length(body: Rows) -> bool:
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
        header = rows[start : start + 1]
        if header.width(0) != 2 and not (count == 1 and has_header(rows[start:])):
            found = header.shown(0) if header else "the end of the file"
            remedy = "complete the file, or name another --format"
            raise header.error(0, f"expected the header 'n m', not {found}: {remedy}")
        size = header.count(0, header.words(0)[0], "nodes", limit)
        length = header.count(0, header.words(0)[1], "rows", MAX_LINES)
        has_names = start + 1 < len(rows) and not any(map(is_number, rows.words(start + 1)))
        end = start + 1 + has_names + length
        body = rows[start + 1 : None if len(lists) == count - 1 else end]
        if has_names and body.width(0) == body.width(1):
            table = Table.of(body, body.words(0)).named([])
            entries = read_pairs(table, are_graphs, size)
        else:
            body = body[has_names:]
            entries = Entries.read(body, size, 1, weighted=not are_graphs or body.width(0) != 2)
        if are_graphs:
            lists.append(counted_once(entries, header, length))
        else:
            header.check_count(length, len(entries.i), "rows")
            lists.append(entries.without_repeats())
        start = end
    return lists
