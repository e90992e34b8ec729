"""When the fabric loads each cell before a run, and reads it after, if no converter stalls.

The fabric needs its first code before it selects its second cell, so a deck that is to hold a whole
visit must know the read-out's timing in advance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foveate_model.machines.array_port import converter_of
from foveate_model.machines.build import Build
from foveate_model.support.types import Floats

_CLOCKS_TO_FIRST_JOB = 9
_CLOCKS_FROM_LAST_JOB = 6


class ReadoutClocks(NamedTuple):
    """The clocks at which a cell is selected, sampled and let go."""

    cell: int
    rise: int
    sample: int
    fall: int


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


def load_waits(build: Build, loads: int) -> Floats:
    """The clocks from each of so many loads to the run, if they follow one another with no gap."""
    timing = build.machine.timing
    each = max((2 + timing.dac_clocks + timing.dead_clocks) / timing.converters, 1)
    last = _CLOCKS_FROM_LAST_JOB + 2 * timing.dead_clocks + timing.dac_clocks
    return last + each * np.arange(loads - 1.0, -1.0, -1.0)
