"""The symmetric travelling salesman problem: the shortest closed tour through every city."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foveate_model.problems.checks import Numbers, dense_square, numbers, undirected
from foveate_model.problems.instance import Instance, Sense
from foveate_model.problems.limits import MAX_PERMUTATION, check_size
from foveate_model.problems.scoring import as_indices, column_of_each_row, exact_sum
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tsp(Instance):
    """`distances` is symmetric with a zero diagonal; `points`, n×2, is only for drawing.

    The variable "V" is 1 at [city, day]. A solution lists the cities by day, from 1.
    """

    distances: Numbers
    points: Floats | None = None

    @classmethod
    def from_distances(cls, distances: Any, points: Any = None) -> Self:
        distances = undirected(dense_square(distances, "the distances"), "the distances")
        if points is not None:
            points = numbers(points, "the points").astype(np.float64)
            if points.shape != (len(distances), 2):
                raise InputError(
                    f"the points must have shape ({len(distances)}, 2), not {points.shape}"
                )
        return cls(distances, points)

    @classmethod
    def from_points(cls, points: Any) -> Self:
        """Unrounded Euclidean distances between points in the plane or in space."""
        points = numbers(points, "the points").astype(np.float64)
        if points.shape == (0,):
            points = points.reshape(0, 2)
        if points.ndim != 2 or points.shape[1] not in (2, 3):
            raise InputError(f"the points must have shape (n, 2) or (n, 3), not {points.shape}")
        check_size(len(points), MAX_PERMUTATION, "cities")
        squares = sum(np.subtract.outer(axis, axis) ** 2 for axis in points.T)
        return cls.from_distances(np.sqrt(squares), points[:, :2])

    @property
    def sense(self) -> Sense:
        return "min"

    @property
    def size(self) -> int:
        return len(self.distances)

    @property
    def variables(self) -> int:
        return self.size**2

    def counts(self) -> dict[str, int]:
        return {"cities": self.size}

    def decode(self, outputs: Mapping[str, Floats]) -> Ints | None:
        return column_of_each_row(outputs["V"].T if self.size else np.empty((0, 0)))

    def score(self, solution: Any) -> float:
        tour = as_indices(solution, self.size)
        return exact_sum(self.distances[tour, np.roll(tour, -1)])
