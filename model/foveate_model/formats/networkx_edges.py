"""networkx's edge lists, whose rows end in a dictionary of attributes: "1 2 {'weight': 3}"."""

import ast
import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from foveate_model.formats.header import Header
from foveate_model.formats.rows import Rows
from foveate_model.formats.table import Table

_NODE = r"(\(.*?\)|[^\s,;|]+)"  # a grid's nodes are tuples
_SPACED_ROW = re.compile(rf"\s*{_NODE}[\s,;|]+{_NODE}[\s,;|]+(\{{.*\}})\s*")
_DELIMITED_ROW = re.compile(r"([^,;|\t]+)[,;|\t]([^,;|\t]+)[,;|\t](\{.*\})\s*")
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")


def has_attributes(rows: Rows) -> bool:
    return bool(rows) and _parts(rows.lines[-1]) is not None


def attribute_table(rows: Rows, given: list[str]) -> Table:
    """The two ends, and a column for each attribute. As in networkx, a weight left out is 1."""
    rows = rows[next(k for k, x in enumerate(rows.lines) if "{" in x or not rows.is_text(k)) :]
    edges = []
    for row, line in enumerate(rows.lines):
        parts = _parts(line)
        if parts is None or (attributes := _attributes(parts[3])) is None:
            raise rows.error(
                row, f"expected \"1 2 {{'weight': 3}}\", not {rows.shown(row)}: correct the line"
            )
        edges.append((parts[1].strip(), parts[2].strip(), attributes))
    keys = list(dict.fromkeys(key for *_, attributes in edges for key in attributes))
    cells = [
        [*ends, *(str(x.get(k, 1 if k == "weight" else "")) for k in keys)] for *ends, x in edges
    ]
    rows.reading["layout"] = "networkx"
    header = Header(None, 2 + len(keys), set(), ["source", "target", *map(str, keys)])
    return Table.named(rows.take(), header, np.array(cells, StringDType()), given)


def _parts(line: str) -> re.Match[str] | None:
    if not line.rstrip().endswith("}") or line.find("{") > 999:
        return None
    return _SPACED_ROW.fullmatch(line) or _DELIMITED_ROW.fullmatch(line)


@lru_cache(4096)
def _attributes(text: str) -> dict[Any, Any] | None:
    try:
        value = ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", text))
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
