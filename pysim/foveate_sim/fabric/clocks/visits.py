"""The clocks of the visit loop's steps that are the same on every paged machine."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from foveate_model.machines.build import PHASES, Build
from foveate_model.support.types import Bools, Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.fabric.clocks.arrays import ConverterClocks, analog_run, digital_run
from foveate_sim.fabric.clocks.latencies import SKIPPED, ram_read, step
from foveate_sim.paging.fabric_model import AT_REST
from foveate_sim.paging.loop import VisitObserver
from foveate_sim.paging.sparse import SparseFabricModel

# From a request's pulse to its first row.
ALL_NEURONS, WORKLIST = 1, 3

SCORER = 20
"""From a row's last clock to its bid."""
GATHERING = 2
"""From the last clock on which a part is busy until its step has seen that."""

_STARTING = 2  # from a phase's rise until its first job is under way
_CLOSING = 2  # of a phase, after its last step
_EMPTY_WORKLIST = 4
# From a row's last clock to its bias, and on through the analog array's queue to the pins.
_BIASES, _SET_QUEUE = 8, 2
# From a neuron's clock in a row until it is written, and until it is in the worklist.
_STORE, _LISTING = 4, 7
_TICK_TABLE = 256
_LAST_COUNT = 5  # what is left of the last phase when `busy` falls


class ClockSettings(NamedTuple):
    """The host's registers, and the array's number for each of the model's `cells`."""

    attention: Mechanism
    jump: int
    ages: bool
    dwell: int
    cells: Ints


