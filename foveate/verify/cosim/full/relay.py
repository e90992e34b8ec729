"""Two named pipes, through which the bench asks this process what to do at each event it heeds.

The circuit and the models therefore stay here, and the simulator's Python has little to load.
"""

import os
import select
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

QUESTIONS, ANSWERS = "questions.pipe", "answers.pipe"
"""A question is one byte. An answer is a line with the ADC's code, or an empty one to end."""

_QUIET_SECONDS = 0.2


@contextmanager
def relay(
    folder: Path, answer: Callable[[], int | None], timeout: float
) -> Iterator[Callable[[], None]]:
    """Yield a function that answers the bench until it falls quiet, or `timeout` is over."""
    deadline = time.monotonic() + timeout
    for name in (QUESTIONS, ANSWERS):
        os.mkfifo(folder / name)
    # Opened both ways, a pipe neither waits for the bench nor breaks if that dies.
    with (
        (folder / QUESTIONS).open("r+b", buffering=0) as questions,
        (folder / ANSWERS).open("r+b", buffering=0) as answers,
    ):

        def serve() -> None:
            while time.monotonic() < deadline:
                if not select.select([questions], [], [], _QUIET_SECONDS)[0]:
                    return
                questions.read(1)
                code = answer()
                answers.write(b"\n" if code is None else b"%d\n" % code)

        yield serve
