"""An array in ngspice, visit after visit. Only its capacitors' voltages are carried over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveate_model.machines.array_port import converter_of
from foveate_model.support.types import Floats
from foveate_spice.generators.arrays import netlist, wiring
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.deck import build_deck, probe
from foveate_spice.generators.arrays.stimulus import PinFollower
from foveate_spice.generators.arrays.visit import NoiseSamples, VisitSchedule, schedule_visit
from foveate_spice.ir.names import indexed
from foveate_spice.ir.waveforms import Change
from foveate_spice.simulator.ngspice import run_deck


@dataclass(frozen=True, eq=False)
class VisitWaveforms:
    """One visit's u and v in the model's units: a row for each of the `clocks`, a column a cell.

    u includes the gain stages' offsets.
    `sampled` has u and v at the ADC, for each of the script's readings.
    """

    script: VisitSchedule
    clocks: Floats
    u: Floats
    v: Floats
    sampled: Floats

    def point(self, clock: float) -> int:
        return int(np.abs(self.clocks - clock).argmin())


class ArraySimulation:
    """The run of the netlist in `folder`, which starts with its capacitors empty.

    `deck` is the file of the last visit, and `clock` is when that ended.
    """

    def __init__(self, converters: ArrayConverters, folder: Path, timeout: float) -> None:
        self._design, self._timeout = converters.design, timeout
        self._pins, self.deck = PinFollower(converters), folder / "latest.cir"
        self._capacitors = np.zeros(self._design.build.cells)
        self._nodes: dict[str, float] = {}
        self.clock: int | None = None
        self._visits = 0

    def visit(self, changes: Sequence[Change], noises: NoiseSamples) -> VisitWaveforms:
        """`changes` are those of the pins from the end of the last run to the end of this one."""
        design, cells = self._design, range(self._design.build.cells)
        start = changes[0][0] - 1 if self.clock is None else self.clock
        stimulus = self._pins.drive(changes, start)
        volts = [(taus, self._pins.noise_volts(xi)) for taus, xi in noises]
        script = schedule_visit(design, stimulus, volts)
        self._visits += 1
        title = f"visit {self._visits} of {design.build.machine}"
        deck = build_deck(design, title, script.stimulus, self._capacitors, script.moments)
        # A modelled op-amp's pole starts at its cell's voltage. Real parts have unknown capacitors.
        has_real_parts = design.technology.has_real_opamp or design.technology.has_real_switch
        if has_real_parts:
            deck.resume(self._nodes)
            deck.card(".save", "all")
        waveforms = run_deck(deck, self.deck, self._timeout)
        u, inlets = (
            waveforms.volts(probe(design, netlist.node(cell, name)) for cell in cells)
            for name in ("u", "in")
        )
        v = waveforms.volts(probe(design, netlist.output(design, cell)) for cell in cells)
        self._capacitors, self.clock = u[-1] - inlets[-1], script.end
        self._nodes = waveforms.last_volts() if has_real_parts else {}

        clocks, sampled = start + waveforms.times / design.clock, []
        for reading in script.readings:
            lane = converter_of(design.build, reading.cell)
            point = int(np.abs(clocks - reading.sample).argmin())
            lines = indexed(wiring.ADC_U, lane), indexed(wiring.ADC_V, lane)
            sampled.append(waveforms.volts(lines, slice(point, point + 1))[0])
        states = u * design.state_scale + design.equation.errors.shift
        outputs = v * design.output_scale
        at_adcs = np.reshape(sampled, (-1, 2)) * [design.state_scale, design.output_scale]
        return VisitWaveforms(script, clocks, states, outputs, at_adcs)
