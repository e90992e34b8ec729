"""The link to the cocotb test, over two named pipes.

The driver, the models and ngspice therefore stay in the calling process, and the simulator's Python
has little to load. A request is a line: a word, then numbers in hexadecimal. Each gets one number
in reply, and the simulator's time stands still until the next.
"""

import os
import select
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from foveate_model.support.errors import ToolError
from foveate_model.support.folders import require_room

REQUESTS, REPLIES, TRACE = "requests.pipe", "replies.pipe", "trace.txt"
BUS_FAULT = -1
_POLL_SECONDS = 0.25
_LONGEST_REPLY = 16


class BusError(ToolError):
    """The machine refused an access, or gave an X."""

    def __init__(self, address: int) -> None:
        super().__init__(f"the bus gives an error or an X at address {address:#x}")


class _NoReplyError(Exception):
    """The simulator has ended, or its time is up. Whatever runs it then says which."""


class Relay:
    """A running simulation in `folder`: its signals, its bus and its monitor's events."""

    def __init__(self, folder: Path, requests: BinaryIO, replies: BinaryIO, timeout: float) -> None:
        self.folder, self._requests, self._replies = folder, requests, replies
        self._deadline, self._position = time.monotonic() + timeout, 0

    def access(self, address: int, *word: int) -> int:
        """Write the word at a byte's address, or with no word read one."""
        if (reply := self._request("access", address, *word)) == BUS_FAULT:
            raise BusError(address)
        return reply

    def set(self, signal: str, value: int) -> None:
        self._request(signal, value)

    def run_clocks(self, clocks: int) -> None:
        self._request("clocks", clocks)

    def events(self, *, wait: bool = False) -> list[str]:
        """The monitor's new lines. With none, or with `wait`, it runs until the monitor calls."""
        while True:
            if wait:
                self._request("wait")
            with (self.folder / TRACE).open("rb") as trace:
                trace.seek(self._position)
                whole, end, _ = trace.read().rpartition(b"\n")
            if end:
                self._position += len(whole + end)
                return whole.decode().splitlines()
            if wait:
                require_room(self.folder)
            wait = True

    def _request(self, word: str, *numbers: int) -> int:
        self._requests.write(" ".join([word, *(f"{x:x}" for x in numbers)]).encode() + b"\n")
        while time.monotonic() < self._deadline:
            if select.select([self._replies], [], [], _POLL_SECONDS)[0]:
                if reply := self._replies.read(_LONGEST_REPLY):
                    return int(reply, 16)
                break
            require_room(self.folder)
        raise _NoReplyError


@contextmanager
def relay(
    folder: Path, session: Callable[[Relay], None], timeout: float
) -> Iterator[Callable[[], None]]:
    """Yield a function to call now and then. Once the test has begun, it runs the `session`."""
    for name in (REQUESTS, REPLIES):
        os.mkfifo(folder / name)
    # Opened in these ways, neither pipe waits for the simulator, nor breaks if that dies.
    with (
        (folder / REQUESTS).open("r+b", buffering=0) as requests,
        os.fdopen(os.open(folder / REPLIES, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as replies,
    ):

        def poll() -> None:
            if not requests.closed and replies.read(1):
                with requests, suppress(_NoReplyError):  # closing the pipe ends the test
                    session(Relay(folder, requests, replies, timeout))

        yield poll
