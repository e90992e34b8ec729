"""TSPLIB's distance functions. Each takes coordinates, one row a city, and gives all distances."""

from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

from foveate_model.support.types import Floats

# The published optima depend on exactly these values.
_PI = 3.141592
_EARTH_RADIUS = 6378.388


def _nearest(values: Floats) -> Floats:
    return np.floor(values + 0.5)


def _gaps(points: Floats) -> Iterator[Floats]:
    return (np.abs(np.subtract.outer(axis, axis)) for axis in points.T)


def _squared(points: Floats) -> Floats:
    return reduce(np.add, (gap**2 for gap in _gaps(points)))


def _euclidean(points: Floats) -> Floats:
    return _nearest(np.sqrt(_squared(points)))


def _manhattan(points: Floats) -> Floats:
    return _nearest(reduce(np.add, _gaps(points)))


def _maximum(points: Floats) -> Floats:
    return _nearest(reduce(np.maximum, _gaps(points)))


def _geographical(points: Floats) -> Floats:
    # Coordinates are DDD.MM. The manual rounds to get degrees, but its optima come from truncating.
    degrees = np.trunc(points)
    latitude, longitude = (_PI * (degrees + 5 * (points - degrees) / 3) / 180).T
    q1, q2 = map(np.cos, _gaps(np.column_stack([longitude, latitude])))
    q3 = np.cos(np.add.outer(latitude, latitude))
    cosine = np.clip(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), -1, 1)
    return np.asarray(np.floor(_EARTH_RADIUS * np.arccos(cosine) + 1))


def _diffractometer(points: Floats, speeds: tuple[float, float, float]) -> Floats:
    """The time that the slowest of three motors takes. The first can turn either way."""
    phi, chi, two_theta = _gaps(points)
    turns = (np.minimum(phi, np.abs(phi - 360)), chi, two_theta)
    times = (turn / speed for turn, speed in zip(turns, speeds, strict=True))
    return _nearest(100 * reduce(np.maximum, times))


METRICS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "EUC_2D": ("x y", _euclidean),
    "EUC_3D": ("x y z", _euclidean),
    "CEIL_2D": ("x y", lambda points: np.ceil(np.sqrt(_squared(points)))),
    "MAN_2D": ("x y", _manhattan),
    "MAN_3D": ("x y z", _manhattan),
    "MAX_2D": ("x y", _maximum),
    "MAX_3D": ("x y z", _maximum),
    "ATT": ("x y", lambda points: np.ceil(np.sqrt(_squared(points) / 10))),
    "GEO": ("latitude longitude", _geographical),
    "XRAY1": ("phi chi twotheta", lambda points: _diffractometer(points, (1, 1, 1))),
    "XRAY2": ("phi chi twotheta", lambda points: _diffractometer(points, (1.25, 1.5, 1.15))),
}
"""For each EDGE_WEIGHT_TYPE, a city's coordinates and the function of them."""
