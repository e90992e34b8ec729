"""Two-label segmentation: minimise Σᵢ (Iᵢ − μ[xᵢ])² + L·#{4-neighbour pairs that differ}."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, kronsum

from foveate_model.network.schedule import Schedule
from foveate_model.problems.images import ImageInstance, grey_levels, two_means
from foveate_model.problems.instance import Footprint, Formulation
from foveate_model.problems.pictures import ImagePanels
from foveate_model.problems.scoring import above, as_bits, exact_sum
from foveate_model.problems.spins import two_phases
from foveate_model.problems.validation import MAX_MAGNITUDE, numbers
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_between
from foveate_model.support.types import Floats, Ints

# In units of the squared contrast. Above ¼ a lone pixel gives way to its four neighbours;
# below ½ a line one pixel wide survives.
_DEFAULT_SMOOTHNESS = 0.3


@dataclass(frozen=True, eq=False)
class TwoLabel(ImageInstance):
    """`image` is I, `means` is μ and `smoothness` is L. Label 1 is where the variable "s" > 0."""

    title = "Two-label image"
    is_frustrated = False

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
    def variables(self) -> int:
        return self.image.size

    def footprint(self) -> Footprint:
        return Footprint(pixels=self.image.size)

    def formulation(self) -> Formulation:
        dark, light = self.means
        fields = ((self.image - light) ** 2 - (self.image - dark) ** 2) / 2
        link = self.smoothness / 2
        # Four links weigh 1 together, unless the data outweigh them.
        unit = max(4 * link, np.sqrt(np.mean(fields**2)) if fields.size else 0.0) or 1.0
        couplings = -link / unit * neighbours(*fields.shape)
        return two_phases(couplings, fields / unit, duration=2.0), Schedule(cycles=8, gain=(1, 7))

    def decode(self, outputs: Mapping[str, Floats]) -> Ints:
        return above(outputs["s"], 0.0)

    def encode(self, solution: Any) -> dict[str, Floats]:
        return {"s": 2 * np.asarray(solution, dtype=np.float64) - 1}

    def score(self, solution: Any) -> float:
        labels = as_bits(solution, self.image.shape)
        misfit = self.image - np.where(labels, self.means[1], self.means[0])
        boundary = sum(np.count_nonzero(np.diff(labels, axis=axis)) for axis in (0, 1))
        return exact_sum(misfit**2, np.array(self.smoothness * boundary))

    def picture(self, solution: Any) -> ImagePanels:
        return ImagePanels({"image": self.image, "labels": solution})

    def background(self) -> Floats:
        return self.image.ravel()


def neighbours(height: int, width: int) -> csr_array:
    def path(n: int) -> csr_array:
        return csr_array(diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n)))

    return csr_array(kronsum(path(width), path(height), format="csr"))
