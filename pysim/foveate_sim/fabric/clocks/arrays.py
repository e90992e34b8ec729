"""The time that an array takes to be loaded, to run and to be sampled."""

import numpy as np

from foveate_model.machines.array_port import converter_of
from foveate_model.machines.build import Build
from foveate_model.support.types import Ints
from foveate_sim.kernels.lanes import kernel

_NEURON_STEP = 9
_DISPATCH = 5  # from a row's neuron, through the queue of loads, to a converter
_BACKLOG = 18  # the loads that may wait before the rows pause: 16 queued, and two in registers
_RESUMING = 3


def _turn(links: int) -> int:
    """A neuron's step, a clock for each link that hears of it, and one to go round."""
    return _NEURON_STEP + links + 1


def step_clocks(build: Build) -> int:
    """Every cell of a digital array steps once: a turn for each colour, or for each cell."""
    return build.machine.turns * _turn(build.slots if build.machine.steps_in_parallel else 1)


def digital_run(build: Build, steps: int) -> int:
    """Fetch the biases, begin, and prime every cell in a turn of its own."""
    return 2 + _turn(build.slots) + steps * step_clocks(build)


def analog_run(build: Build, dwell_clocks: int) -> int:
    """The cells' own DACs settle first."""
    return build.machine.timing.dac_clocks + dwell_clocks + 2


@kernel
def _dispatch(
    lanes: Ints, dues: Ints, job: int, resuming: int, free: Ints, starts: Ints
) -> tuple[int, int]:
    """When the last job ends, and the pause. `free` and `starts` are room to work in."""
    free[:] = start = pause = 0
    for number, lane in enumerate(lanes):
        starts[number] = start = max(dues[number] + pause, start + 1, free[lane])
        free[lane] = start + job
        if number + 1 >= _BACKLOG:
            pause = max(pause, starts[number + 1 - _BACKLOG] + resuming - dues[number])
    return (start + job if len(lanes) else 0), pause


class ConverterClocks:
    """Jobs are dispatched in order, one a clock at most, and each waits for its own converter.

    `cells` gives the array's number for each of the model's.
    """

    def __init__(self, build: Build, cells: Ints) -> None:
        timing = build.machine.timing
        self._count, self._lanes = timing.converters, converter_of(build, cells)
        # Take the job, offer the code, settle, and rest.
        self._load = 2 + timing.dac_clocks + timing.dead_clocks
        self._work = np.zeros(self._count, np.int64), np.zeros(len(cells), np.int64)
        self.sampling = self._sample_all(build, cells)

    def load(self, cells: Ints, rows: Ints, lead: int) -> tuple[int, int]:
        """When the `cells` are loaded, and how long the rows have paused for them.

        Their `rows` are due to begin at these clocks, and to give their neurons `lead` later.
        """
        dues = rows + (lead + _DISPATCH)
        # Rows that are already on their way, a lead long, do not hear of a pause.
        resuming = _RESUMING - lead + _DISPATCH
        done, pause = _dispatch(self._lanes[cells], dues, self._load, resuming, *self._work)
        return done + 1, pause

    def _sample_all(self, build: Build, cells: Ints) -> int:
        """A surplus cell takes a clock to pass over."""
        timing = build.machine.timing
        # Take the job, select, convert, listen, and rest until the result is stored.
        job = 1 + (timing.dead_clocks + 1) + timing.adc_clocks + 1 + max(timing.dead_clocks, 2)
        free, start, lanes = [0] * self._count, 1, dict(zip(cells, self._lanes, strict=True))
        for cell in range(build.cells):
            start += 1
            if cell in lanes:
                start = max(start, free[lanes[cell]])
                free[lanes[cell]] = start + job
        return max(*free, start) + 1
