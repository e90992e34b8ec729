"""Run tasks on the workers of a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from typing import Any, TypeVar

from foveate.explore.workers import Slot
from foveate_model.support.errors import InputError, ToolError, install_advice

T = TypeVar("T")

_TIMEOUT_SECONDS = 20


@contextmanager
def cluster(address: str) -> Iterator[Sequence[Slot]]:
    """The workers of the scheduler at this address, which must all run this Foveate."""
    with _quiet_client(), _connected(address) as client:
        _require_workers(client, address)
        # A second task for each thread hides the trip through the scheduler.
        yield [_DaskSlot(client)] * 2 * sum(client.nthreads().values())


@contextmanager
def _quiet_client() -> Iterator[None]:
    """Dask logs pages of tracebacks for a lost scheduler, which we report in a line."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled


def _connected(address: str) -> Any:
    try:
        dask = import_module("distributed")
    except ImportError:
        raise ToolError(f"--scheduler needs Dask; {install_advice('dask')}") from None
    try:
        # A client that is given a malformed address keeps Python from exiting.
        dask.comm.get_address_host_port(address)
    except (ValueError, TypeError):
        raise InputError(f"the scheduler is {address!r:.60}; write tcp://HOST:PORT") from None
    try:
        return dask.Client(address, timeout=_TIMEOUT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ToolError(f"no Dask scheduler answers at {address}; check the address") from error


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
    except TimeoutError:
        raise ToolError(f"{address} has no workers; start some with `dask worker`") from None
    ours = version("foveate")
    for worker, theirs in client.run(version, "foveate", on_error="return").items():
        if theirs != ours:
            found = f"Foveate {theirs}" if isinstance(theirs, str) else "no Foveate"
            raise ToolError(f"the worker at {worker} has {found}; install {ours} there")


class _DaskSlot:
    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._client.status != "running":
            raise ToolError("the Dask scheduler has gone; restart it, and run the command again")
        future: Future[T] = self._executor.submit(work, *arguments)
        return future
