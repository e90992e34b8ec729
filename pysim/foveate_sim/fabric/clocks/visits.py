"""The clocks of the visit loop's steps that are the same on every paged machine."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from foveate_model.machines.build import PHASES, Build
from foveate_model.machines.latencies import Latencies
from foveate_model.support.types import Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.fabric.clocks.arrays import array_clocks, run_clocks
from foveate_sim.paging.loop import VisitObserver
from foveate_sim.paging.sparse import SparseFabricModel

SKIPPED = 1
"""A step that is not wanted."""


class ClockSettings(NamedTuple):
    """The host's registers, the array's number for each of the model's `cells`, and the `latencies`
    that the machine's components state.
    """

    attention: Mechanism
    jump: int
    ages: bool
    dwell: int
    cells: Ints
    latencies: Latencies


class SwapRows(NamedTuple):
    """The `cells` whose rows a swap reads, the clock of each one's first beat, and of the last."""

    cells: Ints
    first_beats: Ints
    last_beat: int


class FabricClocks(VisitObserver, ABC):
    """Watches the model's loop, and changes nothing in it.

    `phases` has the clocks so far in each, and `now` has all of them, with the dead time. The array
    was last told to run on the clock `relax_began`, and its `newcomers` have held since `releases`.
    Within a step, clocks count from its start pulse.
    """

    def __init__(self, build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> None:
        self._build, self._settings, self._fabric = build, settings, fabric
        self._latencies, self._ranks = settings.latencies, settings.attention.reads_scores
        self._array = array_clocks(build, settings.latencies.array, settings.cells)
        self._dead = build.machine.timing.dead_clocks
        self.phases = dict.fromkeys(PHASES, 0)
        self.now = self.relax_began = 0
        self._sweep = math.ceil(len(fabric.u) / fabric.capacity)
        self._is_fresh = self._rebids_all = self._is_new_tick = True
        self._was_visited, self._levels = False, (fabric.gain, fabric.noise)

    @property
    def clocks(self) -> int:
        """What the `clocks` counter would read if the run ended here, on the last step's pulse."""
        return self.now and 1 + self.now - self._dead - self._latencies.step_overhead

    def ticked(self) -> None:
        (gain, noise), fabric = self._levels, self._fabric
        self._rebids_all |= fabric.gain != gain or (self._settings.ages and fabric.noise != noise)
        self._levels, self._is_new_tick = (fabric.gain, fabric.noise), True

    def chose(self, focus: Ints) -> None:
        pulse = self._latencies.step_overhead
        fetch = self._step(self._latencies.fetch) if self._is_new_tick else SKIPPED
        self._end("score", fetch + self._score())
        self._end("choose", self._choose() + pulse)
        self._is_fresh = self._rebids_all = self._is_new_tick = False
        self._was_visited, self._words = bool(len(focus)), self._fabric.cost.words
        if not len(focus):
            swap, read = self._own_steps
            self._end("swap", (swap + 1) * SKIPPED)
            self._end("relax", SKIPPED)
            self._end("read", (read + 1) * SKIPPED + pulse)

    def swapped(self, focus: Ints) -> None:
        latencies, (moving, rows) = self._latencies, self._move(focus)
        is_new = self._fabric.is_new[rows.cells]
        self.newcomers = rows.cells[is_new]
        loading = self._array.loading(self.newcomers, rows.first_beats[is_new] + latencies.load)
        self.releases = self.now + 1 + moving + self._array.releases
        last = rows.last_beat + latencies.field + latencies.loader
        adapting = self._adapting(rows, len(self.newcomers), self.now + moving)
        self._end("swap", moving + self._step(max(last + latencies.gathering, loading, adapting)))
        self.relax_began = self.now + 1
        self._end("relax", self._step(run_clocks(latencies.array, self._settings.dwell)))

    def stored(self) -> None:
        latencies, fabric = self._latencies, self._fabric
        last = self._array.last_sample + latencies.write_back
        convert = self._step(max(last + latencies.gathering, self._array.sampling))
        self._end("read", convert + self._follow_up() + latencies.step_overhead)
        ends_sweep = fabric.cost.visits % self._sweep == 0
        self._rebids_all = bool(ends_sweep and self._settings.ages and fabric.noise)

    def _adapting(self, rows: SwapRows, newcomers: int, now: int) -> int:
        """Until a macro's adapter has taken all of a swap that begins `now`.

        It is an estimate, which takes the adapter to be never idle once the first row has come.
        """
        if (adapter := self._latencies.adapter) is None or not len(rows.cells):
            return 0
        settings = self._fabric.cost.words - self._words - newcomers
        first = max(int(rows.first_beats[0]) + self._latencies.loader, adapter.waking - now)
        clearing = self._clearing(newcomers * adapter.clearing)
        return first + clearing + settings * adapter.setting + newcomers * adapter.load

    def _clearing(self, clocks: int) -> int:
        """What is left for the swap of the `clocks` that clearing the newcomers' links takes."""
        return 0

    def _end(self, phase: str, steps: int) -> None:
        clocks = steps + self._latencies.step_overhead
        self.phases[phase] += clocks
        self.now += clocks + self._dead

    def _step(self, job: int) -> int:
        """One whose job no longer looks busy on that clock."""
        return max(job, self._latencies.least_job) + self._latencies.step_overhead

    def _pass(self, last: int) -> int:
        """A step whose last item leaves the last unit on that clock."""
        return self._step(last + self._latencies.gathering)

    @property
    @abstractmethod
    def _own_steps(self) -> tuple[int, int]:
        """How many there are in `_move` and in `_follow_up`."""

    @abstractmethod
    def _score(self) -> int:
        """The steps that bring the bids up to date."""

    @abstractmethod
    def _choose(self) -> int:
        """The steps before the decision to visit."""

    @abstractmethod
    def _move(self, focus: Ints) -> tuple[int, SwapRows]:
        """The steps that move the focus, and the rows that the swap then reads."""

    @abstractmethod
    def _follow_up(self) -> int:
        """The steps after the samples are stored."""
