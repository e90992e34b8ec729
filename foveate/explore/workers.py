"""A pool of worker processes that end with their parent, and the scheduling of tasks on it."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any, Protocol, TypeVar, cast

import loky

from foveate_model.support.folders import temporary_folder
from foveate_model.support.interrupts import uninterrupted
from foveate_model.support.quantities import require_count
from foveate_model.support.tools import die_with_parent

T = TypeVar("T")
Call = tuple[Any, ...]

_MOST_WORKERS = 1024
# The processes fill the cores, so more threads would only contend for them.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


class Slot(Protocol):
    """A local or remote worker, which takes one task at a time."""

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]: ...


def require_workers(count: int | None) -> int | None:
    what = "the number of workers"
    return None if count is None else require_count(what, count, most=_MOST_WORKERS)


def as_finished(
    work: Callable[..., T], groups: Iterable[Sequence[Call]], slots: Sequence[Slot]
) -> Iterator[tuple[Call, Future[T]]]:
    """Each call's arguments and its outcome, as soon as it has one.

    The calls of a group share some set-up, so they stay with one slot while there are other groups.
    """
    waiting, queues = iter(groups), [deque[Call]() for _ in slots]
    running: dict[Future[T], tuple[int, Call]] = {}

    def fill(place: int) -> None:
        if not queues[place]:
            queues[place].extend(next(waiting, ()))
        if queue := queues[place] or max(queues, key=len):
            call = queue.popleft()
            running[slots[place].submit(work, *call)] = place, call

    for place in range(len(slots)):
        fill(place)
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            place, finished = running.pop(future)
            fill(place)
            yield finished, future


def in_parallel(work: Callable[..., T], calls: Sequence[Call], workers: int | None) -> Iterator[T]:
    """`work(*arguments)` for each of `calls`, in order."""
    if workers == 1:
        yield from (work(*arguments) for arguments in calls)
        return
    with processes(workers) as slots:
        early, due = {}, 0
        numbered = [[(number, work, call)] for number, call in enumerate(calls)]
        for (number, *_), future in as_finished(_unnumbered, numbered, slots):
            early[number] = future.result()
            while due in early:
                yield early.pop(due)
                due += 1


def _unnumbered(number: int, work: Callable[..., T], arguments: Call) -> T:
    return work(*arguments)


@contextmanager
def processes(workers: int | None) -> Iterator[Sequence[Slot]]:
    """Local workers, by default one for each core. They end with the block or the process."""
    count = require_workers(workers) or loky.cpu_count()
    # A process that is killed cannot remove its own temporary files.
    with temporary_folder() as temporary:
        slots = [_WorkerProcess(_ONE_THREAD | {"TMPDIR": str(temporary)}) for _ in range(count)]
        try:
            yield slots
        finally:
            with uninterrupted():
                for slot in slots:
                    slot.kill()


class _WorkerProcess:
    """A pool of one, so that a task that kills its process takes no other with it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._pool: Slot | None = None

    @uninterrupted()
    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._pool is not None:
            with suppress(loky.BrokenProcessPool):
                return self._pool.submit(work, *arguments)
            self.kill()
        pool: Slot = loky.ProcessPoolExecutor(
            1, initializer=_end_with_parent, initargs=(os.getpid(),), env=self._environment
        )
        self._pool = pool
        resource_tracker.ensure_running()  # or it would clear the mask below as it starts
        # Ctrl-C is this process's to report, and a child keeps the mask that it starts with.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return pool.submit(work, *arguments)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def kill(self) -> None:
        if self._pool is not None:
            cast(Any, self._pool).shutdown(kill_workers=True)


def _end_with_parent(parent: int) -> None:
    die_with_parent()
    if os.getppid() != parent:
        os._exit(1)
