"""The errors that users see. Each message names the cause, the offending value and the remedy."""

import errno
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# What Python and the loader say when there is no room for a thread's stack or for a library.
_NO_ROOM = ("can't start new thread", "failed to map segment", "cannot allocate memory")


class FoveateError(Exception):
    """Base of the errors that Foveate raises on purpose."""


class InputError(FoveateError, ValueError):
    """A file, an option or an objective is wrong."""


class WriteError(InputError):
    """A disk is full, or a folder cannot be written."""


class OutOfMemoryError(InputError, MemoryError):
    """The problem needs more memory than this process can have."""


class ToolError(FoveateError, RuntimeError):
    """An outside tool is missing or failed."""


@contextmanager
def explaining_memory() -> Iterator[None]:
    """Turn each way of running out of memory into an `OutOfMemoryError`. Decorates too."""
    try:
        yield
    except FoveateError:
        raise
    except (MemoryError, OSError, RuntimeError, ImportError) as error:
        if not (
            isinstance(error, MemoryError)
            or getattr(error, "errno", None) == errno.ENOMEM
            or any(words in str(error).lower() for words in _NO_ROOM)
        ):
            raise
        detail = f" ({str(error).strip():.200})" if str(error) else ""
        raise OutOfMemoryError(
            f"out of memory{detail}; use a smaller problem or fewer threads, "
            "or allow this process more memory"
        ) from None


def install_advice(extra: str) -> str:
    """How to add an optional extra. It names this Python, whose pip finds Foveate installed."""
    return f"run `{shlex.quote(sys.executable)} -m pip install 'foveate[{extra}]'`"
