"""What a design is made of, what one run on it takes, and the energy that follows from the two."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from foveate.explore.chip_models import RunRecord as RunRecord
from foveate_model.support.quantities import require_between


@dataclass(frozen=True, kw_only=True)
class ResourceCount:
    """`couplers` are the physical links between `cells`, and `parts` those of an analog array.

    Only a paged machine with an analog array has `converters`.
    """

    cells: int
    couplers: int
    memory_bits: int
    converters: int | None
    parts: Mapping[str, int]

    def columns(self) -> dict[str, int | None]:
        return {name: x for name, x in vars(self).items() if name != "parts"} | dict(self.parts)


@dataclass(frozen=True, kw_only=True)
class EnergyModel:
    """The defaults are round guesses, to be replaced by figures from the user's own process."""

    opamp_watts: float = 1e-3
    multiplier_watts: float = 1e-4
    shaper_watts: float = 1e-4
    clock_joules: float = 1e-10
    word_joules: float = 1e-10
    update_joules: float = 1e-10

    def __post_init__(self) -> None:
        for field in fields(self):
            require_between(f"energy.{field.name}", getattr(self, field.name), 0, 1e6)

    def joules(self, bill: ResourceCount, run: RunRecord) -> float:
        watts = (
            self.opamp_watts * bill.parts["opamps"]
            + self.multiplier_watts * bill.parts["multipliers"]
            + self.shaper_watts * bill.parts["shapers"]
        )
        events = (
            self.clock_joules * run.clocks
            + self.word_joules * run.words
            + self.update_joules * run.updates
        )
        return watts * run.seconds + events

    def __str__(self) -> str:
        return (
            f"Energy is an estimate. It takes {self.opamp_watts:g} W for each op-amp, "
            f"{self.multiplier_watts:g} W for each multiplier and {self.shaper_watts:g} W for each "
            f"gain stage or shaper, throughout a run; and {self.clock_joules:g} J for each clock, "
            f"{self.word_joules:g} J for each word moved and {self.update_joules:g} J for each "
            "digital neuron's step. It leaves out the resistors, leakage and the host."
        )
