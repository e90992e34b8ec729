"""The models between a sequencer's pins and its circuit's nodes: logic levels, DACs and the ADC."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from foveate_model.devices.chips import converted
from foveate_model.language.variable import Variable
from foveate_model.machines.sequencing.nodes import GAIN_NODE
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.support.types import Floats, Ints
from foveate_spice.generators.fixed.deck import Stimulus
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.generators.fixed.timing import choose_clocking
from foveate_spice.ir.waveforms import Change, steps
from foveate_spice.simulator.raw import Waveforms


def under_sequencer(design: CircuitDesign, timetable: Timetable) -> CircuitDesign:
    """With the timetable's dead time, and with no latch on a gate that the sequencer drives."""
    diagram = design.diagram.without_latches({x.node for x in timetable.restoration.enables})
    run = design.intervals, design.problem.schedule
    clocking = choose_clocking(diagram, *run, design.technology, None, timetable)
    return replace(design, diagram=diagram, clocking=clocking)


class SequencerConverters:
    """A sequencer's converters, at `period` seconds a clock. A DAC steps within one edge."""

    def __init__(self, design: CircuitDesign, timetable: Timetable) -> None:
        self._design, self._timetable = design, timetable
        self.period = design.clocking.tau / timetable.tau_clocks
        self._noisy = [(k, x.noise) for k, x in enumerate(design.diagram.neurons) if x.noise]

    def stimulus(self, changes: Sequence[Change], start: float, end: float) -> Stimulus:
        """From the clock `start` to `end`. The first of the `changes` is in force at `start`."""
        clocking = self._design.clocking
        edges = [clocking.around((clock - start) * self.period) for clock, _ in changes[1:]]
        levels = [self._volts(pins) for _, pins in changes]
        sources = {node: steps([volts[node] for volts in levels], edges) for node in levels[0]}
        note = f"The sequencer's pins, through its DACs. Time 0 is its clock {start:g}."
        return Stimulus(note, sources, (end - start) * self.period)

    def read(
        self, waveforms: Waveforms, variable: Variable, seconds: Floats
    ) -> tuple[Ints, Floats]:
        """Each neuron's code at its own moment, and the output that the code stands for.

        The codes span a sigmoid's two levels, and for any other neuron the rails.
        """
        design, devices = self._design, self._design.devices
        wires = [x.output for x in design.diagram.neurons if x.variable is variable]
        columns = waveforms.volts(wire.name for wire in wires).T
        volts = [np.interp(t, waveforms.times, x) for t, x in zip(seconds, columns, strict=True)]
        values = converted(np.array(volts), devices.adc_bits, devices.rail) * wires[0].scale
        low, high = variable.potential.low, variable.potential.high
        if not variable.is_sigmoid:
            low, high = -devices.rail * wires[0].scale, devices.rail * wires[0].scale
        levels = 2**self._timetable.score_bits
        codes = np.clip(np.floor((values - low) / (high - low) * levels), 0, levels - 1)
        return codes.astype(np.int64), low + (codes + 0.5) / levels * (high - low)

    def _volts(self, pins: Mapping[str, int]) -> dict[str, float]:
        design, timetable = self._design, self._timetable
        low, high = design.technology.clock_levels
        volts = {node: high if pins[node] == 1 else low for node in timetable.switches}
        gain = np.array([timetable.gain.value(pins[GAIN_NODE])])
        volts[GAIN_NODE] = design.technology.gain_line(gain, design.diagram.gain.scale).item()
        for line in design.diagram.parameters.values():
            volts[line.name] = timetable.dacs[line.name].value(pins[line.name]) / line.scale
        if self._noisy:
            noise = timetable.noise
            injected = noise.levels.value(pins["noise"]) if noise else 0.0
            xi = design.noise.sample(len(design.diagram.neurons), max(pins["noise_slot"], 0))
            values = math.hypot(injected, design.devices.noise) * xi
            volts |= {wire.name: values[k] / wire.scale for k, wire in self._noisy}
        return volts
