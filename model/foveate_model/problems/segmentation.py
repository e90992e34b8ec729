"""Two-label segmentation: minimise Σᵢ (Iᵢ − μ[xᵢ])² + L·#{4-neighbour pairs that differ}."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foveate_model.problems.checks import MAX_MAGNITUDE, numbers
from foveate_model.problems.grey import grey_levels, two_means
from foveate_model.problems.instance import Instance, Sense
from foveate_model.problems.scoring import above, as_bits, exact_sum
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_between
from foveate_model.support.types import Floats, Ints

# In units of the squared contrast. Above ¼ a lone pixel gives way to its four neighbours;
# below ½ a line one pixel wide survives.
_DEFAULT_SMOOTHNESS = 0.3


@dataclass(frozen=True, eq=False)
class TwoLabel(Instance):
    """`image` is I, `means` is μ and `smoothness` is L. Label 1 is where the variable "s" > 0."""

    image: Floats
    means: tuple[float, float]
    smoothness: float

    @classmethod
    def from_image(cls, image: Any, means: Any = None, smoothness: float | None = None) -> Self:
        """From rows of grey levels in 0…1, which also give the defaults."""
        image = grey_levels(image)
        levels = numbers(two_means(image) if means is None else means, "the means")
        if levels.shape != (2,) or levels.min() < 0 or levels.max() > 1:
            raise InputError(f"the means must be two grey levels in 0…1, not {means}")
        first, second = map(float, levels)
        if smoothness is None:
            smoothness = _DEFAULT_SMOOTHNESS * (second - first) ** 2
        return cls(
            image, (first, second), require_between("the smoothness", smoothness, 0, MAX_MAGNITUDE)
        )

    @property
    def sense(self) -> Sense:
        return "min"

    @property
    def variables(self) -> int:
        return self.image.size

    def counts(self) -> dict[str, int]:
        return {"rows": self.image.shape[0], "columns": self.image.shape[1]}

    def decode(self, outputs: Mapping[str, Floats]) -> Ints:
        return above(outputs["s"], 0.0)

    def score(self, solution: Any) -> float:
        labels = as_bits(solution, self.image.shape)
        misfit = self.image - np.where(labels, self.means[1], self.means[0])
        boundary = sum(np.count_nonzero(np.diff(labels, axis=axis)) for axis in (0, 1))
        return exact_sum(misfit**2, np.array(self.smoothness * boundary))
