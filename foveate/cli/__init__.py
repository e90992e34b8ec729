"""The `foveate` process. This imports little, so that an early Ctrl-C is as quiet as a late one."""

import io
import os
import signal
import sys
import threading
import warnings
from typing import Any

from foveate_model.support.interrupts import INTERRUPTED, INTERRUPTS

_RETRY_SECONDS = 0.05


def main() -> None:
    """Ctrl-C, `kill` and a closed terminal all end the command as a `KeyboardInterrupt`."""
    heard: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        heard.append(number)
        raise KeyboardInterrupt

    signals = [number for number in INTERRUPTS if signal.getsignal(number) != signal.SIG_IGN]
    try:
        try:
            sys.unraisablehook = _repeat_lost_interrupt
            for number in signals:
                signal.signal(number, interrupt)
            _prepare_streams()
            from foveate.cli.commands import commands

            commands()
        finally:
            for number in signals:
                signal.signal(number, signal.SIG_DFL)
            _drop_unwritten()
    except BaseException:
        # Compiled code that is interrupted may raise some other error, such as an ImportError.
        if not heard:
            raise
        warnings.simplefilter("ignore")  # Amaranth would list each part of a half-built design
        sys.exit(INTERRUPTED)


def _repeat_lost_interrupt(lost: Any) -> None:
    """Python drops what is raised in a finaliser, or in a callback from LLVM."""
    if issubclass(lost.exc_type, KeyboardInterrupt):
        retry = threading.Timer(_RETRY_SECONDS, os.kill, (os.getpid(), signal.SIGTERM))
        retry.daemon = True
        retry.start()
    else:
        sys.__unraisablehook__(lost)


def _prepare_streams() -> None:
    sys.stderr = sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be Unicode


def _drop_unwritten() -> None:
    """Or Python would try a full or broken stream again as it exits, and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
