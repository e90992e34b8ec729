"""The DACs and ADCs between the fabric's words and an array's cells."""

import math
from dataclasses import dataclass

from foveate_model.devices.chips import converted
from foveate_model.devices.trimming import Trims
from foveate_model.support.types import Floats, Ints
from foveate_spice.generators.arrays.design import ArrayDesign


@dataclass(frozen=True, eq=False)
class ArrayConverters:
    """The converters' rounding, in the model's units. A weight's DAC is as wide as its word."""

    design: ArrayDesign
    trims: Trims | None = None

    def loads(self, cells: Ints, u: Floats) -> Floats:
        return self.rounded(u if self.trims is None else u + self.trims.loads[cells])

    def biases(self, cells: Ints, biases: Floats) -> Floats:
        return self.rounded(biases if self.trims is None else biases + self.trims.biases[cells])

    def noise(self, deviation: float) -> float:
        """The schedule's, with the circuit's own."""
        return math.hypot(deviation, self.design.devices.noise)

    def readings(self, values: Floats) -> Floats:
        """Of rows of u and v, before the fabric's words round them."""
        design = self.design
        scales = design.state_scale, design.output_scale
        return converted(values / scales, design.devices.adc_bits, design.devices.rail) * scales

    def rounded(self, values: Floats) -> Floats:
        """The nearest that a load's or a bias's DAC comes to these."""
        return converted(values, self.design.devices.dac_bits, self.design.numbers.state.limit)
