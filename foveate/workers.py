"""Independent pieces of work, shared among processes that end with this one."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from foveate_model.quantities import require_count
from foveate_model.tools import die_with_parent

T = TypeVar("T")


def _start_worker() -> None:
    die_with_parent()
    # Ctrl-C is the parent's to report.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def in_parallel(
    work: Callable[..., T], calls: Sequence[tuple[Any, ...]], workers: int | None
) -> Iterator[T]:
    """`work(*arguments)` for each of `calls`, in order. By default each core has a worker."""
    workers = require_count(
        "the number of workers", os.cpu_count() or 1 if workers is None else workers
    )
    if workers == 1:
        yield from (work(*arguments) for arguments in calls)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
        yield from pool.map(work, *zip(*calls, strict=True))
