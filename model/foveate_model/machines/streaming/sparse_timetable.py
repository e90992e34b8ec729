"""The host's compiler for a sparse machine: which link each lane reads on each clock.

A lane adds up one neuron's links, one a clock. The lanes work in groups, and a group's neurons
finish together, as one row. One row finishes on a clock at most. A link is never read until its
source's update has been written, so a neuron's links are read in the order that they become ready.
"""

import heapq
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.streaming.program import EMPTY, places_of
from foveate_model.support.types import Ints

_CANDIDATES = 256
# Rows that finish in bursts would keep each other waiting, so they are spread out a little.
_SPREAD = 0.8


@dataclass(frozen=True, eq=False)
class LinkTimetable:
    """Each row's `neurons`, its group of lanes, and the sweep's step on which it `finishes`."""

    neurons: Ints
    groups: Ints
    finishes: Ints

    @property
    def steps(self) -> int:
        return int(self.finishes[-1]) + 1

    def reads(self, weights: csr_array, lanes: int) -> tuple[Ints, Ints]:
        """For each step and lane, the place of the neuron that it reads, and the weight."""
        width, places, links = self.neurons.shape[1], places_of(self.neurons), weights.tocoo()
        target, source = places[links.row], places[links.col]
        # First the neurons whose turn is still to come, and then the others as they finished.
        order = np.lexsort((np.where(source < target, source, -1), target))
        target, source = target[order], source[order]
        row, unit = np.divmod(target, width)
        to_come = np.searchsorted(target, target, side="right") - 1 - np.arange(len(target))
        slots = self.finishes[row] - to_come, self.groups[row] * width + unit
        sources, codes = np.zeros((2, self.steps, lanes), dtype=np.int64)
        sources[slots], codes[slots] = source, links.data[order]
        return sources, codes


def compile_timetable(links: csr_array, groups: int, width: int, latency: int) -> LinkTimetable:
    """Greedily, the neurons with most links first. An update can be read `latency` steps later."""
    degrees = np.diff(links.indptr)
    waiting: list[int] = np.argsort(degrees, kind="stable").tolist()
    earliest = np.full(len(degrees), -1)
    idle = [(0, group) for group in range(groups)]
    rows, owners, finishes, pace = [], [], [-1], 0.0
    while waiting:
        (free, group), degree = heapq.heappop(idle), max(int(degrees[waiting[-1]]), 1)
        candidates = [*islice(reversed(waiting), _CANDIDATES)]
        step = max(free + degree - 1, finishes[-1] + 1, int(pace), earliest[candidates].min())
        row: list[int] = []
        for rank in np.flatnonzero(earliest[candidates] <= step).tolist():
            if len(row) < width and earliest[neuron := candidates[rank]] <= step:
                del waiting[len(row) - rank - 1]
                row.append(neuron)
                others = links.indices[links.indptr[neuron] : links.indptr[neuron + 1]]
                earliest[others] = np.maximum(earliest[others] + 1, step + latency)
        heapq.heappush(idle, (step + 1, group))
        pace = max(pace, step) + _SPREAD * min(degree / groups, latency)
        rows.append(row + [EMPTY] * (width - len(row)))
        owners.append(group)
        finishes.append(step)
    return LinkTimetable(np.array(rows), np.array(owners), np.array(finishes[1:]))
