"""A table of cities, one a row, such as a spreadsheet saves."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import compress, count
from typing import Self

import numpy as np

from foveate_model.formats.cells import delimiter, is_number, split
from foveate_model.formats.columns import LABEL_NAMES
from foveate_model.formats.rows import Rows
from foveate_model.formats.source import naming
from foveate_model.problems.limits import MAX_PERMUTATION, check_size
from foveate_model.problems.tsp import Tsp
from foveate_model.types import Floats

_AXIS_OF = {
    **{axis + ending: axis for axis in "xyz" for ending in ("", "coord", "coordinate", "pos")},
    **dict.fromkeys(("lat", "latitude"), "lat"),
    **dict.fromkeys(("lon", "lng", "long", "longitude"), "lon"),
}
_FRAMES = (("x", "y", "z"), ("x", "y"), ("lon", "lat"))
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)
_VALUE_OR_BLANK = re.compile(r".*\d.*|#.*|[-+]?(n/?a|nan|null|none|inf\w*|\?|)", re.IGNORECASE)
_MEAN_EARTH_RADIUS = 6371.0088  # km
_SAMPLE = 100  # rows that settle the delimiter


@dataclass(frozen=True)
class _Sheet:
    """`names` is the row that may name the columns, and `axes` holds the coordinates it names."""

    body: Rows
    mark: str | None
    names: list[str]
    axes: dict[str, list[int]]

    @classmethod
    def of(cls, rows: Rows) -> Self:
        marks = Counter(map(delimiter, reversed(rows.lines[-_SAMPLE:])))
        mark = marks.most_common(1)[0][0] if marks else None
        holds_numbers = (any(map(is_number, split(line, mark))) for line in rows.titles.lines)
        start = next(compress(count(), holds_numbers), len(rows.titles))
        body = rows[start:]
        # numpy.savetxt writes the column names as a comment.
        above = {
            line: text.lstrip("#%/")
            for line, text in rows.comments.items()
            if body and line < body.line_numbers[0]
        } | dict(zip(rows.line_numbers[:start].tolist(), rows.lines[:start], strict=True))
        for line in sorted(above, reverse=True):
            names = split(above[line], mark)
            is_prose = mark is None and bool(body) and len(names) > body.width(0)
            if not is_prose and (axes := _axes(names)):
                columns = [column for found in axes.values() for column in found]
                under = rows.where(rows.line_numbers > line)
                has_units = len(under) > 1 and _is_units(split(under.lines[0], mark), columns)
                return cls(under[has_units:], mark, names, axes)
        return cls(body, mark, split(rows.lines[start - 1], mark) if start else [], {})


def names_axes(rows: Rows) -> bool:
    """Whether the file has columns named as coordinates."""
    return bool(_Sheet.of(rows).axes)


def read_points(rows: Rows) -> Tsp:
    sheet = _Sheet.of(rows)
    body = sheet.body
    with naming(rows.path):
        check_size(len(body), MAX_PERMUTATION, "cities")
    if not body and (rows.comments or not sheet.axes):
        raise rows.error(
            None, "it has no row 'x,y' outside its comments: add them, or name another --format"
        )
    table = [split(line, sheet.mark) for line in body.lines]
    for axis, columns in sheet.axes.items():
        if len(columns) > 1:
            both = " and ".join(repr(sheet.names[column]) for column in columns)
            raise rows.error(None, f"the columns {both} could each be {axis}: rename one")
    widths = Counter(map(_filled_width, [sheet.names] if sheet.axes else reversed(table)))
    width = widths.most_common(1)[0][0]
    _check_rows(body, table, width)
    columns = [column for (column,) in sheet.axes.values()] or _unnamed_columns(sheet, table, width)
    points = np.array(
        [[body.number(row, cells[column]) for column in columns] for row, cells in enumerate(table)]
    ).reshape(len(body), len(columns))
    if "lat" in sheet.axes:
        return Tsp.from_distances(_great_circles(body, points), points)
    with naming(rows.path):
        return Tsp.from_points(points)


def _is_units(cells: list[str], columns: list[int]) -> bool:
    """Whether a row under the names continues them, and is not a city that lacks its place."""
    return all(
        column < len(cells) and not _VALUE_OR_BLANK.fullmatch(cells[column]) for column in columns
    )


def _axis(name: str) -> str | None:
    axes = {_AXIS_OF[word] for word in re.findall("[a-z]+", name.lower()) if word in _AXIS_OF}
    return axes.pop() if len(axes) == 1 else None


def _axes(names: list[str]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if axis := _axis(name):
            columns.setdefault(axis, []).append(column)
    frame = next((frame for frame in _FRAMES if set(frame) <= set(columns)), ())
    return {axis: columns[axis] for axis in frame}


def _filled_width(cells: list[str]) -> int:
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _check_rows(body: Rows, table: list[list[str]], width: int) -> None:
    for row, cells in enumerate(table):
        if not _filled_width(cells) <= width <= len(cells):
            raise body.error(
                row,
                f"expected {width} columns, not the {_filled_width(cells)} of {body.shown(row)}: "
                "correct the line, or start it with #",
            )
    if table and _SUMMARY.fullmatch(next(filter(None, table[-1]), "")):
        raise body.error(-1, f"{body.shown(-1)} is a summary and not a city: remove the line")


def _unnamed_columns(sheet: _Sheet, table: list[list[str]], width: int) -> list[int]:
    """The columns of x and y: the only two that hold numbers, apart from a count of the rows."""
    body = sheet.body
    columns = [
        column for column in range(width) if any(is_number(cells[column]) for cells in table)
    ]
    if len(columns) == 3 and len(table) > 2:
        labels = [body.number(row, cells[columns[0]]) for row, cells in enumerate(table)]
        if labels[0] in (0, 1) and np.all(np.diff(labels) == 1):
            columns = columns[1:]
    names = [sheet.names[column].lower() for column in columns if len(sheet.names) >= width]
    lacks_an_axis = len(set(map(_axis, names))) > 1 or (sheet.mark and LABEL_NAMES & set(names))
    if len(columns) != 2 or lacks_an_axis:
        raise body.error(
            0,
            f"cannot tell the coordinates in {body.shown(0)}: "
            "name the columns in a first line such as 'x,y', 'id,x,y' or 'x,y,z'",
        )
    return columns


def _great_circles(body: Rows, points: Floats) -> Floats:
    body.refuse(
        np.any(np.abs(points) > (360, 90), axis=1),
        lambda row: f"{body.shown(row)} is not on the globe: give degrees, or name the columns x,y",
    )
    longitude, latitude = np.radians(points).T
    across, along = (
        np.sin(np.abs(np.subtract.outer(angle, angle)) / 2) ** 2 for angle in (longitude, latitude)
    )
    haversine = along + np.outer(np.cos(latitude), np.cos(latitude)) * across
    return np.asarray(2 * _MEAN_EARTH_RADIUS * np.arcsin(np.sqrt(np.minimum(haversine, 1))))
