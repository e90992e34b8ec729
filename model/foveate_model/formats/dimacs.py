"""DIMACS graphs: "p edge n m", then rows "e i j" or "e i j w", counted from 1."""

import re

from foveate_model.formats.both_ways import counted_once
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import C_COMMENT, MAX_LINES, Rows, problem_line
from foveate_model.problems.instance import Instance
from foveate_model.problems.limits import MAX_VARIABLES

DECLARATION = problem_line("edges?|col|sp")
_EDGE = re.compile(r"[\s\"]*[ea]\"?[\s,;|]+", re.IGNORECASE)


def read_dimacs(rows: Rows) -> Instance:
    header, listed, promised = listed_edges(rows)
    edges = counted_once(listed, header, promised)
    return edges.problem(edges.mirrored())


def listed_edges(rows: Rows) -> tuple[Rows, Entries, int]:
    """The rows from the header on, their edges, and the header's count of those."""
    rows = rows.from_title(DECLARATION) - rows.matching(C_COMMENT)
    if rows.width(0) != 4:
        raise rows.error(0, f"expected 'p edge n m', not {rows.shown(0)}: correct the line")
    size = rows.count(0, rows.words(0)[2], "vertices", MAX_VARIABLES)
    length = rows.count(0, rows.words(0)[3], "edges", MAX_LINES)
    if strays := rows[1:] - rows.matching(_EDGE):
        raise strays.error(0, f"expected 'e i j', not {strays.shown(0)}: remove the line")
    rows.text[rows.line_numbers[1:]] = [_EDGE.sub("", line, count=1) for line in rows.lines[1:]]
    body = rows[1:]
    rows.reading["layout"] = "DIMACS"
    return rows, Entries.read(body, size, 1, weighted=body.width(0) != 2), length
