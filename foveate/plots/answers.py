"""The picture of a tour or of a segmented image."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foveate.runs.results import AnswerResult
from foveate_model.problems.instance import Answer, Instance
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.problems.tsp import Tsp
from foveate_model.support.types import Floats, Ints

_MOST_NUMBERED_CITIES = 60


def draw_answer(
    path: Path | BinaryIO, instance: Instance | None, result: AnswerResult | Answer
) -> None:
    """Write nothing if there is no answer, or if its kind has no picture."""
    if not result.feasible:
        return
    figure, solution = Figure(layout="constrained"), result.solution
    match instance:
        case Tsp() if instance.size:
            figure.set_size_inches(5.5, 5.5)
            _draw_tour(figure.subplots(), instance, solution)
        case TwoLabel():
            _draw_images(figure, image=instance.image, labels=solution)
        case Membrane():
            unbroken = 1 - _line_map(solution["lines_x"], solution["lines_y"])
            _draw_images(figure, image=instance.image, surface=solution["surface"], lines=unbroken)
        case _:
            return
    figure.suptitle(f"{'length' if isinstance(instance, Tsp) else 'energy'} {result.value:.10g}")
    figure.savefig(path, dpi=120)


def _draw_tour(axes: Axes, instance: Tsp, tour: Ints) -> None:
    points = _laid_out(instance.distances) if instance.points is None else instance.points
    axes.plot(*points[np.append(tour, tour[0]) - 1].T, marker="o", markersize=4)
    if instance.size <= _MOST_NUMBERED_CITIES:
        stops = points[tour - 1]
        for city, at, offset in zip(tour, stops, _clear_sides(stops), strict=True):
            style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8}
            axes.annotate(str(city), at, 9 * offset, textcoords="offset points", **style)
    axes.margins(0.08)
    axes.set_aspect("equal", adjustable="datalim")
    if instance.points is None:
        axes.set(xticks=[], yticks=[], xlabel="places estimated from the distances")


def _clear_sides(stops: Floats) -> Floats:
    """At each stop of a tour, the direction that is farthest from both of its legs."""
    here = stops @ [1, 1j]
    back, ahead = (np.angle(np.roll(here, step) - here) for step in (1, -1))
    angles = (back + ahead) / 2 + np.pi * (np.abs(back - ahead) < np.pi)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _laid_out(distances: Any) -> Floats:
    """Points in the plane with about these distances, by classical multidimensional scaling."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ np.square(distances, dtype=float) @ centring / 2)
    points: Floats = (vectors * np.sqrt(np.maximum(values, 0))).take([-1, -2], axis=1, mode="wrap")
    return points


def _draw_images(figure: Figure, **images: Any) -> None:
    height, width = images["image"].shape
    figure.set_size_inches(4.5 * len(images), 0.7 + 4.4 * min(max(height / width, 0.2), 1.5))
    for axes, (title, image) in zip(figure.subplots(1, len(images)), images.items(), strict=True):
        axes.imshow(image, cmap="gray", vmin=0, vmax=1)
        axes.set(title=title, xticks=[], yticks=[])


def _line_map(between_columns: Ints, between_rows: Ints) -> Ints:
    """1 at each pixel with a line to its right or below it."""
    return np.pad(between_columns, ((0, 0), (0, 1))) | np.pad(between_rows, ((0, 1), (0, 0)))
