"""TSPLIB's distance functions. Each takes coordinates, one row a city, and gives all distances."""

from collections.abc import Callable

import numpy as np

from foveate_model.support.types import Floats

# The published optima depend on exactly these values.
_PI = 3.141592
_EARTH_RADIUS = 6378.388


def _nearest(values: Floats) -> Floats:
    return np.floor(values + 0.5)


def _gaps(points: Floats) -> Floats:
    """Along each axis in turn, between every two cities."""
    return np.abs(points.T[:, :, None] - points.T[:, None, :])


def _norm(order: float) -> Callable[[Floats], Floats]:
    return lambda points: _nearest(np.linalg.norm(_gaps(points), order, axis=0))


def _squared(points: Floats) -> Floats:
    return np.asarray(np.sum(_gaps(points) ** 2, axis=0))


def _geographical(points: Floats) -> Floats:
    # Coordinates are DDD.MM. The manual rounds to get degrees, but its optima come from truncating.
    degrees = np.trunc(points)
    latitude, longitude = (_PI * (degrees + 5 * (points - degrees) / 3) / 180).T
    q1, q2 = np.cos(_gaps(np.column_stack([longitude, latitude])))
    q3 = np.cos(np.add.outer(latitude, latitude))
    cosine = np.clip(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), -1, 1)
    return np.asarray(np.floor(_EARTH_RADIUS * np.arccos(cosine) + 1))


def _diffractometer(points: Floats, speeds: tuple[float, float, float]) -> Floats:
    """The time that the slowest of three motors takes. The first can turn either way."""
    phi, chi, two_theta = _gaps(points)
    turns = (np.minimum(phi, np.abs(phi - 360)), chi, two_theta)
    times = [turn / speed for turn, speed in zip(turns, speeds, strict=True)]
    return _nearest(100 * np.max(times, axis=0))


METRICS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "EUC_2D": ("x y", _norm(2)),
    "EUC_3D": ("x y z", _norm(2)),
    "CEIL_2D": ("x y", lambda points: np.ceil(np.sqrt(_squared(points)))),
    "MAN_2D": ("x y", _norm(1)),
    "MAN_3D": ("x y z", _norm(1)),
    "MAX_2D": ("x y", _norm(np.inf)),
    "MAX_3D": ("x y z", _norm(np.inf)),
    "ATT": ("x y", lambda points: np.ceil(np.sqrt(_squared(points) / 10))),
    "GEO": ("latitude longitude", _geographical),
    "XRAY1": ("phi chi twotheta", lambda points: _diffractometer(points, (1, 1, 1))),
    "XRAY2": ("phi chi twotheta", lambda points: _diffractometer(points, (1.25, 1.5, 1.15))),
}
"""For each EDGE_WEIGHT_TYPE, a city's coordinates and the function of them."""
