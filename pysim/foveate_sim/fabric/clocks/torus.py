"""A torus's clocks: scans of the mesh, the search of blocks and rolls, and the line phase."""

import numpy as np

from foveate_model.machines.build import Build
from foveate_model.machines.latencies import TorusLatencies
from foveate_model.support.types import Ints
from foveate_sim.fabric.clocks.axis import axis_move, border, clashes, overlaps, roll_origins
from foveate_sim.fabric.clocks.visits import SKIPPED, ClockSettings, FabricClocks, SwapRows
from foveate_sim.paging.sparse import SparseFabricModel


class TorusClocks(FabricClocks):
    """A row takes a beat, one for each link that needs its own, and then any pause."""

    _own_steps = 1, 0

    def __init__(self, build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> None:
        super().__init__(build, settings, fabric)
        assert isinstance(settings.latencies.focus, TorusLatencies)
        self._parts = parts = settings.latencies.focus
        self._x, self._y = x, y = fabric.machine.axes
        self._origin: tuple[int | None, int | None] = None, None
        across, down = (clashes(axis, parts.bank_period).sum(axis=0) for axis in (x, y))
        self._beats = self._with_banks(1 + down[:, None] + across)
        self._further_blocks = np.outer(1 + overlaps(y), 1 + overlaps(x)) - 1

    def _with_banks(self, beats: Ints) -> Ints:
        """With none, every link has a beat."""
        return beats if self._parts.bank_period else np.full_like(beats, 1 + self._build.slots)

    def _last_beat(self, first_request: int, beats: Ints, pauses: Ints | int) -> int:
        periods = beats + pauses
        last_pause = periods.flat[-1] - beats.flat[-1]
        return first_request + self._parts.rows + int(periods.sum() - last_pause) - 1

    @property
    def _border(self) -> tuple[Ints, Ints]:
        """An index of the window and the lines next to it."""
        x, y = self._origin
        return border(self._y, y)[:, None], border(self._x, x)

    def _start(self) -> int:
        """The steps that only a run's first cycle takes."""
        parts = self._parts
        if not parts.bank_period:
            return 0
        if not self._is_fresh:
            return SKIPPED
        return self._pass(self._last_beat(parts.scan, self._beats, 0) + self._latencies.field)

    def _score(self) -> int:
        parts, latencies, erasing, scoring = self._parts, self._latencies, SKIPPED, SKIPPED
        if self._ranks and self._is_fresh:
            erasing = self._pass(self._x.blocks * self._y.blocks - 1 + parts.block_totals)
        if self._ranks and (self._rebids_all or self._was_visited):
            region = (slice(None),) if self._rebids_all else self._border
            further = self._further_blocks[region]
            last = self._last_beat(parts.scan, self._beats[region], further | parts.write_pause)
            last += latencies.field + latencies.scorer + parts.bids + parts.block_totals
            scoring = self._pass(last + int(further.flat[-1]))
        return self._start() + erasing + scoring

    def _choose(self) -> int:
        """The two searches run together, and their step sees them with no register between."""
        if not self._ranks:
            return 2 * SKIPPED
        parts, (x, _), seen = self._parts, self._origin, self._latencies.gathering - 1
        search = self._x.blocks * self._y.blocks + parts.block_search
        if x is None or not self._settings.attention.rolls:
            return self._step(search + seen) + SKIPPED
        columns = roll_origins(self._x, x) + parts.roll_reads - 1
        roll = columns * parts.roll_lines + parts.roll_search
        return self._step(max(search, roll) + seen) + self._step(self._settings.jump + 1)

    def _move(self, focus: Ints) -> tuple[int, SwapRows]:
        parts, (old_x, old_y) = self._parts, self._origin
        y, x = divmod(int(focus[0]), self._x.neurons)
        self._origin = x, y
        across = axis_move(self._x, old_x, x, parts.bank_period)
        down = axis_move(self._y, old_y, y, parts.bank_period)
        lone = np.where(down.is_changed[:, None], across.lone_if_new, across.lone_if_old)
        lone += np.where(across.is_changed, down.lone_if_new[:, None], down.lone_if_old[:, None])
        is_read = down.is_touched[:, None] | across.is_touched | self._build.line_phase
        periods = self._with_banks(1 + lone[is_read]) + parts.write_pause
        firsts = parts.listing + parts.rows + periods.cumsum() - periods
        last = int(firsts[-1] + periods[-1]) - parts.write_pause - 1
        return self._step(parts.move + 1), SwapRows(np.flatnonzero(is_read), firsts, last)

    def _follow_up(self) -> int:
        return 0


class LinePhaseClocks(TorusClocks):
    """The lines settle and give new weights: all at first, and then those of each visit."""

    _own_steps = 1, 2

    def _start(self) -> int:
        if not self._is_fresh:
            return 2 * SKIPPED
        return self._lines(self._parts.scan, self._beats, self._beats)

    def _follow_up(self) -> int:
        window = self._beats[: self._y.span, : self._x.span]
        return self._lines(self._parts.listing, window, self._beats[self._border])

    def _lines(self, first_request: int, settled: Ints, reweighed: Ints) -> int:
        """From the beats of the rows in each pass."""
        parts = self._parts
        settling = self._last_beat(first_request, settled, parts.settling_pause)
        first_beat = self._last_beat(parts.scan, reweighed, parts.write_pause) - self._build.slots
        reweighing = first_beat + parts.line_weights
        return self._pass(settling + parts.line_settling) + self._pass(reweighing)
