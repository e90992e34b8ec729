"""Tables of edges whose columns are named, such as "source,target,weight", in any order."""

import re
from dataclasses import replace

from foveate_model.formats.cells import delimiter, split
from foveate_model.formats.rows import EMPTY_CELL, Rows

LABEL_NAMES = {
    "id",
    "index",
    "no",
    "number",
    "label",
    "name",
    "node",
    "city",
    "type",
    "note",
    "remarks",
}

_END_NAMES = (
    ("source", "target"),
    ("src", "dst"),
    ("from", "to"),
    ("u", "v"),
    ("i", "j"),
    ("node1", "node2"),
)
_WEIGHT_NAMES = {"w", "weight", "value", "cost", "bias"}


def heading(titles: Rows) -> Rows:
    """The last of the titles that names an edge's two ends. No row, if none does."""
    for row in reversed(range(len(titles))):
        is_prose = delimiter(titles.lines[row]) is None and titles.width(row) > 3
        if not is_prose and _ends(_names(titles.lines[row])):
            return titles[row : row + 1]
    return titles[:0]


def in_order(titles: Rows, body: Rows) -> Rows:
    """The body as "i j w" or "i j", by the names that the titles give its columns."""
    head = heading(titles)
    if not head or not body:
        if titles and titles.width(-1) == 3 and _WEIGHT_NAMES & {*_names(titles.lines[-1])[:2]}:
            raise titles.error(-1, f"the columns are {titles.shown(-1)}: put the weight last")
        return body
    names, mark = _names(head.lines[0]), delimiter(head.lines[0])
    columns = _ends(names) + _weight(head, names)
    if columns == list(range(body.width(0))) and not any(names[len(columns) :]):
        return body
    lines = []
    for row, line in enumerate(body.lines):
        cells = split(line, mark)
        if len(cells) <= max(columns) or any(cells[len(names) :]):
            raise body.error(
                row, f"expected {head.shown(0)}, not {body.shown(row)}: correct the line"
            )
        chosen = [cells[column] for column in columns]
        if not all(chosen):
            raise body.error(row, EMPTY_CELL)
        lines.append(";".join(chosen))
    return replace(body, lines=lines)


def _names(line: str) -> list[str]:
    """In lower case, and without a unit in brackets."""
    return [re.sub(r"[(\[].*|[\W_]", "", cell.lower()) for cell in split(line, delimiter(line))]


def _ends(names: list[str]) -> list[int]:
    pair = next((pair for pair in _END_NAMES if set(pair) <= set(names)), ())
    return [names.index(name) for name in pair]


def _weight(head: Rows, names: list[str]) -> list[int]:
    """The column named as the weight, or else the only one that is neither an end nor a label."""
    columns = [column for column, name in enumerate(names) if name in _WEIGHT_NAMES] or [
        column
        for column, name in enumerate(names)
        if name and name not in LABEL_NAMES and column not in _ends(names)
    ]
    if len(columns) > 1:
        raise head.error(0, f"cannot tell the weight in {head.shown(0)}: name one column 'weight'")
    return columns
