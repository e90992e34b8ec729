"""A crossbar's clocks: rows as long as a neuron has links, stored fields, and a tournament."""

import numpy as np

from foveate_model.machines.build import Build
from foveate_model.machines.latencies import CrossbarLatencies
from foveate_model.machines.words import index_bits
from foveate_model.support.types import Ints
from foveate_sim.fabric.clocks.visits import SKIPPED, ClockSettings, FabricClocks, SwapRows
from foveate_sim.paging.sparse import SparseFabricModel


class CrossbarClocks(FabricClocks):
    """Rows are read for a swap, and for each neuron that moves. Stored fields come one a clock."""

    _own_steps = 2, 1

    def __init__(self, build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> None:
        super().__init__(build, settings, fabric)
        assert isinstance(settings.latencies.focus, CrossbarLatencies)
        self._parts = settings.latencies.focus
        self._links = np.diff(fabric.network.starts.astype(np.int64))
        self._periods = np.maximum(self._links + 1, self._parts.shortest_row)
        self._cells = np.arange(fabric.capacity)
        # The worklist, in the order of its replay, and the residents' v before their visit.
        self._listed, self._outputs = np.empty(0, np.int64), np.empty(0)

    def _rows(self, first_request: int, neurons: Ints) -> tuple[Ints, int]:
        """The clock of each row's first beat, and of the last row's last."""
        periods = self._periods[neurons]
        firsts = first_request + self._parts.rows + periods.cumsum() - periods
        return firsts, int(firsts[-1] + self._links[neurons[-1]])

    def _score(self) -> int:
        wants_bids = self._ranks and (self._rebids_all or self._was_visited)
        bids = self._last_field() + self._latencies.scorer + self._parts.queue if wants_bids else 0
        return self._start() + (self._pass(bids) if wants_bids else SKIPPED) + SKIPPED

    def _start(self) -> int:
        """A run begins by emptying the queue, setting the cursors and storing every field."""
        parts, size = self._parts, len(self._links)
        if not (self._ranks and self._is_fresh):
            return (1 + 2 * parts.stores_fields) * SKIPPED
        labels: int = 2 ** index_bits(self._build.machine.neurons)
        emptying = self._pass(parts.scan + labels - 1 + parts.queue)
        if not parts.stores_fields:
            return emptying
        summing = self._pass(self._rows(parts.scan, np.arange(size))[1] + parts.field_write)
        return emptying + self._step(parts.scan + size) + summing

    def _last_field(self) -> int:
        """The worklist is a stack, so that it ends with the neuron in the first cell."""
        parts, everyone = self._parts, np.arange(len(self._links))
        first, neurons = (
            (parts.scan, everyone) if self._rebids_all else (parts.replay, self._listed)
        )
        if parts.stores_fields:
            return first + len(neurons) - 1 + parts.field_read
        return self._rows(first, neurons)[1] + self._latencies.field

    def _choose(self) -> int:
        return 0

    def _move(self, focus: Ints) -> tuple[int, SwapRows]:
        """Each winner's withdrawal climbs the queue before the next is named."""
        parts, residents = self._parts, self._fabric.residents
        self._outputs = self._fabric.v[residents]
        picking = self._step(1 + len(focus) * (parts.naming + self._ranks * (parts.queue + 1)))
        placing = self._step(1 + parts.placing * self._build.cells)
        return picking + placing, SwapRows(self._cells, *self._rows(parts.listing, residents))

    def _clearing(self, clocks: int) -> int:
        return max(clocks - self._parts.placing * self._build.cells, 0)

    def _follow_up(self) -> int:
        if not self._ranks:
            return SKIPPED
        fabric, residents = self._fabric, self._fabric.residents
        self._listed = np.concatenate(
            [np.setdiff1d(fabric.stale(), residents, True), residents[::-1]]
        )
        if not len(movers := residents[fabric.v[residents] != self._outputs]):
            return self._step(0)
        tail = self._parts.field_write if self._parts.stores_fields else self._latencies.field
        return self._pass(self._rows(self._parts.scan, movers)[1] + tail)
