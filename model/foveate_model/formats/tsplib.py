"""TSPLIB's symmetric travelling salesman problems."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from foveate_model.formats.cells import is_number, quoted
from foveate_model.formats.entries import indices, repeats
from foveate_model.formats.metrics import METRICS
from foveate_model.formats.rows import Rows
from foveate_model.formats.source import naming
from foveate_model.problems.limits import MAX_PERMUTATION
from foveate_model.problems.tsp import Tsp
from foveate_model.support.types import Bools, Floats, Ints

DECLARATION = re.compile(
    r"(?i)[\s\"',;]*(EDGE_WEIGHT_TYPE|(NODE_COORD|EDGE_WEIGHT|DISPLAY_DATA|TOUR)_SECTION)\b"
)
_KEYWORD = re.compile(
    r"[\s\"',;]*(NAME|COMMENT|TYPE|DIMENSION|SCALE|EOF|\w+_(?:TYPE|FORMAT|SECTION))\b"
    r"[\s\"',;:=|]*(.*)",
    re.IGNORECASE,
)
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")

# Which entries [i, j] each layout lists, row by row. A triangle's columns are the other's rows.
_LAYOUTS: dict[str, Callable[[Ints, Ints], Bools]] = {
    "FULL_MATRIX": lambda i, j: np.full((i.size, j.size), True),
    "UPPER_ROW": np.less,
    "LOWER_ROW": np.greater,
    "UPPER_DIAG_ROW": np.less_equal,
    "LOWER_DIAG_ROW": np.greater_equal,
    "UPPER_COL": np.greater,
    "LOWER_COL": np.less,
    "UPPER_DIAG_COL": np.greater_equal,
    "LOWER_DIAG_COL": np.less_equal,
}


@dataclass(frozen=True)
class _Keywords:
    """Each keyword's value, and its rows: its own and those up to the next keyword."""

    file: Rows
    values: dict[str, str]
    spans: dict[str, Rows]

    @classmethod
    def of(cls, rows: Rows) -> Self:
        found = {
            row: match for row, line in enumerate(rows.lines) if (match := _KEYWORD.match(line))
        }
        parts = cls(rows, {}, {})
        for start, stop in pairwise([*found, len(rows)]):
            key = found[start][1].upper()
            if key in parts.spans and key not in ("NAME", "COMMENT"):
                raise rows.error(start, f"{key} comes twice: keep one problem in a file")
            parts.values[key] = re.split(r"[\s\"';,|(]", found[start][2])[0]
            parts.spans[key] = rows[start:stop]
        return parts

    def span(self, key: str) -> Rows:
        if key not in self.spans:
            raise self.file.error(
                None, f"{key} is missing: complete the TSPLIB file, or name another --format"
            )
        self.spans[key][:1].mark_used()
        return self.spans[key]

    def choice(self, key: str, known: Collection[str]) -> str:
        span = self.span(key)
        if (value := self.values[key].upper()) not in known:
            raise span.error(0, f"{key} {quoted(value)} cannot be read: use {', '.join(known)}")
        return value

    def section(self, key: str) -> Rows:
        span = self.span(key)
        if self.values[key].lstrip("#"):
            raise span.error(0, f"{quoted(self.values[key])} follows {key}: start a new line")
        names_columns = len(span) > 1 and not any(map(is_number, span.words(1)))
        return span[1 + names_columns :]

    def refuse_unused(self, used: Collection[str]) -> None:
        """Data that is passed over could change the problem, as fixed edges do."""
        for key, span in self.spans.items():
            if key not in used and (key == "SCALE" or key.endswith("_SECTION")):
                raise span.error(0, f"{key} cannot apply to this problem: remove it")
        if "EOF" in self.spans and (rest := self.spans["EOF"].body):
            raise rest.error(0, f"{rest.shown(0)} comes after EOF: move it or remove it")


def read_tsplib(rows: Rows) -> Tsp:
    parts = _Keywords.of(rows)
    if "TYPE" in parts.spans:
        parts.choice("TYPE", ["TSP"])
    size = parts.span("DIMENSION").count(0, parts.values["DIMENSION"], "cities", MAX_PERMUTATION)
    kind = parts.choice("EDGE_WEIGHT_TYPE", [*METRICS, "EXPLICIT"])
    points = None
    if kind == "EXPLICIT":
        parts.refuse_unused(_SECTIONS)
        distances = _explicit(parts, size)
    else:
        parts.refuse_unused(("NODE_COORD_SECTION", "DISPLAY_DATA_SECTION"))
        axes, metric = METRICS[kind]
        points = _coordinates(parts, "NODE_COORD_SECTION", size, axes)
        distances = metric(points)
        points = points[:, ::-1] if kind == "GEO" else points[:, :2]
    if "DISPLAY_DATA_SECTION" in parts.spans:
        points = _coordinates(parts, "DISPLAY_DATA_SECTION", size, "x y")
    elif points is None and "NODE_COORD_SECTION" in parts.spans:
        axes = "x y z" if parts.section("NODE_COORD_SECTION").width(0) == 4 else "x y"
        points = _coordinates(parts, "NODE_COORD_SECTION", size, axes)[:, :2]
    np.fill_diagonal(distances, 0)
    with naming(rows.source.path):
        return Tsp.from_distances(distances, points)


def _coordinates(parts: _Keywords, key: str, size: int, axes: str) -> Floats:
    rows = parts.section(key)
    table = rows.table(f"city {axes}")
    parts.span("DIMENSION").check_count(size, len(rows), f"cities in {key}")
    cities = indices(rows, table[:, :1], size, first=1)[:, 0]
    rows.refuse(repeats(cities), lambda row: f"city {cities[row] + 1} comes twice: renumber it")
    return table[np.argsort(cities), 1:]


def _explicit(parts: _Keywords, size: int) -> Floats:
    layout = parts.choice("EDGE_WEIGHT_FORMAT", _LAYOUTS)
    rows = parts.section("EDGE_WEIGHT_SECTION")
    listed = _LAYOUTS[layout](*np.ogrid[:size, :size])
    values = rows.numbers()
    parts.span("DIMENSION").check_count(int(listed.sum()), len(values), f"weights in {layout}")
    matrix = np.zeros((size, size))
    matrix[listed] = values
    matrix = np.where(listed, matrix, matrix.T)

    def refuse(faulty: Bools, remedy: str) -> None:
        if faulty.any():
            i, j = np.unravel_index(faulty.argmax(), faulty.shape)
            other_i, other_j = (j, i) if i != j else (0, 0)
            ends = np.cumsum([rows.width(row) for row in range(len(rows))])
            raise rows.error(
                int(ends.searchsorted(faulty[listed].argmax(), side="right")),
                f"weight {i + 1} {j + 1} is {matrix[i, j]:.15g} but weight {other_i + 1} "
                f"{other_j + 1} is {matrix[other_i, other_j]:.15g}: {remedy}",
            )

    refuse(matrix != matrix.T, "make them equal, since only the symmetric TSP is solved")
    # A diagonal of zeros or of one large number is usual. An uneven one betrays the wrong triangle.
    diagonal = matrix.diagonal()
    refuse(np.diag(diagonal != diagonal[:1]), f"zero the diagonal, or check that it is {layout}")
    return matrix
