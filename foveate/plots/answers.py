"""Draw the picture that a problem gives of its solution."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from matplotlib.figure import Figure

from foveate.plots.graphs import draw_graph
from foveate.runs.results import AnswerResult
from foveate_model.problems.instance import Answer, Instance
from foveate_model.problems.pictures import GraphPicture, TourPicture
from foveate_model.problems.validation import Numbers
from foveate_model.support.types import Floats, Ints

_MOST_NUMBERED_CITIES = 60


def draw_answer(
    path: Path | BinaryIO, instance: Instance | None, result: AnswerResult | Answer
) -> None:
    """Write nothing if there is no answer, or if its kind has no picture."""
    if instance is None or result.solution is None:
        return
    if (picture := instance.picture(result.solution)) is None:
        return
    figure = Figure(layout="constrained")
    if isinstance(picture, TourPicture):
        _draw_tour(figure, *picture)
    elif isinstance(picture, GraphPicture):
        draw_graph(figure, picture)
    else:
        _draw_images(figure, picture.images)
    figure.suptitle(f"{instance.value_name} {result.value:.10g}")
    figure.savefig(path, dpi=120)


def _draw_tour(figure: Figure, tour: Ints, given: Floats | None, distances: Numbers) -> None:
    figure.set_size_inches(5.5, 5.5)
    axes, points = figure.subplots(), _estimated_points(distances) if given is None else given
    axes.plot(*points[np.append(tour, tour[0]) - 1].T, marker="o", markersize=4)
    if len(tour) <= _MOST_NUMBERED_CITIES:
        stops = points[tour - 1]
        for city, at, offset in zip(tour, stops, _label_directions(stops), strict=True):
            style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8}
            axes.annotate(str(city), at, 9 * offset, textcoords="offset points", **style)
    axes.margins(0.08)
    axes.set_aspect("equal", adjustable="datalim")
    if given is None:
        axes.set(xticks=[], yticks=[], xlabel="places estimated from the distances")


def _label_directions(stops: Floats) -> Floats:
    """At each stop of a tour, the direction that is farthest from both of its legs."""
    here = stops @ [1, 1j]
    back, ahead = (np.angle(np.roll(here, step) - here) for step in (1, -1))
    angles = (back + ahead) / 2 + np.pi * (np.abs(back - ahead) < np.pi)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _estimated_points(distances: Numbers) -> Floats:
    """Points in the plane with about these distances, by classical multidimensional scaling."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ np.square(distances, dtype=float) @ centring / 2)
    points: Floats = (vectors * np.sqrt(np.maximum(values, 0))).take([-1, -2], axis=1, mode="wrap")
    return points


def _draw_images(figure: Figure, images: dict[str, Numbers]) -> None:
    height, width = next(iter(images.values())).shape
    figure.set_size_inches(4.5 * len(images), 0.7 + 4.4 * min(max(height / width, 0.2), 1.5))
    (row,) = figure.subplots(1, len(images), squeeze=False)
    for axes, (title, image) in zip(row, images.items(), strict=True):
        axes.imshow(image, cmap="gray", vmin=0, vmax=1)
        axes.set(title=title, xticks=[], yticks=[])
