"""Dictionaries of attributes in a table, as in networkx's edge lists: "1 2 {'weight': 3}"."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from foveate_model.formats.cells import quoted, separator_of
from foveate_model.formats.header import Header
from foveate_model.formats.rows import Rows
from foveate_model.formats.table import Table

_NAMES = ["source", "target", "attributes"]
_NODE = r"(\(.*?\)|[^\s,;|]+)"  # a grid's nodes are tuples
_SPACED_ROW = re.compile(rf"\s*{_NODE}[\s,;|]+{_NODE}[\s,;|]+(\{{.*\}})\s*")
_DELIMITED_ROW = re.compile(r"([^,;|\t]+)[,;|\t]([^,;|\t]+)[,;|\t](\{.*\})\s*")
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")


def has_attributes(rows: Rows) -> bool:
    return bool(rows) and _parts(rows.lines[-1]) is not None


def attribute_table(rows: Rows) -> Table:
    """The two ends and the dictionary, which networkx writes with no quotes around it."""
    start = next(k for k, x in enumerate(rows.lines) if "{" in x or not rows.is_text(k))
    titles, rows, cells = rows[:start], rows[start:], []
    for row, line in enumerate(rows.lines):
        if (parts := _parts(line)) is None or _attributes(parts[3]) is None:
            raise rows.error(
                row, f"expected \"1 2 {{'weight': 3}}\", not {rows.shown(row)}: correct the line"
            )
        cells.append([cell.strip() for cell in parts.groups()])
    rows.reading["layout"] = "networkx"
    separator = separator_of(re.sub(r"\(.*?\)|\{.*", "_", rows.lines[0]))
    header = Header(separator, 3, set(), _NAMES)
    return Table(titles, rows.mark_used(), header, np.array(cells, StringDType()))


def with_attributes(table: Table) -> Table:
    """A column of dictionaries becomes one for each key. As in networkx, a weight left out is 1."""
    firsts = (next(filter(None, column), "") for column in table.cells.T)
    place = next((k for k, x in enumerate(firsts) if x and _attributes(x) is not None), None)
    if place is None or not (table.header.names or (place, table.header.width) == (2, 3)):
        return table
    names, found = table.header.names or _NAMES, []
    for row, cell in enumerate(table.cells[:, place]):
        if (attributes := _attributes(cell or "{}")) is None:
            raise table.rows.error(row, f"{quoted(cell)} is no dictionary: correct it")
        found.append(attributes)
    keys = [key for key in dict.fromkeys(key for x in found for key in x) if key not in names]
    added = [[str(x.get(key, 1 if key == "weight" else "")) for key in keys] for x in found]
    cells = np.hstack([np.delete(table.cells, place, 1), np.array(added, StringDType())])
    names = [*names[:place], *names[place + 1 :], *map(str, keys)]
    return replace(table, header=replace(table.header, width=len(names), names=names), cells=cells)


def _parts(line: str) -> re.Match[str] | None:
    if not line.rstrip().endswith("}") or line.find("{") > 999:
        return None
    return _SPACED_ROW.fullmatch(line) or _DELIMITED_ROW.fullmatch(line)


@lru_cache(4096)
def _attributes(text: str) -> dict[Any, Any] | None:
    """A dictionary in Python's notation or JSON's. None for any other text."""
    for parse in (ast.literal_eval, json.loads) if text.startswith("{") else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            value = parse(_NUMPY_SCALAR.sub(r"\1", text))
            return value if isinstance(value, dict) else None
    return None
