"""The schedule of one visit at an array's ports, if no converter stalls.

The fabric needs its first code before it selects its second cell, so a deck that is to hold a whole
visit must know the read-out's timing in advance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from foveate_model.machines.array_port import converter_of
from foveate_model.machines.build import Build
from foveate_model.support.types import Floats
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.stimulus import PortStimulus, Pulse
from foveate_spice.ir.names import indexed

_CLOCKS_TO_FIRST_JOB = 9

NoiseSamples = Sequence[tuple[float, Floats]]
"""Each sample of the cells' ξ, after the τ into the run at which it begins."""


class ReadoutClocks(NamedTuple):
    """The clocks at which a cell is selected, sampled and let go."""

    cell: int
    rise: int
    sample: int
    fall: int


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


def schedule_visit(
    design: ArrayDesign, stimulus: PortStimulus, noises: NoiseSamples
) -> VisitSchedule:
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


def read_out(build: Build, cells: Sequence[int], stop: int) -> list[ReadoutClocks]:
    """Of the enabled `cells`, in rising order, after a run that stops at this clock."""
    timing, readings = build.machine.timing, []
    clock, counted = stop + timing.dead_clocks + _CLOCKS_TO_FIRST_JOB, 0
    free = [clock] * timing.converters
    for cell in cells:
        lane = converter_of(build, cell)
        clock, counted = max(clock + cell - counted, free[lane]), cell
        sample = clock + timing.dead_clocks
        fall = sample + timing.adc_clocks + 2
        free[lane] = fall + max(timing.dead_clocks, 2) + 1
        readings.append(ReadoutClocks(cell, clock, sample, fall))
    return readings
