"""The estimate of a run's energy, from its design's parts and its events."""

from dataclasses import dataclass, fields

from foveate.explore.chip_models import RunRecord
from foveate.explore.sweeps.resources import ResourceCount
from foveate_model.support.quantities import require_between


@dataclass(frozen=True, kw_only=True)
class EnergyModel:
    """The power of each part and the energy of each event. The defaults are round guesses."""

    opamp_watts: float = 1e-3
    multiplier_watts: float = 1e-4
    shaper_watts: float = 1e-4
    clock_joules: float = 1e-10
    word_joules: float = 1e-10
    update_joules: float = 1e-10
    cpu_watts: float = 10.0

    def __post_init__(self) -> None:
        for field in fields(self):
            require_between(f"energy.{field.name}", getattr(self, field.name), 0, 1e6)

    def joules(self, count: ResourceCount, run: RunRecord) -> float:
        watts = (
            self.opamp_watts * count.parts["opamps"]
            + self.multiplier_watts * count.parts["multipliers"]
            + self.shaper_watts * count.parts["shapers"]
            + (count.macro.watts if count.macro else 0.0)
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
            "digital neuron's step. A macro draws its measured power throughout, and a CPU core "
            f"{self.cpu_watts:g} W. It leaves out the resistors, leakage and the host."
        )
