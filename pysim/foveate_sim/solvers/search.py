"""Run a stepper's replicas, one batch to a thread, and keep the best within a time limit."""

import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools, Floats, Progress, no_progress
from foveate_sim.solvers.steppers.base import Batch, BatchReport, ReplicaAnswers, Stepper

TRACE_POINTS = 50
MAX_THREADS = 1024

# Shares of the time that is left.
_TRIAL_SHARE = 0.03  # shows a run's pace
_REPEAT_SHARE = 0.5  # is granted to a further wave, since nothing would replace it
_UNGUARDED_SHARE = 0.4  # is risked with no answer to fall back on
_BRIEF_SHARE = 0.04
_PLANNED_SHARE = 0.92
_CAUTIOUS_SHARE = 0.7  # is planned instead, with only a poor answer to fall back on

_SCORING_STARTS = 3
_WORTHWHILE_GROWTH = 1.5
_GRACE_SECONDS = 1.0  # that the shortest run may take beyond the deadline


def thread_count(threads: int | None) -> int:
    """At most, and by default, one for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = MAX_THREADS if threads is None else threads
    return min(require_count("the number of threads", wanted, most=MAX_THREADS), cores or 1)


@dataclass
class FinishedBatch:
    """A batch that has run. `costs` ranks its replicas, and leaves out any lanes to spare."""

    first: int
    batch: Batch
    costs: Floats
    answers: ReplicaAnswers
    trace: list[tuple[float, Floats]]


@dataclass
class BestReplica:
    """The best replica so far, which is in a `lane` of the batch that starts with replica `first`.

    `trace` pairs fractions of the run with the energies of that batch.
    """

    cost: float
    length: int
    state: Floats
    gain: float
    first: int
    lane: int
    trace: list[tuple[float, Floats]]
    report: BatchReport


@dataclass(frozen=True)
class _Pace:
    """The seconds that a wave takes for each unit of its length, and to start and be ranked."""

    stepping: float
    overhead: float

    def fit(self, seconds: float) -> int:
        return max(int((seconds - self.overhead) / self.stepping), 1)


class _TooSlow(Exception):
    """A wave would end too late."""


class _OutOfTime(Exception):
    """Even the shortest run would end too late, so it stops where it is."""


@dataclass
class Search:
    """Runs batches in waves, which have one batch for each thread, and keeps the best replica.

    What it finds does not depend on the threads. `updates` counts its finished work. If its run
    `was_stopped` partway, no length replays it. `values` and `solutions` are those of the replicas
    that ran as long as the best, and the solutions are None once they take too much room. With
    `starts`, replica k begins at the spins in column k. One that `stops_early` ends with the first
    answer that none could better.
    """

    stepper: Stepper
    seed: int
    threads: int = 1
    traced: bool = False
    progress: Progress = no_progress
    starts: Bools | None = None
    stops_early: bool = False
    values: list[float | None] = field(default_factory=list, init=False)
    solutions: list[Callable[[], Any]] | None = field(default=None, init=False)
    steps_taken: float = field(default=0, init=False)
    taus: list[float] = field(default_factory=list, init=False)
    updates: int = field(default=0, init=False)
    was_stopped: bool = field(default=False, init=False)
    _best: BestReplica | None = field(default=None, init=False)
    _is_done: bool = field(default=False, init=False)

    def run(self, length: int, replicas: int) -> BestReplica:
        for wave in self.waves(length, replicas):
            self._keep(wave, length)
        assert self._best is not None
        return self._best

    def run_in_step(
        self, length: int, replicas: int | None, share_of_time: Callable[[], float] = lambda: 0.0
    ) -> BestReplica:
        """One wave of an anytime stepper, until it is done or its time is spent.

        Its batches take each slice together, so that the length at which they stop replays them.
        """
        lanes, count = self.stepper.lanes, min(replicas or self._width, self._width)
        before = share_of_time()
        batches = {x: self.stepper.start(self.seed, x, length) for x in range(0, count, lanes)}
        for first, batch in batches.items():
            batch.wanted = min(lanes, count - first)
        lead, *others = (batch.advance() for batch in batches.values())
        # Scoring the answers takes a few times as long as starting did.
        allowed = 1 - min(_SCORING_STARTS * ((spent := share_of_time()) - before), _REPEAT_SHARE)
        with ThreadPoolExecutor(self.threads) as pool:
            while True:
                futures = [pool.submit(next, run, 0.0) for run in others]
                fraction = max([next(lead, 0.0), *(future.result() for future in futures)])
                before, spent = spent, share_of_time()
                self.progress("solving", min(max(fraction, spent), 1.0))
                is_solved = self.stops_early and any(x.is_solved for x in batches.values())
                if not fraction or is_solved or 2 * spent - before >= allowed:
                    break
        for batch in batches.values():
            batch.stop()
        length = max(batch.report().steps or 1 for batch in batches.values())
        self._keep([_ranked(first, batch, []) for first, batch in batches.items()], length)
        assert self._best is not None
        self._best.report = replace(self._best.report, steps=length)
        return self._best

    def run_within(
        self, clock: Callable[[], float], deadline: float, length: int, replicas: int | None
    ) -> BestReplica:
        """As many replicas as there is time for, with `length` cut down until one wave fits.

        A run's schedule is spread over its length, so one that falls behind is of no use, and
        is dropped. So a run that needs most of the time comes after a brief one, which
        measures the pace and is there to fall back on. Only the shortest may pass the deadline,
        and not by much.
        """
        one_wave = min(replicas or self._width, self._width)
        pace = self._attempt(clock, deadline, length, replicas)
        while self._best is None:
            seconds = _BRIEF_SHARE * (deadline - clock()) + pace.overhead
            brief = min(pace.fit(seconds), math.ceil(length / 4))
            pace = self._attempt(clock, deadline, brief, one_wave)
            while self._best is not None and not self._is_done:
                is_poor = self._best.length < self.stepper.least_length
                share = _CAUTIOUS_SHARE if is_poor else _PLANNED_SHARE
                longer = min(pace.fit(share * (deadline - clock())), length)
                if longer < _WORTHWHILE_GROWTH * self._best.length:
                    break
                wanted = replicas if longer == length else one_wave
                pace = self._attempt(clock, deadline, longer, wanted)
        return self._best

    def _attempt(
        self, clock: Callable[[], float], deadline: float, length: int, replicas: int | None
    ) -> _Pace:
        """Run waves while they fit, and give the pace of the last."""
        began = ready = clock()
        stepping = starting = ranking = 0.0

        def gauge(_: int, fraction: float) -> float:
            nonlocal ready, starting, stepping
            now = clock()
            if not fraction:
                ready, starting = now, now - began
            else:
                stepping = (now - ready) / fraction
                if fraction < 1:
                    self._require_time(length, deadline - ready, now - ready, stepping)
            return now / deadline if now < deadline else 1.0

        with suppress(_TooSlow):
            for wave in self.waves(length, replicas, gauge):
                self._keep(wave, length)
                ranking = clock() - ready - stepping
                began = ready = clock()
                if self._is_done or began + starting + stepping + ranking > deadline:
                    break
        return _Pace(max(stepping, 1e-9) / length, starting + ranking)

    def _require_time(self, length: int, allowed: float, spent: float, needed: float) -> None:
        """Raise if a wave that has `spent` so many of the seconds `needed` should not go on."""
        patience = _TRIAL_SHARE
        if self._best is None and length == 1:
            is_late = spent > max(allowed, _GRACE_SECONDS / 2)
            if is_late and needed > max(allowed, 0) + _GRACE_SECONDS:
                raise _OutOfTime
            return
        if self._best is None:
            allowed *= _UNGUARDED_SHARE
        elif self._best.length == length:
            patience = _REPEAT_SHARE
        if spent > patience * allowed and needed > allowed:
            raise _TooSlow

    def waves(
        self, length: int, replicas: int | None, gauge: Callable[[int, float], float] | None = None
    ) -> Iterator[list[FinishedBatch]]:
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
                    wave = [self._finish(start, end, length, lead)]
                    wave += [future.result() for future in others]
                    yield wave
                    # Free these batches before the next are built.
                    wave.clear()
                    others.clear()
            finally:
                stop.set()

    @property
    def _width(self) -> int:
        """The replicas in a wave. Only compiled code gains from threads."""
        stepper = self.stepper
        return stepper.lanes * min(self.threads, stepper.most_batches if stepper.is_compiled else 1)

    def _finish(
        self, first: int, end: float, length: int, watch: Callable[[int, float], None]
    ) -> FinishedBatch:
        batch = self.stepper.start(self.seed, first, length)
        lanes = int(min(self.stepper.lanes, end - first))
        trace: list[tuple[float, Floats]] = []
        batch.watch, batch.wanted = partial(watch, first), lanes
        if self.starts is not None:
            batch.start_from(self.starts[:, first : first + lanes])
        is_traced = self.traced and batch.monitor is None  # which keeps a history of its own
        try:
            for fraction in batch.advance(TRACE_POINTS if is_traced else 1):
                batch.watch(fraction)
                if is_traced and fraction < 1 and fraction * TRACE_POINTS >= len(trace):
                    trace.append((fraction, batch.energies()[:lanes]))
        except _OutOfTime:
            self.was_stopped = True
            batch.stop()
        if is_traced:
            trace.append((1.0, batch.energies()[:lanes]))
        return _ranked(first, batch, trace)

    def _keep(self, wave: list[FinishedBatch], length: int) -> None:
        if self._best is None or self._best.length != length:
            self._best, self.values, self.solutions, self.steps_taken = None, [], [], 0
            self.taus = []
        for done in wave:
            batch, lane, report = done.batch, int(np.argmin(done.costs)), done.batch.report()
            self.updates += batch.updates * len(done.costs)
            self.steps_taken += (report.steps_taken or 0) * len(done.costs)
            self.taus += [] if report.taus is None else [report.taus]
            self._is_done |= self.stops_early and batch.is_solved
            self.values += done.answers.values
            if self.solutions is not None and self.stepper.can_keep(len(self.values)):
                self.solutions += done.answers.solutions
            else:
                self.solutions = None
            if self._best is None or done.costs[lane] < self._best.cost:
                ending = done.costs[lane], length, batch.readout(lane), batch.gain
                self._best = BestReplica(*ending, done.first, lane, done.trace, report)


def _ranked(first: int, batch: Batch, trace: list[tuple[float, Floats]]) -> FinishedBatch:
    costs = batch.costs()[: batch.wanted]
    return FinishedBatch(first, batch, costs, batch.answers(costs), trace)
