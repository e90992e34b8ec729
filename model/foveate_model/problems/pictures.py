"""The picture of a solution, as data. `foveate.plots.answers` draws it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from foveate_model.problems.validation import Numbers
from foveate_model.support.types import Floats, Ints


class TourPicture(NamedTuple):
    """A closed path through cities counted from 1. Without `points`, the `distances` place them."""

    cities: Ints
    points: Floats | None
    distances: Numbers


class ImagePanels(NamedTuple):
    """Images or matrices of grey levels in 0…1, side by side under their titles."""

    images: dict[str, Numbers]


class GraphPicture(NamedTuple):
    """Vertices coloured by their `groups`, but for group 0, with the pairs that are `faults`."""

    edges: Ints
    groups: Ints
    faults: Ints
    names: Sequence[Hashable]


AnswerPicture = TourPicture | ImagePanels | GraphPicture
