"""A table of cities, one a row."""

import re

import numpy as np

from foveate_model.formats import columns
from foveate_model.formats.source import naming
from foveate_model.formats.table import Table
from foveate_model.problems.limits import MAX_PERMUTATION
from foveate_model.problems.tsp import Tsp

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)
_MEAN_EARTH_RADIUS = 6371.0088  # km


def read_points(table: Table) -> Tsp:
    rows, named = table.rows, columns.axes(table.names)
    rows.count(None, f"{len(rows)}", "cities", MAX_PERMUTATION)
    found = [column for each in named.values() for column in each]
    if len(found) > len(named) or len(found) > 3:
        names = ", ".join(repr(table.names[column]) for column in found)
        raise rows.error(None, f"any of {names:.200} could be coordinates: choose with --columns")
    found = found or _unnamed_axes(table)
    table.use(dict(zip(named or "xyz", found, strict=False)))
    if rows and _SUMMARY.fullmatch(next(filter(None, table.cells[-1]), "")):
        raise rows.error(-1, f"{rows.shown(-1)} is a summary and not a city: remove the line")
    points = table.numbers(found)
    if "lat" not in named:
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
    found = found[1:] if len(found) == 3 and table.counts_rows(found[0]) else found
    names = [table.names[column] for column in found]
    if len(found) != 2 or any(
        columns.has(columns.AXES[x], y) for x in ("lat", "lon") for y in names
    ):
        remedy = "name them x,y or lat,lon in the file or as --columns"
        raise table.rows.error(0, f"cannot tell the coordinates: {remedy}")
    if not all(map(str.isdigit, names)):
        table.rows.warn(f"{' and '.join(map(repr, names))} are taken as x and y in a plane")
    return found
