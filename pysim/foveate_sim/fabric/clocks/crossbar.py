"""A crossbar's clocks: rows as long as a neuron has links, and a tournament for a queue."""

import numpy as np

from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits
from foveate_model.support.types import Ints
from foveate_sim.fabric.clocks.latencies import EXTERNAL_READ, ROW, SKIPPED, ram_read, step
from foveate_sim.fabric.clocks.visits import GATHERING, SCORER, ClockSettings, FabricClocks
from foveate_sim.paging.sparse import SparseFabricModel

_ROUND = 3  # of the tournament
_NAMING = 3  # a winner: name it, withdraw it, and look at the queue
_PLACING = 3  # a cell: fetch, look and assign


class CrossbarClocks(FabricClocks):
    """A row looks up its place, then its links, then their neurons."""

    _cells_delay = 2
    _idle_allocation = 2 * SKIPPED

    def __init__(self, build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> None:
        super().__init__(build, settings, fabric)
        place = neuron = ram_read(build.machine.neurons)
        link = EXTERNAL_READ if build.memory == "external" else ram_read(build.machine.memory_words)
        self._lead = (place + 2) + (link + 1) + neuron
        starts = fabric.network.starts.astype(np.int64)
        self._reaches = starts[1:] - starts[:-1]
        self._lengths = np.maximum(self._reaches + 1, max(ROW, place + 2))
        self._rounds = index_bits(build.machine.neurons)
        self._climb = _ROUND * self._rounds + 2
        self._cells = np.arange(fabric.capacity)

    def _prepare(self) -> int:
        """The queue is emptied once, a label a clock."""
        return step(2**self._rounds + 1, is_wanted=self._is_fresh)

    def _score(self, delay: int, neurons: Ints) -> int:
        return self._rows(delay, neurons) + SCORER + self._climb + GATHERING

    def _choose(self) -> int:
        return 0

    def _allocate(self, focus: Ints) -> tuple[int, Ints]:
        """Each winner's withdrawal climbs the queue before the next is named."""
        winner = _NAMING + (self._climb if self._reads_scores else 0)
        return step(1 + winner * len(focus)) + step(1 + _PLACING * self._build.cells), self._cells
