"""Problems on a grey image, and the statistics from which they take their defaults."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foveate_model.problems.instance import Instance
from foveate_model.problems.limits import MAX_VARIABLES, check_size
from foveate_model.problems.validation import numbers
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats

_MEDIAN_DIFFERENCE = 0.954  # of two independent Gaussian samples, in standard deviations


@dataclass(frozen=True, eq=False)
class ImageInstance(Instance):
    """A problem on the mesh of an image's pixels."""

    value_name = "energy"

    image: Floats

    def counts(self) -> dict[str, int]:
        return {"rows": self.image.shape[0], "columns": self.image.shape[1]}


def grey_levels(image: Any) -> Floats:
    levels = numbers(image, "the image").astype(np.float64)
    if levels.ndim != 2 or not levels.size:
        raise InputError(f"the image must be rows of grey levels, not of shape {levels.shape}")
    check_size(levels.size, MAX_VARIABLES, "pixels")
    if levels.min() < 0 or levels.max() > 1:
        raise InputError(
            f"grey levels must lie in 0…1, not {levels.min():g}…{levels.max():g}: "
            "divide by the level of white"
        )
    return levels


def two_means(image: Floats) -> tuple[float, float]:
    """The dark and light levels that fit the image best in least squares (Otsu's split)."""
    levels, counts = np.unique(image, return_counts=True)
    if len(levels) == 1:
        level = float(levels[0])
        return (level, 1.0) if level < 0.5 else (0.0, level)
    mass = levels * counts
    dark_count, light_count = np.cumsum(counts)[:-1], np.cumsum(counts[::-1])[-2::-1]
    dark = np.cumsum(mass)[:-1] / dark_count
    light = np.cumsum(mass[::-1])[-2::-1] / light_count
    best = np.argmax(dark_count * light_count * (light - dark) ** 2)
    return float(dark[best]), float(light[best])


def noise_level(image: Floats) -> float:
    """The noise's standard deviation, from a median so that edges do not count."""
    steps = np.concatenate([np.diff(image, axis=axis).ravel() for axis in (0, 1)])
    return float(np.median(np.abs(steps))) / _MEDIAN_DIFFERENCE if steps.size else 0.0
