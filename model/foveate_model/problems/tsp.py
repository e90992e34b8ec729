"""The symmetric travelling salesman problem: the shortest closed tour through every city."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foveate_model.language.expr import Expr
from foveate_model.problems.limits import MAX_PERMUTATION, check_size
from foveate_model.problems.permutations import PermutationInstance
from foveate_model.problems.pictures import TourPicture
from foveate_model.problems.scoring import exact_sum
from foveate_model.problems.validation import Numbers, dense_square, numbers, undirected
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints

# The mean distance between random points of the unit square, for which the weights were chosen.
_MEAN_DISTANCE = 0.52


@dataclass(frozen=True, eq=False)
class Tsp(PermutationInstance):
    """`distances` is symmetric with a zero diagonal; `points`, n×2, is only for drawing.

    The variable "V" is 1 at [city, day]. A solution lists the cities by day, from 1.
    """

    title = "Travelling salesman"
    solution_caption = "The cities in order, counted from 1:"
    value_name = "length"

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
    def size(self) -> int:
        return len(self.distances)

    def counts(self) -> dict[str, int]:
        return {"cities": self.size}

    def cost(self, v: Expr) -> Expr:
        distances = self.distances.astype(np.float64)
        mean = np.abs(distances).sum() / max(self.size * (self.size - 1), 1)
        if self.size <= 3:
            # All tours are equal, and their length would only hold the neurons back from a corner.
            distances[:] = 0
        return tour_length(v, distances * _MEAN_DISTANCE / (mean or 1))

    def decode(self, outputs: Mapping[str, Floats]) -> Ints | None:
        return super().decode({name: v.T for name, v in outputs.items()})

    def score(self, solution: Any) -> float:
        tour = self.indices(solution)
        return exact_sum(self.distances[tour, np.roll(tour, -1)])

    def picture(self, solution: Any) -> TourPicture | None:
        return TourPicture(solution, self.points, self.distances) if self.size else None


def tour_length(v: Expr, distances: Floats) -> Expr:
    """Σ D[a,c]·V[a,b]·V[c,b+1], as one map across cities and one across days."""
    return (v * (distances @ v.roll(1, axis=1))).sum()
