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
_REPEAT_SHARE = 0.5  # is granted to a further wave, since nothing would replace it
_UNGUARDED_SHARE = 0.4  # is risked with no answer to fall back on
_BRIEF_SHARE = 0.04
_PLANNED_SHARE = 0.92

_WORTHWHILE_GROWTH = 1.5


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


@dataclass(frozen=True)
class _Pace:
    """The seconds that a wave takes for each unit of its length, and to rank its replicas."""

    stepping: float
    ranking: float

    def fit(self, seconds: float) -> int:
        return max(int((seconds - self.ranking) / self.stepping), 1)


class _TooSlow(Exception):
    """A wave would end too late."""


@dataclass
class Search:
    """What it finds does not depend on the threads. `updates` counts its finished work."""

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

        one_wave = min(replicas or self._width, self._width)
        pace = self._attempt(clock, deadline, length, replicas)
        while self._best is None:
            brief = min(pace.fit(_BRIEF_SHARE * (deadline - clock())), math.ceil(length / 4))
            pace = self._attempt(clock, deadline, brief, one_wave)
            while self._best is not None:
                longer = min(pace.fit(_PLANNED_SHARE * (deadline - clock())), length)
                if longer < _WORTHWHILE_GROWTH * self._best.length:
                    break
                wanted = replicas if longer == length else one_wave
                pace = self._attempt(clock, deadline, longer, wanted)
        return self._best

    def _attempt(
        self, clock: Callable[[], float], deadline: float, length: int, replicas: int | None
    ) -> _Pace:
        """Run waves while they fit, and give the pace of the last."""
        began, stepping, ranking = clock(), 0.0, 0.0

        def gauge(_: int, fraction: float) -> float:
            nonlocal stepping
            now, allowed, patience = clock(), deadline - began, _TRIAL_SHARE
            stepping = needed = (now - began) / fraction
            if self._best is None:
                allowed = math.inf if length == 1 else allowed * _UNGUARDED_SHARE
            elif self._best.length == length:
                patience = _REPEAT_SHARE
            if fraction < 1 and now - began > patience * allowed and needed > allowed:
                raise _TooSlow
            return now / deadline if now < deadline else 1.0

        with suppress(_TooSlow):
            for wave in self.waves(length, replicas, gauge):
                self._keep(wave, length)
                ranking, began = clock() - began - stepping, clock()
                if began + stepping + ranking > deadline:
                    break
        return _Pace(max(stepping, 1e-9) / length, ranking)

    def waves(
        self, length: int, replicas: int | None, gauge: Callable[[int, float], float] | None = None
    ) -> Iterator[list[Finished]]:
        """The batches in order, as many at once as there are threads; endless without `replicas`.

        After each slice, `gauge` turns a batch's first replica and its progress into that of the
        whole, or raises to end the search. This thread leads each wave, so that it hears Ctrl-C.
        """
        lanes, stop = self.stepper.lanes, threading.Event()
        end, width = replicas or math.inf, self._width
        measure = gauge or (lambda first, part: (first + part * min(width, end - first)) / end)

        def lead(first: int, fraction: float) -> None:
            self.progress("solving", measure(first, fraction))
            for future in others:
                if future.done():
                    future.result()  # raises what ended that thread, if anything did

        def follow(first: int, fraction: float) -> None:
            if stop.is_set():
                raise InterruptedError
            measure(first, fraction)

        with ThreadPoolExecutor(self.threads) as pool:
            try:
                for start in itertools.takewhile(lambda k: k < end, itertools.count(0, width)):
                    others = [
                        pool.submit(self._finish, first, end, length, follow)
                        for first in range(start + lanes, int(min(start + width, end)), lanes)
                    ]
                    own = self._finish(start, end, length, lead)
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
