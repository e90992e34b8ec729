"""DIMACS graphs: "p edge n m", then rows "e i j" or "e i j w", counted from 1."""

import re
from dataclasses import replace

from foveate_model.formats.both_ways import counted_once
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import MAX_LINES, Rows
from foveate_model.problems.instance import Instance
from foveate_model.problems.limits import MAX_VARIABLES

_KINDS = ("edge", "edges", "col", "sp")
_EDGE = re.compile(r"[\s\"]*[ea]\"?[\s,;|]+", re.IGNORECASE)


def has_problem_line(rows: Rows) -> bool:
    return bool(rows.from_problem_line(*_KINDS))


def read_dimacs(rows: Rows) -> Instance:
    rows = rows.from_problem_line(*_KINDS).without_c_comments()
    if not rows.reading["format"] and (suffix := rows.source.suffix) in (".col", ".clq"):
        fault = f"a {suffix} graph poses a problem other than Max-Cut"
        raise rows.error(0, f"{fault}: name --format maxcut to cut it")
    if rows.width(0) != 4:
        raise rows.error(0, f"expected 'p edge n m', not {rows.shown(0)}: correct the line")
    size = rows.count(0, rows.words(0)[2], "vertices", MAX_VARIABLES)
    length = rows.count(0, rows.words(0)[3], "edges", MAX_LINES)
    body, numbers = rows[1:], []
    for row, line in enumerate(body.lines):
        if (start := _EDGE.match(line)) is None:
            raise body.error(row, f"expected 'e i j', not {body.shown(row)}: remove the line")
        numbers.append(line[start.end() :])
    body = replace(body, lines=numbers)
    edges = counted_once(Entries.read(body, size, 1, weighted=body.width(0) != 2), rows, length)
    rows.reading["layout"] = "DIMACS"
    return edges.problem(edges.mirrored())
