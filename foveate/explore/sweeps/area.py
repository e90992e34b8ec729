"""The estimate of a design's area, from its parts."""

from dataclasses import dataclass, fields

from foveate.explore.sweeps.resources import ResourceCount
from foveate_model.support.quantities import require_between


@dataclass(frozen=True, kw_only=True)
class AreaModel:
    """The area of each part. The defaults are round guesses, for SKY130 but for the processor."""

    lut_mm2: float = 6e-5
    memory_bit_mm2: float = 2e-5
    opamp_mm2: float = 1e-2
    multiplier_mm2: float = 5e-3
    shaper_mm2: float = 2e-3
    converter_mm2: float = 2e-2
    cpu_mm2: float = 5.0

    def __post_init__(self) -> None:
        for field in fields(self):
            require_between(f"area.{field.name}", getattr(self, field.name), 0, 1e6)

    def mm2(self, count: ResourceCount) -> float:
        """A macro's own area includes its converters."""
        digital = self.lut_mm2 * count.luts + self.memory_bit_mm2 * count.memory_bits
        if count.macro:
            return digital + count.macro.area_mm2
        return (
            digital
            + self.opamp_mm2 * count.parts["opamps"]
            + self.multiplier_mm2 * count.parts["multipliers"]
            + self.shaper_mm2 * count.parts["shapers"]
            + self.converter_mm2 * (count.converters or 0)
        )

    def __str__(self) -> str:
        return (
            f"Area is an estimate, but for a macro's. In mm², it takes {self.lut_mm2:g} for each "
            f"LUT of the fabric with its flip-flop, {self.memory_bit_mm2:g} for each bit of "
            f"memory, {self.opamp_mm2:g} for each op-amp, {self.multiplier_mm2:g} for each "
            f"multiplier, {self.shaper_mm2:g} for each shaper, {self.converter_mm2:g} for each "
            f"pair of converters and {self.cpu_mm2:g} for a CPU core. The LUTs are scaled from "
            "routed designs."
        )
