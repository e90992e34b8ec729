"""The macro that stands behind a fabric's array port, and how their numbers correspond."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foveate_model.machines.build import Build
from foveate_model.machines.machine import Pin
from foveate_model.machines.macro import (
    CLOCK_SECONDS,
    GREATEST_GAIN,
    GREATEST_NOISE,
    UNITY_GAIN,
    Macro,
    saturating_gain,
)
from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import Grid
from foveate_model.network.schedule import Schedule
from foveate_model.support.errors import InputError

PREFIX = "macro_"
"""Before the name of a macro's pin, where it stands among the fabric's."""
USUAL_TIMING = {"tau_clocks": 2, "dead_clocks": 1, "dac_clocks": 10, "adc_clocks": 1}
"""For a fabric that runs on the macro's fastest clock."""
HALF_RATE_TIMING = USUAL_TIMING | {"tau_clocks": 1}
USUAL_DWELL = 4.0

_TAU_SECONDS = 2 * CLOCK_SECONDS

# In units of a neuron's typical field. They were chosen on the fitted model, with random graphs.
_GAIN, _FIRST_NOISE, _LAST_NOISE, _TICKS = 1.7, 1.0, 0.5, 8
_QUIET_TICKS = 2


@dataclass(frozen=True)
class MacroPort:
    """Each grid gives the macro's code for one of the fabric's numbers.

    A bias, a state and the dither all count in the steps of a weight.
    """

    build: Build

    def __post_init__(self) -> None:
        timing, least = self.build.machine.timing, USUAL_TIMING["dac_clocks"]
        if timing.converters != 1 or timing.dac_clocks < least:
            raise InputError(
                f"a macro has one DAC for states, which takes {least} clocks; "
                f"give it 1 converter, and {least} DAC clocks or more"
            )

    @cached_property
    def macro(self) -> Macro:
        return Macro(self.build.machine, self.build.machine.words.weight_bits)

    @property
    def clock_seconds(self) -> float:
        """A τ is taken as 10 ns, unless that would make the clock too fast for the macro."""
        return max(_TAU_SECONDS / self.build.machine.timing.tau_clocks, CLOCK_SECONDS)

    @property
    def generators(self) -> int:
        """The adapter's, each of which gives 32 cells their dither."""
        return -(-self.build.cells // 32)

    @property
    def pins(self) -> list[Pin]:
        """The macro's own, each with the `PREFIX`."""
        return [replace(pin, name=PREFIX + pin.name) for pin in self.macro.pins]

    @property
    def word(self) -> Grid:
        return _grid(self.build.numbers.weight.scale, self.macro.greatest_bias)

    @property
    def noise(self) -> Grid:
        return _grid(self.word.scale, GREATEST_NOISE)

    @property
    def gain(self) -> Grid:
        return _grid(UNITY_GAIN / self.word.scale, GREATEST_GAIN)

    @property
    def latched(self) -> tuple[float, float]:
        """The u and the v that stand for a positive spin. A macro reads out nothing but signs."""
        return min(self.build.machine.words.weight_range, self.build.numbers.state.limit), 1.0

    def schedule(self, mapping: MachineMapping, is_frustrated: bool) -> Schedule:
        """A steady gain, and a dither that falls. Without frustration it would only harm."""
        field = np.sqrt(mapping.couplings.power(2).sum() / max(mapping.size, 1)) or 1.0
        noises = np.linspace(_FIRST_NOISE, _LAST_NOISE, _TICKS - _QUIET_TICKS) * field
        noises = np.minimum(noises, min(self.noise.limit, self.build.numbers.noise.limit))
        noises, steps = noises * is_frustrated, self.word.scale
        weights = np.minimum(
            abs(mapping.couplings).sum(axis=1) * steps,
            self.macro.greatest_bias + self.build.slots * self.macro.greatest_weight,
        )
        biases = np.minimum(np.abs(mapping.biases) * steps, self.macro.greatest_bias)
        most = saturating_gain(weights + noises.max() * steps, biases)
        code = min(_GAIN / field * self.gain.scale, most, GREATEST_GAIN)
        gain = min(max(code, 1) / self.gain.scale, self.build.numbers.level.limit)
        return Schedule(_TICKS, gain, (*noises, *[0] * _QUIET_TICKS) if is_frustrated else 0)


def _grid(scale: float, greatest_code: int) -> Grid:
    return Grid(scale, greatest_code / scale)
