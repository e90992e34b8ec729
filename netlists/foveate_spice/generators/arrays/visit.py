"""The schedule of one visit at an array's ports."""

from collections.abc import Sequence
from dataclasses import dataclass

from foveate_model.support.types import Floats
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.readout import ReadoutClocks, read_out
from foveate_spice.generators.arrays.stimulus import PortStimulus, Pulse
from foveate_spice.ir.names import indexed

Noises = Sequence[tuple[float, Floats]]
"""Each sample of the cells' ξ, after the τ into the run at which it begins."""


@dataclass(frozen=True, eq=False)
class VisitSchedule:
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


def schedule_visit(design: ArrayDesign, stimulus: PortStimulus, noises: Noises) -> VisitSchedule:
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
            stimulus.step(indexed(wiring.NOISE, cell), clock, sample[cell])
    enabled = [cell for cell in cells if all(volts[x] for x in wiring.enables(build, cell))]
    readings = read_out(build, enabled, int(run.fall))
    for reading in readings:
        stimulus.step(indexed(wiring.SELECT, reading.cell), reading.rise, 1)
        stimulus.step(indexed(wiring.SELECT, reading.cell), reading.fall, 0)
    loads = {cell: x for cell in cells for x in stimulus.pulses(indexed(wiring.LOAD, cell))}
    return VisitSchedule(stimulus, loads, run, readings, noise_clocks)
