"""Running an outside tool: with no shell, with a time limit, and never outliving this process."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from foveate_model.errors import ToolError

_POLL_SECONDS = 0.25
_VERSION_SECONDS = 60
_PR_SET_PDEATHSIG = 1
# Looked up here, since a forked child of a threaded process must not load libraries.
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def find_tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise ToolError(f"{name} is not on PATH; install it, as with `sudo apt-get install {name}`")
    return str(Path(path).absolute())


def run_tool(
    command: Sequence[str],
    *,
    folder: Path,
    log: Path,
    timeout: float,
    environment: Mapping[str, str] | None = None,
    while_waiting: Callable[[], None] = lambda: None,
) -> int:
    """Run `command` in `folder`, with all that it prints in `log`. Return its exit status."""
    name, *arguments = command
    executable, deadline = find_tool(name), time.monotonic() + timeout
    with ExitStack() as on_leaving:
        with log.open("wb") as output, _interrupts_deferred():
            try:
                process = subprocess.Popen(
                    [executable, *arguments],
                    cwd=folder,
                    env={**os.environ, **(environment or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    process_group=0,
                    preexec_fn=die_with_parent,
                )
            except OSError as error:
                raise ToolError(
                    f"{executable} cannot start ({error.strerror}); reinstall it"
                ) from error
            on_leaving.callback(_end, process)
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(min(left, _POLL_SECONDS))
            while_waiting()
        raise ToolError(f"{name} did not finish in {timeout:g} s; raise --timeout")


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Python's hooks run after a fork, and a Ctrl-C that lands in one of them would be lost."""
    usual, heard = signal.getsignal(signal.SIGINT), []
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if heard:
            signal.raise_signal(signal.SIGINT)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def tool_version(command: Sequence[str]) -> str:
    """The first number that `command` prints, or "unknown"."""
    with tempfile.TemporaryDirectory() as name, suppress(ToolError):
        log = Path(name, "version")
        status = run_tool(command, folder=log.parent, log=log, timeout=_VERSION_SECONDS)
        if status == 0 and (found := re.search(rb"\d[\w.+]*", log.read_bytes())):
            return found[0].decode()
    return "unknown"


def die_with_parent() -> None:
    """On Linux, have this process killed when its parent dies, even with no time to clean up."""
    if _prctl is not None:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
