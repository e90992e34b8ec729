"""Run a stepper's replicas, one batch to a thread, and keep the best within a time limit."""

import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from foveate_model.quantities import require_count
from foveate_model.types import Floats, Progress, no_progress
from foveate_sim.steppers.base import Batch, Report, Stepper

TRACE_POINTS = 50
MAX_THREADS = 1024

# Shares of the time that is left.
_TRIAL_SHARE = 0.03  # shows a run's pace
_UNGUARDED_SHARE = 0.4  # is risked with no answer to fall back on
_BRIEF_SHARE = 0.04
_PLANNED_SHARE = 0.92


def thread_count(threads: int | None) -> int:
    """By default, one for each core that this process may use."""
    if threads is not None:
        return require_count("the number of threads", threads, most=MAX_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Finished:
    """A batch that has run. `costs` ranks its replicas, and leaves out any lanes to spare."""

    first: int
    batch: Batch
    costs: Floats
    trace: list[tuple[float, Floats]]


@dataclass
class Best:
    """The best replica so far, and how many were run at its length.

    `trace` pairs fractions of the run with the energies of its batch, in which it has a `lane`.
    """

    cost: float
    length: int
    state: Floats
    gain: float
    lane: int
    trace: list[tuple[float, Floats]]
    report: Report
    replicas: int = 0


class _TooSlow(Exception):
    """A wave would end too late."""


@dataclass
class Search:
    """Nothing that it finds depends on the number of threads. `updates` counts its finished work."""

    stepper: Stepper
    seed: int
    threads: int = 1
    traced: bool = False
    progress: Progress = no_progress
    updates: int = field(default=0, init=False)
    _best: Best | None = field(default=None, init=False)

    def run(self, length: int, replicas: int) -> Best:
        for wave in self.waves(length, replicas):
            self._keep(wave, length)
        assert self._best is not None
        return self._best

    def run_within(
        self, clock: Callable[[], float], deadline: float, length: int, replicas: int | None
    ) -> Best:
        """As many replicas as there is time for, with `length` cut down until one wave fits.

        A run cannot be cut short, since its schedule is spread over its length: one that falls
        behind is dropped. So a run that needs most of the time comes after a brief one, which
        measures the pace and is there to fall back on. Only the shortest may pass the deadline.
        """

        def fitted(share: float) -> int:
            return max(min(int(share * (deadline - clock()) / pace), length), 1)

        pace = self._attempt(clock, deadline, length, replicas)
        while self._best is None:
            one_wave = min(replicas or self._width, self._width)
            brief = min(fitted(_BRIEF_SHARE), math.ceil(length / 4))
            pace = self._attempt(clock, deadline, brief, one_wave)
            while self._best and (longer := fitted(_PLANNED_SHARE)) > 1.5 * self._best.length:
                pace = self._attempt(clock, deadline, longer, replicas)
        return self._best

    def _attempt(
        self, clock: Callable[[], float], deadline: float, length: int, replicas: int | None
    ) -> float:
        """Run waves while they fit. Gives the seconds that the last took for a unit of length."""
        began, needed = clock(), 0.0

        def watch(_: int, fraction: float) -> None:
            nonlocal needed
            now, allowed = clock(), deadline - began
            self.progress("solving", now / deadline if deadline > now else 1.0)
            needed = (now - began) / fraction
            if self._best is None:
                if length == 1:
                    return
                allowed *= _UNGUARDED_SHARE
            if fraction < 1 and now - began > _TRIAL_SHARE * allowed and needed > allowed:
                raise _TooSlow

        with suppress(_TooSlow):
            for wave in self.waves(length, replicas, watch):
                self._keep(wave, length)
                needed, began = clock() - began, clock()
                if began + needed > deadline:
                    break
        return max(needed, 1e-9) / length

    def waves(
        self, length: int, replicas: int | None, watch: Callable[[int, float], None] | None = None
    ) -> Iterator[list[Finished]]:
        """The batches in order, as many at once as there are threads; endless without `replicas`.

        This thread runs the first of each wave, so that it hears Ctrl-C and tells the others.
        """
        lanes, stop = self.stepper.lanes, threading.Event()
        end, width = replicas or math.inf, self._width

        def show(first: int, fraction: float) -> None:
            self.progress("solving", (first + fraction * min(width, end - first)) / end)

        def heed(first: int, fraction: float) -> None:
            if stop.is_set():
                raise InterruptedError

        with ThreadPoolExecutor(self.threads) as pool:
            try:
                for start in itertools.takewhile(lambda k: k < end, itertools.count(0, width)):
                    others = [
                        pool.submit(self._finish, first, end, length, heed)
                        for first in range(start + lanes, int(min(start + width, end)), lanes)
                    ]
                    own = self._finish(start, end, length, watch or show)
                    yield [own, *(future.result() for future in others)]
            finally:
                stop.set()

    @property
    def _width(self) -> int:
        """The replicas in a wave. Only compiled code gains from threads."""
        return self.stepper.lanes * (self.threads if self.stepper.is_compiled else 1)

    def _finish(
        self, first: int, end: float, length: int, watch: Callable[[int, float], None]
    ) -> Finished:
        batch = self.stepper.start(self.seed, first, length)
        lanes = int(min(self.stepper.lanes, end - first))
        trace: list[tuple[float, Floats]] = []
        for fraction in batch.advance(TRACE_POINTS if self.traced else 1):
            watch(first, fraction)
            if self.traced and (fraction * TRACE_POINTS >= len(trace) or fraction == 1):
                trace.append((fraction, batch.energies()[:lanes]))
        return Finished(first, batch, batch.costs()[:lanes], trace)

    def _keep(self, wave: list[Finished], length: int) -> None:
        if self._best is not None and self._best.length != length:
            self._best = None
        for done in wave:
            batch, lane = done.batch, int(np.argmin(done.costs))
            self.updates += batch.updates * len(done.costs)
            if self._best is None or done.costs[lane] < self._best.cost:
                cost, state = done.costs[lane], batch.state(lane)
                self._best = Best(cost, length, state, batch.gain, lane, done.trace, batch.report())
            self._best.replicas = done.first + len(done.costs)
