"""A table of cities, one a row."""

import re

import numpy as np

from foveate_model.formats import columns
from foveate_model.formats.cells import is_summary
from foveate_model.formats.source import naming
from foveate_model.formats.table import Table
from foveate_model.problems.limits import MAX_PERMUTATION
from foveate_model.problems.tsp import Tsp

_REMEDY = "name them x,y or lat,lon in the file or as --columns"
_LIKE_A_SUMMARY = re.compile(r"\b((sub)?totals?|sum|mean|average|min|max)\b", re.IGNORECASE)
_MEAN_EARTH_RADIUS = 6371.0088  # km


def read_points(table: Table) -> Tsp:
    rows, named = table.rows, columns.axes(table.names)
    rows.require_at_most(MAX_PERMUTATION, len(rows), "cities")
    found = [column for each in named.values() for column in each]
    if len(found) > len(named) or len(found) > 3:
        names = ", ".join(repr(table.names[column]) for column in found)
        raise rows.error(None, f"any of {names:.200} could be coordinates: choose with --columns")
    found = found or _unnamed_axes(table)
    table.use(dict(zip(named or "xyz", found, strict=False)))
    table.check_titles()
    for row, cells in enumerate(table.cells):
        if is_summary(next(filter(None, cells), "")):
            raise rows.error(row, f"{rows.shown(row)} is a summary and not a city: remove the line")
        is_only_blank = row == len(rows) - 1 and not cells[0] and all(table.cells[:-1, 0])
        if is_only_blank or _LIKE_A_SUMMARY.search(rows.lines[row]):
            rows.warn(f"{rows.shown(row)} could be a summary; it is read as a city")
    points = table.numbers(found)
    if "lat" not in named:
        _check_plane(table, found)
        with naming(rows.source.path):
            return Tsp.from_points(points)
    rows.refuse(
        np.any(np.abs(points) > (360, 90), axis=1),
        lambda row: f"{rows.shown(row)} is not on the globe: give degrees, or name the columns x,y",
    )
    longitude, latitude = np.radians(points).T
    across, along = (
        np.sin(np.abs(np.subtract.outer(angle, angle)) / 2) ** 2 for angle in (longitude, latitude)
    )
    haversine = np.minimum(along + np.outer(np.cos(latitude), np.cos(latitude)) * across, 1)
    return Tsp.from_distances(2 * _MEAN_EARTH_RADIUS * np.arcsin(np.sqrt(haversine)), points)


def _unnamed_axes(table: Table) -> list[int]:
    """The chosen columns in order, or else the only two of numbers, apart from a count of rows."""
    if table.chosen and len(table.names) in (2, 3):
        return list(table.names)
    found = table.quantities(table.names)
    found = found[1:] if len(found) == 3 and table.is_row_index(found[0]) else found
    if len(found) != 2:
        raise table.rows.error(0, f"cannot tell the coordinates: {_REMEDY}")
    names = [table.names[column] for column in found]
    if not all(map(str.isdigit, names)):
        table.rows.warn(f"{' and '.join(map(repr, names))} are taken as x and y in a plane")
    return found


def _check_plane(table: Table, found: list[int]) -> None:
    """Look for signs that the coordinates are degrees, or that one has been left out."""
    rows, skipped = table.rows, table.rows.unused()
    for column, name in table.names.items():
        if column in found and columns.mentions_degrees(name):
            raise rows.error(0, f"cannot tell the coordinates, with {name!r} in degrees: {_REMEDY}")
        if len(found) == 2 and columns.has(columns.AXES["z"], name):
            rows.warn(f"{name!r} is not taken as a third coordinate; --columns can choose it")
    for row, line in enumerate(skipped.lines):
        if columns.mentions_degrees(line[:999]):
            rows.warn(f"the points are taken to lie in a plane, despite {skipped.shown(row)}")