class FabricClocks(VisitObserver, ABC):
    """Follows the model's loop. `phases` has the clocks so far in each, without the dead time.

    An analog array is told how long it has held since its last run: up to the swap, and then from
    there to the next run, which is all that a newcomer sees.

    All work on memory is in passes over rows. A row gives its neuron `_lead` clocks after it
    begins, and the next begins `_lengths[neuron]` after it. Its last neighbour comes
    `_reaches[neuron]` after the neuron. A request for the array's cells takes `_cells_delay`,
    and a pass ends `_least_tail` after its last row or later. A cycle with no visit skips
    `_idle_allocation` steps of the swap, and `_idle_lines` of the read-back.
    """

    _lead: int
    _lengths: Ints
    _reaches: Ints
    _cells_delay: int
    _least_tail = 1 + GATHERING
    _idle_allocation: int
    _idle_lines = 0

    def __init__(self, build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> None:
        self._build, self._settings, self._fabric = build, settings, fabric
        self._reads_scores = settings.attention.reads_scores
        self._dead = build.machine.timing.dead_clocks
        self.phases, self._now = dict.fromkeys(PHASES, 0), 0
        self._converters = (
            ConverterClocks(build, settings.cells) if build.array == "analog" else None
        )
        self._run = (analog_run if self._converters else digital_run)(build, settings.dwell)
        self._sweep = math.ceil(len(fabric.u) / fabric.capacity)
        self._is_fresh = self._rebids_all = self._is_new_tick = True
        self._levels, self._listed = (fabric.gain, fabric.noise), AT_REST
        self._biases, self._held_since = fabric.links.biases.copy(), 0

    @property
    def clocks(self) -> int:
        """What the `clocks` counter would read if the run ended here."""
        return self._now and 1 + self._now - self._dead - _LAST_COUNT

    def ticked(self) -> None:
        (gain, noise), fabric = self._levels, self._fabric
        self._rebids_all |= fabric.gain != gain or (self._settings.ages and fabric.noise != noise)
        self._levels, self._is_new_tick = (fabric.gain, fabric.noise), True

    def chose(self, focus: Ints) -> None:
        fetch = step(ram_read(_TICK_TABLE) + 1, is_wanted=self._is_new_tick)
        self._end("score", fetch + self._prepare() + step() + self._refresh() + SKIPPED)
        self._end("choose", self._choose() + step())
        self._is_fresh = self._rebids_all = self._is_new_tick = False
        self._listed = AT_REST
        if len(focus):
            self._hold(self._now)
        else:
            self._end("swap", self._idle_allocation + SKIPPED)
            self._end("relax", SKIPPED)
            self._end("read", 2 * SKIPPED + self._idle_lines + step())

    def swapped(self, focus: Ints) -> None:
        fabric, settling = self._fabric, _STARTING + self._build.machine.timing.dac_clocks
        allocation, cells = self._allocate(focus)
        self._end("swap", allocation + step(self._swap(cells)))
        self._outputs = fabric.v[fabric.residents]
        self._hold(self._now + settling, then=self._settings.dwell)
        self._end("relax", step(self._run))

    def stored(self) -> None:
        fabric, neurons = self._fabric, self._fabric.residents
        if self._keeps_bids:
            self._listed = np.concatenate([neurons[~fabric.is_stale[neurons]], fabric.stale()])
        convert = step(self._converters.sampling if self._converters else 0)
        store = step(self._store(neurons, fabric.v[neurons] != self._outputs))
        self._end("read", convert + store + self._settle_lines() + step())
        ends_sweep = fabric.cost.visits % self._sweep == 0
        self._rebids_all = bool(ends_sweep and self._settings.ages and fabric.noise)

    def _end(self, phase: str, steps: int) -> None:
        self.phases[phase] += steps + _CLOSING
        self._now += steps + _CLOSING + self._dead

    def _hold(self, until: int, then: int = 0) -> None:
        """An analog array holds `until` this clock, and `then` runs for so many."""
        if self._converters:
            taus = (until - self._held_since) / self._build.machine.timing.tau_clocks
            self._fabric.array.hold(taus)
            self._held_since = until + then

    def _rows(self, delay: int, neurons: Ints) -> int:
        """The last clock of a pass that takes `delay` to begin."""
        return delay + self._lead - 1 + int(self._lengths[neurons].sum())

    @property
    def _keeps_bids(self) -> bool:
        return self._reads_scores

    def _refresh(self) -> int:
        """Round robin makes only the first pass, which defines the memory's flags."""
        if not (self._keeps_bids or self._is_fresh):
            return SKIPPED
        if self._rebids_all:
            return step(self._score(ALL_NEURONS, np.arange(len(self._lengths))))
        return step(self._score(WORKLIST, self._listed) if len(self._listed) else _EMPTY_WORKLIST)

    def _swap(self, cells: Ints) -> int:
        """A row for each of the `cells`. The newcomers' states then queue for the converters."""
        fabric, neurons, last = self._fabric, self._fabric.residents[cells], cells[-1]
        tail = _BIASES + GATHERING
        if fabric.is_new[last] or fabric.links.biases[last] != self._biases[last]:
            tail += 1 + _SET_QUEUE * (self._converters is not None)
        self._biases[:] = fabric.links.biases
        end = self._rows(self._cells_delay, neurons) + max(tail, self._least_tail)
        if self._converters is None:
            return end
        lengths, is_new = self._lengths[neurons], fabric.is_new[cells]
        rows = self._cells_delay + lengths.cumsum() - lengths
        loaded, pause = self._converters.load(cells[is_new], rows[is_new], self._lead)
        return max(end + pause, loaded)

    def _store(self, neurons: Ints, has_moved: Bools) -> int:
        """The last row's neuron is written and listed, and so are its neighbours if v has moved."""
        length, reach = int(self._lengths[neurons[-1]]), int(self._reaches[neurons[-1]])
        after_neuron = max(reach + _STORE, reach * bool(has_moved[-1]) + _LISTING) + GATHERING
        tail = max(after_neuron - (length - 1), self._least_tail)
        return self._rows(self._cells_delay, neurons) + tail

    def _settle_lines(self) -> int:
        return 0

    @abstractmethod
    def _prepare(self) -> int:
        """The steps before a refresh."""

    @abstractmethod
    def _score(self, delay: int, neurons: Ints) -> int:
        """A pass that gives each neuron its bid, and ranks it."""

    @abstractmethod
    def _choose(self) -> int:
        """The steps before the decision to visit."""

    @abstractmethod
    def _allocate(self, focus: Ints) -> tuple[int, Ints]:
        """The steps that move the focus, and the cells whose rows the swap then reads."""
