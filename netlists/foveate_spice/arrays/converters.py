"""The models between the fabric's pins and the netlist's ports: logic levels, DACs and ADCs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from foveate_model.array_port import bias_slot, clear_slot
from foveate_model.chips import converted
from foveate_model.types import Floats
from foveate_model.words import Grid
from foveate_spice.arrays import wiring
from foveate_spice.arrays.design import ArrayDesign
from foveate_spice.arrays.wiring import port

Change = tuple[int, Mapping[str, int]]
"""A clock, and the pins' values from then on. A pin goes by its name without `array_`."""


class Pulse(NamedTuple):
    """The clocks at which a switch closes and opens."""

    rise: float
    fall: float


@dataclass
class Stimulus:
    """From the clock `start`: each port's first volts, and the clock and volts of each step."""

    start: int
    first: dict[str, float]
    steps: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    def step(self, name: str, clock: float, volts: float) -> None:
        if clock < self.start:
            self.first[name] = volts
        elif volts != self.at(name, np.inf):
            earlier = [step for step in self.steps.get(name, []) if step[0] < clock]
            self.steps[name] = [*earlier, (clock, volts)]

    def at(self, name: str, clock: float) -> float:
        steps = reversed(self.steps.get(name, []))
        return next((volts for when, volts in steps if when <= clock), self.first[name])

    def levels(self, clock: float) -> dict[str, float]:
        return self.first | {name: self.at(name, clock) for name in self.steps}

    def pulses(self, name: str) -> list[Pulse]:
        """Those of a logic port that lie wholly within this stimulus."""
        edges = [clock for clock, _ in self.steps.get(name, [])][bool(self.first[name]) :]
        return list(map(Pulse, edges[::2], edges[1::2]))


class Converters:
    """A DAC that loads states steps at the clock after it takes a code.

    A cell's own DACs reach only its junction, which is grounded between runs. So a stimulus gives
    them their last voltages from its start, which spares ngspice hundreds of moving sources.
    """

    def __init__(self, design: ArrayDesign) -> None:
        self._design, self._buses = design, wiring.wire_buses(design.build)
        groups = dict(design.ports)
        del groups[wiring.ADC_U], groups[wiring.ADC_V]
        self._volts = {name: 0.0 for group in groups.values() for name in group}
        self._pins: Mapping[str, int] = {}

    def drive(self, changes: Iterable[Change], start: int) -> Stimulus:
        """Follow the pins on from where they were left."""
        stimulus = Stimulus(start, dict(self._volts))
        for clock, pins in changes:
            self._follow_levels(stimulus, clock, pins)
            self._follow_codes(stimulus, clock + 1, pins)
            self._pins = pins
        self._volts = stimulus.levels(np.inf)
        return stimulus

    def weights(self, values: Floats) -> Floats:
        """The nearest that the links' DACs come to these."""
        design = self._design
        return converted(values, design.devices.weight_bits, design.numbers.weight.limit)

    def states(self, values: Floats) -> Floats:
        """Likewise for the DACs of the biases, and those that load states."""
        design = self._design
        return converted(values, design.devices.dac_bits, design.numbers.state.limit)

    def noise(self, deviation: float) -> float:
        """The schedule's, with the circuit's own."""
        return float(np.hypot(deviation, self._design.devices.noise))

    def noise_volts(self, xi: Floats) -> Floats:
        """At the deviation that is now on the pins. The integrators invert."""
        design = self._design
        return (
            -self.noise(self._pins["noise"] / design.numbers.noise.scale) * xi / design.state_scale
        )

    def readings(self, volts: Floats) -> Floats:
        """What the ADCs make of rows of u's volts and v's, before the fabric's words round it."""
        design = self._design
        found = converted(volts, design.devices.adc_bits, design.devices.rail)
        return found * [design.state_scale, design.output_scale]

    def _follow_levels(self, stimulus: Stimulus, clock: int, pins: Mapping[str, int]) -> None:
        design, numbers = self._design, self._design.numbers
        stimulus.step(wiring.RUN, clock, pins["run"])
        stimulus.step(wiring.GAIN, clock, pins["gain"] / numbers.level.scale / design.gain_scale)
        for bus in self._buses:
            name = bus.removeprefix("array_")
            flipped = pins[name] ^ self._pins.get(name, 0)
            for bit in range(flipped.bit_length()):
                if flipped >> bit & 1:
                    stimulus.step(port(bus, bit), clock, pins[name] >> bit & 1)

    def _follow_codes(self, stimulus: Stimulus, clock: int, pins: Mapping[str, int]) -> None:
        design, build, numbers = self._design, self._design.build, self._design.numbers
        for lane in range(build.machine.timing.converters):
            if (pins["dac_valid"] & pins["dac_ready"]) >> lane & 1:
                u = self.states(
                    _value(pins["dac_code"] >> lane * numbers.state.bits, numbers.state)
                )
                stimulus.step(port(wiring.DAC, lane), clock, -u.item() / design.state_scale)
        if not (pins["set_valid"] and pins["set_ready"]):
            return
        cell, slot, code = pins["set_cell"], pins["set_slot"], pins["set_code"]
        if slot == clear_slot(build):
            for link in design.links:
                if cell in (link.cell, link.source):
                    stimulus.first[link.weight] = 0.0
        elif slot == bias_slot(build):
            bias = self.states(_value(code, numbers.state)).item()
            stimulus.first[wiring.bias_port(build, cell)] = bias / design.state_scale
        elif (name := port(wiring.SETTING, cell, slot)) in self._volts:
            stimulus.first[name] = self.weights(_value(code, numbers.weight)).item()


def _value(code: int, grid: Grid) -> Floats:
    """Of the word in the lowest bits, in two's complement."""
    half = 1 << grid.bits - 1
    return np.array([((code + half) % (2 * half) - half) / grid.scale])
