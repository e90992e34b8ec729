"""The voltages that the fabric's pins put on the netlist's ports, clock by clock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from foveate_model.machines.array_port import bias_slot, clear_slot, converter_of
from foveate_model.machines.words import Grid
from foveate_model.support.types import Floats
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.ir.names import indexed
from foveate_spice.ir.waveforms import Change


class Pulse(NamedTuple):
    """The clocks at which a switch closes and opens."""

    rise: float
    fall: float


@dataclass
class PortStimulus:
    """The ports' voltages from the clock `start`: the first, and each step's clock and volts."""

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


class PinFollower:
    """A model of the DACs and wires that turn pins, named without `array_`, into port voltages.

    A DAC that loads states steps at the clock after it takes a code, and by a cell's trim as
    that cell's load switch closes.

    A cell's own DACs reach only its junction, which is grounded between runs. So a stimulus gives
    them their last voltages from its start, which spares ngspice hundreds of moving sources.
    """

    def __init__(self, converters: ArrayConverters) -> None:
        self._converters, self._design = converters, (design := converters.design)
        self._buses = wiring.wire_buses(design.build)
        self._states = [np.zeros(1)] * design.build.machine.timing.converters
        groups = dict(design.ports)
        del groups[wiring.ADC_U], groups[wiring.ADC_V]
        self._volts = {name: 0.0 for group in groups.values() for name in group}
        self._pins: Mapping[str, int] = {}

    def drive(self, changes: Iterable[Change], start: int) -> PortStimulus:
        """Follow the pins on from where they were left."""
        stimulus = PortStimulus(start, dict(self._volts))
        for clock, pins in changes:
            self._follow_levels(stimulus, clock, pins)
            self._follow_codes(stimulus, clock + 1, pins)
            self._pins = pins
        self._volts = stimulus.levels(np.inf)
        return stimulus

    def noise_volts(self, xi: Floats) -> Floats:
        """At the deviation that is now on the pins. The integrators invert."""
        design = self._design
        deviation = self._converters.noise(self._pins["noise"] / design.numbers.noise.scale)
        return -deviation * xi / design.state_scale

    def _follow_levels(self, stimulus: PortStimulus, clock: int, pins: Mapping[str, int]) -> None:
        design, numbers = self._design, self._design.numbers
        stimulus.step(wiring.RUN, clock, pins["run"])
        stimulus.step(wiring.GAIN, clock, pins["gain"] / numbers.level.scale / design.gain_scale)
        for bus in self._buses:
            name = bus.removeprefix("array_")
            flipped = pins[name] ^ self._pins.get(name, 0)
            for bit in range(flipped.bit_length()):
                if flipped >> bit & 1:
                    stimulus.step(indexed(bus, bit), clock, pins[name] >> bit & 1)
                    if bus == wiring.LOAD and pins[name] >> bit & 1:
                        lane = converter_of(design.build, bit)
                        trimmed = self._converters.loads(np.array([bit]), self._states[lane])
                        self._step_dac(stimulus, clock, lane, trimmed)

    def _step_dac(self, stimulus: PortStimulus, clock: int, lane: int, u: Floats) -> None:
        stimulus.step(indexed(wiring.DAC, lane), clock, -u.item() / self._design.state_scale)

    def _follow_codes(self, stimulus: PortStimulus, clock: int, pins: Mapping[str, int]) -> None:
        design, build, numbers = self._design, self._design.build, self._design.numbers
        for lane in range(build.machine.timing.converters):
            if (pins["dac_valid"] & pins["dac_ready"]) >> lane & 1:
                code = pins["dac_code"] >> lane * numbers.state.bits
                self._states[lane] = _value(code, numbers.state)
                self._step_dac(stimulus, clock, lane, self._converters.rounded(self._states[lane]))
        if not (pins["set_valid"] and pins["set_ready"]):
            return
        cell, slot, code = pins["set_cell"], pins["set_slot"], pins["set_code"]
        if slot == clear_slot(build):
            for link in design.links:
                if cell in (link.cell, link.source):
                    stimulus.first[link.weight] = 0.0
        elif slot == bias_slot(build):
            bias = self._converters.biases(np.array([cell]), _value(code, numbers.state)).item()
            stimulus.first[wiring.bias_port(build, cell)] = bias / design.state_scale
        elif (name := indexed(wiring.SETTING, cell, slot)) in self._volts:
            stimulus.first[name] = _value(code, numbers.weight).item()


def _value(code: int, grid: Grid) -> Floats:
    """Of the word in the lowest bits, in two's complement."""
    half = 1 << grid.bits - 1
    return np.array([((code + half) % (2 * half) - half) / grid.scale])
