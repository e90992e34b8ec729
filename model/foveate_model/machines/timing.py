"""The durations of a machine's analog parts, in clocks of its fabric."""

from dataclasses import dataclass

from foveate_model.support.quantities import require_count

MAX_CLOCKS = 1 << 24


@dataclass(frozen=True, kw_only=True)
class Timing:
    """Durations in fabric clocks: an analog array's τ, the dead time, and the converters'.

    A DAC settles in `dac_clocks`, and an ADC answers in `adc_clocks`. There are so many
    `converters` of each kind.
    """

    tau_clocks: int = 64
    dead_clocks: int = 2
    dac_clocks: int = 4
    adc_clocks: int = 4
    converters: int = 1

    def __post_init__(self) -> None:
        for span in ("tau", "dead", "dac", "adc"):
            clocks = getattr(self, f"{span}_clocks")
            require_count(f"the number of {span} clocks", clocks, most=MAX_CLOCKS)
        require_count("the number of converters", self.converters)
