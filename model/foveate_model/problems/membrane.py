"""The weak membrane: minimise Σ(f − d)² + λΣ(fᵢ − fⱼ)²(1 − lᵢⱼ) + μΣlᵢⱼ over 4-neighbour pairs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foveate_model.language.neurons import binary, linear
from foveate_model.network.constructions.descent import blocks
from foveate_model.network.schedule import Schedule
from foveate_model.problems.images import ImageInstance, grey_levels, noise_level, two_means
from foveate_model.problems.instance import Footprint, Formulation
from foveate_model.problems.pictures import ImagePanels
from foveate_model.problems.scoring import above, as_bits, exact_sum
from foveate_model.problems.validation import MAX_MAGNITUDE, Numbers, numbers
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_between
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False)
class Membrane(ImageInstance):
    """`image` is d, `smoothness` is λ and `line_cost` is μ.

    The variables are the surface "f" and the 0/1 lines "lx", between columns, and "ly", between
    rows. A solution holds them as `surface`, `lines_x` and `lines_y`.
    """

    title = "Weak membrane"

    smoothness: float
    line_cost: float

    @classmethod
    def from_image(
        cls, image: Any, smoothness: float | None = None, line_cost: float | None = None
    ) -> Self:
        """From rows of grey levels in 0…1, which also give the defaults."""
        image = grey_levels(image)
        dark, light = two_means(image)
        contrast, noise = light - dark, noise_level(image)
        if smoothness is None:
            # The membrane averages over about √λ pixels: one if the image is clean, four at most.
            smoothness = min(1 + 10 * noise / contrast, 4.0) ** 2
        smoothness = require_between("the smoothness", smoothness, 0, MAX_MAGNITUDE)
        if line_cost is None:
            # Bending over a long step of height h costs λh²/√(1 + 4λ) for each pixel of its length.
            lowest_edge = max(contrast / 2, 3 * noise)
            line_cost = smoothness * lowest_edge**2 / math.sqrt(1 + 4 * smoothness)
        return cls(image, smoothness, require_between("the line cost", line_cost, 0, MAX_MAGNITUDE))

    @property
    def variables(self) -> int:
        return 3 * self.image.size - sum(self.image.shape)

    def footprint(self) -> Footprint:
        return Footprint(pixels_with_lines=self.image.size)

    def formulation(self) -> Formulation:
        """The surface and the lines relax in turn, while a rising gain makes the lines binary."""
        data, stiffness = self.image, self.smoothness
        f = linear("f", data.shape, initial=data, tau=1 + 4 * stiffness)
        energy = ((f - data) ** 2).sum()
        lines = []
        for name, axis in (("lx", 1), ("ly", 0)):
            steps = f.diff(axis)
            if steps.size:
                lines.append(line := binary(name, steps.shape))
                energy += (stiffness * steps**2 * (1 - line) + self.line_cost * line).sum()
        parts = {"surface": [f]} | ({"lines": lines} if lines else {})
        unit = self.line_cost or 1.0
        schedule = Schedule(cycles=12, gain=(0.5 / unit, 10 / unit))
        return blocks(energy, parts, duration=2.0), schedule

    def decode(self, outputs: Mapping[str, Floats]) -> dict[str, Numbers] | None:
        surface = np.array(outputs["f"], dtype=np.float64)
        if not np.isfinite(surface).all():
            return None
        height, width = self.image.shape
        return {
            "surface": surface,
            "lines_x": above(outputs["lx"] if width > 1 else np.empty((height, 0)), 0.5),
            "lines_y": above(outputs["ly"] if height > 1 else np.empty((0, width)), 0.5),
        }

    def encode(self, solution: Any) -> dict[str, Any]:
        return {"f": solution["surface"], "lx": solution["lines_x"], "ly": solution["lines_y"]}

    def score(self, solution: Any) -> float:
        surface = numbers(solution["surface"], "the surface")
        if surface.shape != self.image.shape:
            raise InputError(f"the surface must have shape {self.image.shape}, not {surface.shape}")
        terms = [(surface - self.image) ** 2]
        for name, axis in (("lines_x", 1), ("lines_y", 0)):
            steps = np.diff(surface, axis=axis)
            if steps.size:
                broken = as_bits(solution[name], steps.shape)
                terms.append(np.where(broken, self.line_cost, self.smoothness * steps**2))
        return exact_sum(*terms)

    def picture(self, solution: Any) -> ImagePanels:
        """A pixel is black among the lines if it has one to its right or below it."""
        right = np.pad(solution["lines_x"], ((0, 0), (0, 1)))
        lines = 1 - (right | np.pad(solution["lines_y"], ((0, 1), (0, 0))))
        return ImagePanels({"image": self.image, "surface": solution["surface"], "lines": lines})
