"""A torus's clocks: rows of five, the search of blocks and rolls, and the line phase."""

from functools import lru_cache

import numpy as np

from foveate_model.machines.axis import Axis
from foveate_model.machines.build import Build
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table
from foveate_model.support.types import Bools, Ints
from foveate_sim.fabric.clocks.latencies import EXTERNAL_READ, ROW, SKIPPED, ram_read, step
from foveate_sim.fabric.clocks.visits import (
    ALL_NEURONS,
    GATHERING,
    SCORER,
    WORKLIST,
    ClockSettings,
    FabricClocks,
)
from foveate_sim.paging.sparse import SparseFabricModel

_MOVE = 7
_ADDING = 7  # a bid into its first block's total; each further turn takes a clock more
_BLOCK_SEARCH = 5  # beyond a clock a block
_ROLL_SEARCH = 10  # beyond a clock a bid, and one read
_SLACK = 2  # the accesses that an external memory may be behind before the fabric waits
_STORING = 3  # from a neuron's clock in a row to its write

_LINE_SCORE = 3
_RESTS = 14  # from a row's last clock until its lines are at rest
_WEIGHTS = 8  # from a row's last clock to its new weights


class TorusClocks(FabricClocks):
    """An external memory takes one access a clock, so the fabric waits for those beyond that."""

    _cells_delay = 5
    _idle_allocation = SKIPPED
    _scorer = SCORER

    def __init__(self, build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> None:
        super().__init__(build, settings, fabric)
        assert fabric.machine.mesh is not None
        self._is_external = build.memory == "external"
        read = EXTERNAL_READ if self._is_external else ram_read(build.machine.memory_words)
        exists = neighbour_table(fabric.machine.mesh) != NO_NEIGHBOUR
        self._lead, self._lengths = 2 + read, np.full(len(exists), ROW)
        self._reaches, self._links = (exists * np.arange(1, ROW)).max(axis=1), exists.sum(axis=1)
        self._x, self._y = axes = fabric.machine.axes
        self._blocks = self._x.blocks * self._y.blocks
        within_reach = int(np.prod([axis.cells + axis.cells // 2 * 2 for axis in axes]))
        self._roll = within_reach + read + _ROLL_SEARCH
        self._origin: tuple[int, int] | None = None

    def _prepare(self) -> int:
        """The blocks' totals are erased, one a clock, before all bids change."""
        return step(self._blocks + 2, is_wanted=self._rebids_all)

    def _score(self, delay: int, neurons: Ints) -> int:
        """A bid has a turn for each of four blocks, of which the later are the overlapping ones."""
        y, x = divmod(int(neurons[-1]), self._x.neurons)
        turn = 2 * (x >= self._x.neurons - self._x.span) + (y >= self._y.neurons - self._y.span)
        tail = self._scorer + _ADDING + turn + GATHERING
        return self._rows(delay, neurons) + self._waits(neurons, 1, self._scorer + ROW - 1) + tail

    def _choose(self) -> int:
        if not self._reads_scores:
            return 2 * SKIPPED
        search = self._blocks + _BLOCK_SEARCH
        if not self._settings.attention.rolls or self._origin is None:
            return step(search) + SKIPPED
        return step(max(search, self._roll)) + step(self._settings.jump + 1)

    def _allocate(self, focus: Ints) -> tuple[int, Ints]:
        y, x = divmod(int(focus[0]), self._x.neurons)
        (old_x, old_y), self._origin = self._origin or (None, None), (x, y)
        is_touched = _touched(self._y, old_y, y)[:, None] | _touched(self._x, old_x, x)
        return step(_MOVE), is_touched.ravel().nonzero()[0]

    def _store(self, neurons: Ints, has_moved: Bools) -> int:
        writes = 1 + self._links[neurons] * has_moved
        return super()._store(neurons, has_moved) + self._waits(neurons, writes, _STORING)

    def _waits(self, neurons: Ints, writes: Ints | int, lag: int) -> int:
        """Each row has so many `writes`, `lag` clocks behind its reads. The last hold up none.

        The fabric waits for as long as the memory would otherwise fall behind at the worst.
        """
        if not self._is_external:
            return 0
        rows, late = len(neurons), (lag + self._lead) // ROW
        written = np.zeros(late + rows, dtype=np.int64)
        written[late:] = writes
        excess = (written[:rows] + 1 + self._links[neurons] - ROW).cumsum()
        behind = excess - np.minimum.accumulate(np.minimum(excess, 0))
        return max(int(behind.max()) - _SLACK, 0)


class LinePhaseClocks(TorusClocks):
    """Every row passes through the line phase's pipeline, and a swap reads every cell's."""

    _scorer = SCORER + _LINE_SCORE
    _least_tail = _RESTS + GATHERING
    _idle_lines = 2 * SKIPPED

    @property
    def _keeps_bids(self) -> bool:
        return True

    def chose(self, focus: Ints) -> None:
        super().chose(focus)
        if not self._reads_scores:
            self._fabric.clear_stale()

    def _prepare(self) -> int:
        if not self._is_fresh:
            return self._idle_lines + super()._prepare()
        neurons = np.arange(len(self._lengths))
        return self._lines(ALL_NEURONS, neurons, ALL_NEURONS, neurons) + super()._prepare()

    def _allocate(self, focus: Ints) -> tuple[int, Ints]:
        return super()._allocate(focus)[0], np.arange(len(focus))

    def _settle_lines(self) -> int:
        return self._lines(self._cells_delay, self._fabric.residents, WORKLIST, self._listed)

    def _lines(self, delay: int, settled: Ints, second_delay: int, reweighed: Ints) -> int:
        """Settle, with each row waiting until the last has been written, and then reweigh."""
        settling = delay + len(settled) * (self._lead + ROW + _RESTS + GATHERING)
        waits = self._waits(reweighed, 1, _WEIGHTS + ROW - 1)
        return step(settling) + step(self._rows(second_delay, reweighed) + waits + self._least_tail)


@lru_cache(maxsize=4096)
def _touched(axis: Axis, old: int | None, new: int) -> Bools:
    """The lines of cells that a move changes, and those at the window's old and new ends."""
    if old is None:
        return np.ones(axis.span, dtype=np.bool_)
    before, after = ((origin + np.arange(axis.span)) % axis.neurons for origin in (old, new))
    is_touched = np.zeros(axis.span, dtype=np.bool_)
    is_touched[np.setdiff1d(after, before) % axis.cells] = True
    is_touched[np.concatenate([before[[0, -1]], after[[0, -1]]]) % axis.cells] = True
    return is_touched
