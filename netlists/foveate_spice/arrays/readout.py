"""When the fabric reads each cell after a run, if no converter stalls.

The fabric needs its first code before it selects its second cell, so a deck that is to hold a whole
visit must know the read-out's timing in advance.
"""

from collections.abc import Sequence
from typing import NamedTuple

from foveate_model.array_port import converter_of
from foveate_model.build import Build

_CLOCKS_TO_FIRST_JOB = 9


class Reading(NamedTuple):
    """The clocks at which a cell is selected, sampled and let go."""

    cell: int
    rise: int
    sample: int
    fall: int


def read_out(build: Build, cells: Sequence[int], stop: int) -> list[Reading]:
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
        readings.append(Reading(cell, clock, sample, fall))
    return readings
