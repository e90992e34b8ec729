"""Running an outside tool: with no shell, with a time limit, and never outliving this process."""

import ctypes
import errno
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from foveate_model.support.errors import ToolError
from foveate_model.support.folders import require_room, temporary_folder
from foveate_model.support.interrupts import uninterrupted

_POLL_SECONDS = 0.25
_VERSION_SECONDS = 60
# It leads the tool's process group, and reads a pipe that closes only when this process dies.
_WATCHDOG = ("/bin/sh", "-c", "read -r _; kill -s KILL 0")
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
    environment: Mapping[str, str | None] | None = None,
    while_waiting: Callable[[], None] = lambda: None,
    name: str | None = None,
) -> int:
    """Run `command` in `folder`, with all that it prints in `log`. Return its exit status.

    `environment` changes this process's variables, and unsets those that it gives as None. `name`
    is the tool's in messages. If it runs out of room, that is an `OSError`, as if this process had.
    """
    program, *arguments = command
    executable, deadline = find_tool(program), time.monotonic() + timeout
    # A tool that is killed cannot remove its own temporary files.
    with temporary_folder() as temporary, ExitStack() as on_leaving:
        own = dict.fromkeys(("TMPDIR", "TMP"), str(temporary))
        variables = {**os.environ, **own, **(environment or {})}
        with log.open("wb") as output, uninterrupted():
            try:
                watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0)
                on_leaving.enter_context(watchdog)
                process = subprocess.Popen(
                    [executable, *arguments],
                    cwd=folder,
                    env={key: value for key, value in variables.items() if value is not None},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    process_group=watchdog.pid,
                )
            except OSError as error:
                raise ToolError(
                    f"{executable} cannot start ({error.strerror}); reinstall it"
                ) from error
            on_leaving.callback(_end, process, group=watchdog.pid)
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(min(left, _POLL_SECONDS))
                _require_it_had_room(status, log, (folder.absolute(), temporary))
                return status
            require_room(folder.absolute())  # or it might wait for ever on what it cannot write
            while_waiting()
        raise ToolError(f"{name or program} did not finish in {timeout:g} s; raise --timeout")


def _end(process: subprocess.Popen[bytes], group: int) -> None:
    os.killpg(group, signal.SIGKILL)
    process.wait()


def _require_it_had_room(status: int, log: Path, folders: Sequence[Path]) -> None:
    """Without room, a tool gives some other reason, or ends well and leaves its files cut short."""
    limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    for folder in folders:
        require_room(folder)
        sizes = (file.lstat().st_size for file in folder.iterdir())
        if status == -signal.SIGXFSZ or (limit != resource.RLIM_INFINITY and limit in sizes):
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), str(folder))
    # A compiler makes room again, by removing what it could not finish.
    if status != 0 and os.strerror(errno.ENOSPC).encode() in log.read_bytes():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folders[0]))


def tool_version(
    command: Sequence[str], environment: Mapping[str, str | None] | None = None
) -> str:
    """The first number that `command` prints, or "unknown"."""
    with temporary_folder() as folder, suppress(ToolError):
        log = folder / "version"
        status = run_tool(
            command, folder=folder, log=log, timeout=_VERSION_SECONDS, environment=environment
        )
        if status == 0 and (found := re.search(rb"\d[\w.+]*", log.read_bytes())):
            return found[0].decode()
    return "unknown"


def die_with_parent() -> None:
    """On Linux, have this process killed when its parent dies, even with no time to clean up."""
    if _prctl is not None:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
