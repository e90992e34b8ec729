"""The time that an array takes to be loaded, to run and to be sampled.

Each time runs from a step's start pulse to the first clock on which the array is no longer busy.
"""

from abc import ABC, abstractmethod

import numpy as np

from foveate_model.machines.array_port import converter_of
from foveate_model.machines.build import Build
from foveate_model.machines.latencies import AnalogLatencies, DigitalLatencies
from foveate_model.support.types import Ints
from foveate_sim.kernels.lanes import kernel


def run_clocks(latencies: DigitalLatencies | AnalogLatencies, dwell: int) -> int:
    """For a dwell of so many steps, or of so many clocks."""
    if isinstance(latencies, DigitalLatencies):
        return latencies.priming + dwell * latencies.step
    return latencies.start + dwell + 1


class ArrayClocks(ABC):
    """`last_sample` is the clock of the last cell's sample, and `sampling` the time for all.

    `releases` has the clock on which each cell of the last `loading` began to hold its state.
    """

    last_sample: int
    sampling: int
    releases: Ints

    @abstractmethod
    def loading(self, cells: Ints, clocks: Ints) -> int:
        """The time for loads of the model's `cells`, which are sent on these `clocks`."""


class DigitalArrayClocks(ArrayClocks):
    """It takes each load at once, and samples a cell a clock, in use or not."""

    def __init__(self, build: Build, latencies: DigitalLatencies, cells: Ints) -> None:
        self.last_sample = latencies.sample + int(cells[-1])
        self.sampling = latencies.sample + build.cells + 1

    def loading(self, cells: Ints, clocks: Ints) -> int:
        self.releases = clocks
        return 0


class ConverterClocks(ArrayClocks):
    """Jobs are handed out in order, one a clock at most, and each waits for its own converter."""

    def __init__(self, build: Build, latencies: AnalogLatencies, cells: Ints) -> None:
        self._latencies, self._lanes = latencies, converter_of(build, cells)
        self._free = np.zeros(build.machine.timing.converters, np.int64)
        # A surplus cell takes a clock to pass over.
        gaps, starts = np.diff(cells, prepend=-1), np.full(len(cells), latencies.convert)
        last = _last_start(self._lanes, starts, gaps, latencies.sample_job, self._free)
        self.last_sample = last + latencies.sample
        self.sampling = last + max(latencies.sample_job, build.cells - 1 - int(cells[-1])) + 1

    def loading(self, cells: Ints, clocks: Ints) -> int:
        starts, job = clocks + self._latencies.load, self._latencies.load_job
        last: int = _last_start(self._lanes[cells], starts, np.ones_like(starts), job, self._free)
        self.releases = starts + self._latencies.release
        return last + job + 1 if len(cells) else 0


def array_clocks(
    build: Build, latencies: DigitalLatencies | AnalogLatencies, cells: Ints
) -> ArrayClocks:
    """`cells` gives the array's number for each of the model's."""
    if isinstance(latencies, DigitalLatencies):
        return DigitalArrayClocks(build, latencies, cells)
    return ConverterClocks(build, latencies, cells)


@kernel
def _last_start(lanes: Ints, starts: Ints, gaps: Ints, job: int, free: Ints) -> int:
    """Put off the `starts` in place, each until its gap after the last and its lane is `free`."""
    free[:] = start = 0
    for number, lane in enumerate(lanes):
        start = max(starts[number], start + gaps[number], free[lane])
        starts[number], free[lane] = start, start + job
    return start
