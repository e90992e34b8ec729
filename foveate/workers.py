"""Independent pieces of work, shared among local processes or the workers of a Dask cluster."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.metadata import version
from itertools import islice
from typing import Any, Protocol, TypeVar, cast

import loky

from foveate_model.errors import InputError, ToolError
from foveate_model.quantities import require_count
from foveate_model.tools import die_with_parent

T = TypeVar("T")

MOST_WORKERS = 1024
_CONNECTION_SECONDS = 30
# The processes fill the cores, so more threads would only contend for them.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


class Slot(Protocol):
    """Room for one piece of work at a time."""

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]: ...


def as_finished(
    work: Callable[..., T], calls: Iterable[tuple[Any, ...]], slots: Sequence[Slot]
) -> Iterator[tuple[tuple[Any, ...], Future[T]]]:
    """Each call's arguments and its outcome, as soon as it has one."""
    waiting = iter(calls)
    running = {
        slot.submit(work, *call): (slot, call) for slot, call in zip(slots, waiting, strict=False)
    }
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            slot, finished = running.pop(future)
            for call in islice(waiting, 1):
                running[slot.submit(work, *call)] = slot, call
            yield finished, future


def in_parallel(
    work: Callable[..., T], calls: Sequence[tuple[Any, ...]], workers: int | None
) -> Iterator[T]:
    """`work(*arguments)` for each of `calls`, in order."""
    if workers == 1:
        yield from (work(*arguments) for arguments in calls)
        return
    with processes(workers) as slots:
        early, due = {}, 0
        numbered = [(number, work, call) for number, call in enumerate(calls)]
        for (number, *_), future in as_finished(_unnumbered, numbered, slots):
            early[number] = future.result()
            while due in early:
                yield early.pop(due)
                due += 1


def _unnumbered(number: int, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    return work(*arguments)


@contextmanager
def processes(workers: int | None) -> Iterator[Sequence[Slot]]:
    """By default one for each core. They end with the block, or with this process."""
    count = loky.cpu_count() if workers is None else workers
    count = require_count("the number of workers", count, most=MOST_WORKERS)
    slots = [_Process() for _ in range(count)]
    try:
        yield slots
    finally:
        for slot in slots:
            slot.kill()


class _Process:
    """A pool of one, so that a piece of work that kills its process takes no other with it."""

    def __init__(self) -> None:
        self._pool: Slot | None = None

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._pool is not None:
            with suppress(loky.BrokenProcessPool):
                return self._pool.submit(work, *arguments)
            self.kill()
        pool: Slot = loky.ProcessPoolExecutor(
            1, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        self._pool = pool
        # Ctrl-C is this process's to report, and a child keeps the mask that it starts with.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return pool.submit(work, *arguments)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def kill(self) -> None:
        if self._pool is not None:
            cast(Any, self._pool).shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    die_with_parent()
    if os.getppid() != parent:
        os._exit(1)


@contextmanager
def cluster(address: str) -> Iterator[Sequence[Slot]]:
    """The workers of the Dask scheduler at this address, which must all run this Foveate."""
    try:
        dask = import_module("distributed")
    except ImportError:
        raise ToolError("--scheduler needs Dask; run `pip install '.[dask]'`") from None
    try:
        client = dask.Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"the scheduler is {address!r:.60}; write tcp://HOST:PORT") from error
    except OSError as error:
        raise ToolError(f"no Dask scheduler answers at {address}; check the address") from error
    with client:
        _require_workers(client, address)
        # A second piece of work for each thread hides the trip through the scheduler.
        yield [_Remote(client)] * 2 * sum(client.nthreads().values())


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_CONNECTION_SECONDS)
    except TimeoutError:
        raise ToolError(f"{address} has no workers; start some with `dask worker`") from None
    ours = version("foveate")
    for worker, theirs in client.run(version, "foveate", on_error="return").items():
        if theirs != ours:
            found = f"Foveate {theirs}" if isinstance(theirs, str) else "no Foveate"
            raise ToolError(f"the worker at {worker} has {found}; install {ours} there")


class _Remote:
    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._client.status != "running":
            raise ToolError("the Dask scheduler has gone; restart it, and run the command again")
        future: Future[T] = self._executor.submit(work, *arguments)
        return future
