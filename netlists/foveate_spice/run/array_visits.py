"""An array in ngspice, visit after visit. Only its capacitors' voltages are carried over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveate_model.machines.array_port import converter_of
from foveate_model.support.types import Floats, no_progress
from foveate_spice.generators.arrays import deck, netlist, wiring
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.readout import ReadoutClocks, read_out
from foveate_spice.generators.arrays.stimulus import Change, PinFollower, PortStimulus, Pulse
from foveate_spice.generators.arrays.wiring import port
from foveate_spice.generators.fixed.deck import carried_over
from foveate_spice.run.ngspice import simulate

Noises = Sequence[tuple[float, Floats]]
"""Each sample of the cells' ξ, after the τ into the run at which it begins."""


@dataclass(frozen=True, eq=False)
class Script:
    """What happens at the ports in one visit: loads, one run, and the read-out."""

    stimulus: PortStimulus
    loads: dict[int, Pulse]
    run: Pulse
    readings: list[ReadoutClocks]
    noise_clocks: list[float]

    @property
    def end(self) -> int:
        return max((x.fall for x in self.readings), default=int(self.run.fall)) + 1

    @property
    def moments(self) -> list[float]:
        """Where ngspice must compute a point. The run's own source marks its edges."""
        loads = (clock for pulse in self.loads.values() for clock in pulse)
        samples = (reading.sample for reading in self.readings)
        return [*loads, *self.noise_clocks[1:], *samples, self.end]


@dataclass(frozen=True, eq=False)
class Recording:
    """In the model's units: u and v, with a row for each of the `clocks` and a column a cell.

    `sampled` has u and v at the ADC, for each of the script's readings.
    """

    script: Script
    clocks: Floats
    u: Floats
    v: Floats
    sampled: Floats

    def point(self, clock: float) -> int:
        return int(np.abs(self.clocks - clock).argmin())


def write_script(design: ArrayDesign, stimulus: PortStimulus, noises: Noises) -> Script:
    """Add the noise and the read-out to a `stimulus` that ends with a run.

    These `noises` are in volts.
    """
    build, run = design.build, stimulus.pulses(wiring.RUN)[-1]
    cells, volts = range(build.cells), stimulus.levels(run.rise)
    noise_clocks = [run.rise + taus * build.machine.timing.tau_clocks for taus, _ in noises]
    # The first sample is in place as the run begins.
    noise_clocks[:1] = [clock - 1 for clock in noise_clocks[:1]]
    for clock, (_, sample) in zip(noise_clocks, noises, strict=True):
        for cell in cells:
            stimulus.step(port(wiring.NOISE, cell), clock, sample[cell])
    enabled = [cell for cell in cells if all(volts[x] for x in wiring.enables(build, cell))]
    readings = read_out(build, enabled, int(run.fall))
    for reading in readings:
        stimulus.step(port(wiring.SELECT, reading.cell), reading.rise, 1)
        stimulus.step(port(wiring.SELECT, reading.cell), reading.fall, 0)
    loads = {cell: x for cell in cells for x in stimulus.pulses(port(wiring.LOAD, cell))}
    return Script(stimulus, loads, run, readings, noise_clocks)


class Circuit:
    """The netlist in `folder`, with its capacitors empty. `deck` is the file of the last visit,
    and `clock` is when that ended.
    """

    def __init__(self, converters: ArrayConverters, folder: Path, timeout: float) -> None:
        self._design, self._timeout = converters.design, timeout
        self._pins, self.deck = PinFollower(converters), folder / "latest.cir"
        self._capacitors = np.zeros(self._design.build.cells)
        self._nodes: dict[str, float] = {}
        self.clock: int | None = None
        self._visits = 0

    def visit(self, changes: Sequence[Change], noises: Noises) -> Recording:
        """`changes` are those of the pins from the end of the last run to the end of this one."""
        design, cells = self._design, range(self._design.build.cells)
        start = changes[0][0] - 1 if self.clock is None else self.clock
        stimulus = self._pins.drive(changes, start)
        volts = [(taus, self._pins.noise_volts(xi)) for taus, xi in noises]
        script = write_script(design, stimulus, volts)
        self._visits += 1
        title = f"visit {self._visits} of {design.build.machine}"
        # Our op-amp's pole starts at its cell's voltage. The user's parts have unknown capacitors.
        has_own_parts = bool(design.devices.opamp or design.devices.switch)
        more = [*carried_over(self._nodes), ".save all"] if has_own_parts else []
        self.deck.write_text(
            deck.write_deck(design, title, script.stimulus, self._capacitors, script.moments, more)
        )
        waveforms = simulate(
            self.deck,
            self.deck.with_suffix(".raw"),
            self.deck.with_suffix(".log"),
            nodes=deck.saved_nodes(design),
            end=deck.seconds(design, script.stimulus, script.end),
            timeout=self._timeout,
            progress=no_progress,
        )
        u, inlets = (
            waveforms.volts(deck.probe(design, netlist.node(cell, name)) for cell in cells)
            for name in ("u", "in")
        )
        v = waveforms.volts(deck.probe(design, netlist.output(design, cell)) for cell in cells)
        self._capacitors, self.clock = u[-1] - inlets[-1], script.end
        self._nodes = waveforms.last_volts() if has_own_parts else {}

        clocks, sampled = start + waveforms.times / design.clock, []
        for reading in script.readings:
            lane = converter_of(design.build, reading.cell)
            point = int(np.abs(clocks - reading.sample).argmin())
            lines = port(wiring.ADC_U, lane), port(wiring.ADC_V, lane)
            sampled.append(waveforms.volts(lines, slice(point, point + 1))[0])
        states, outputs = u * design.state_scale, v * design.output_scale
        at_adcs = np.reshape(sampled, (-1, 2)) * [design.state_scale, design.output_scale]
        return Recording(script, clocks, states, outputs, at_adcs)
