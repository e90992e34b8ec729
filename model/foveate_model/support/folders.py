"""Writing results whole or not at all, in scratch folders that leave nothing behind."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path

from foveate_model.support.errors import InputError, ToolError, WriteError
from foveate_model.support.interrupts import uninterrupted

LEAST_ROOM = 256 * 1024
"""In bytes. A disk with less counts as full."""

_STAGING = ".staging-foveate-"

_process_inputs: set[tuple[int, ...]] = set()
_inputs = ContextVar("inputs", default=_process_inputs)


@contextmanager
def staged(
    folder: Path, outdates: Iterable[str] = (), last: str = "result.json", first: str = ""
) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    The files named in `outdates` describe what is replaced, and are removed then. The file `last`
    leaves first and arrives last, so that whoever finds it can rely on the files it names. The file
    `first` does the opposite. What may be replaced is for the caller to decide.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _scratch(folder, _STAGING) as scratch:
            yield scratch
            with uninterrupted():
                _exchange(scratch, folder, outdates, last, first)
    except OSError as error:
        # A run within another's staging folder is known to the user by the outer one's name.
        named = Path(*takewhile(lambda part: not part.startswith(_STAGING), folder.parts))
        raise unwritable(named, error, "choose another folder") from error


def require_writable(folder: str | os.PathLike[str] | None, *, temporary: bool = False) -> None:
    """Refuse a bad folder, if one is named, before the work. Likewise the `temporary` one."""
    if temporary:
        with temporary_folder():
            pass
    if folder is None:
        return
    is_new = not os.path.lexists(folder)
    with staged(Path(folder)):
        pass
    # The work may yet be refused, and should then leave no empty folder. Its parents stay, since
    # another run may be making its own there.
    if is_new:
        with suppress(OSError):
            Path(folder).rmdir()


def note_input(path: str | os.PathLike[str]) -> None:
    """Mark a file as one that a run reads, so that the run will not replace or remove it."""
    if identity := _identity(path):
        _inputs.get().add(identity)


def is_input(path: Path) -> bool:
    return _identity(path) in _inputs.get()


@contextmanager
def own_inputs() -> Iterator[None]:
    """For a run that reads all its inputs. Outside one, they are those of the whole process."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def _identity(path: str | os.PathLike[str]) -> tuple[int, ...]:
    """The same by whatever name or link the file is reached, until it changes."""
    try:
        found = Path(path).stat()
    except (OSError, ValueError):
        return ()
    return found.st_dev, found.st_ino, found.st_mtime_ns, found.st_size


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One process at a time, on the file systems that can lock a folder."""
    with ExitStack() as on_leaving:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            on_leaving.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def clear_staging(folder: Path) -> None:
    """Remove what killed runs have left. No other run may be writing there."""
    for scratch in folder.glob(f"{_STAGING}*"):
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """In TMPDIR. Python alone would pass over a bad one in silence, and fill some other disk."""
    place, is_elsewhere = Path(os.environ.get("TMPDIR") or "/tmp").absolute(), False
    try:
        with _scratch(place, "foveate-") as scratch:
            try:
                yield scratch
            except OSError as error:
                is_elsewhere = not _is_at_fault(scratch, error)
                raise
    except OSError as error:
        if is_elsewhere:
            raise
        raise unwritable(place, error, "set TMPDIR to another folder") from error


def require_room(folder: Path) -> None:
    """By writing, since the disk's own figure leaves out quotas. Raises the `OSError`."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(LEAST_ROOM))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error


def unwritable(place: object, error: OSError, otherwise: str) -> WriteError:
    first = {
        errno.ENOSPC: "make room on that disk, or ",
        errno.EDQUOT: "make room on that disk, or ",
        errno.EACCES: "change its permissions, or ",
    }.get(error.errno or 0, "")
    remedy = "raise `ulimit -f`" if error.errno == errno.EFBIG else first + otherwise
    return WriteError(f"{place}: cannot write there ({error.strerror or error}); {remedy}")


def _is_at_fault(scratch: Path, error: OSError) -> bool:
    """The block may write elsewhere too, and a write that fails does not name its file."""
    if named := error.filename2 or error.filename:  # the second is the target of a copy
        return Path(str(named)).is_relative_to(scratch)
    try:
        require_room(scratch)
    except OSError:
        return True
    return error.errno == errno.EFBIG


@contextmanager
def _scratch(parent: Path, prefix: str) -> Iterator[Path]:
    with ExitStack() as on_leaving:
        with uninterrupted():
            scratch = Path(tempfile.mkdtemp(dir=parent, prefix=prefix)).absolute()
            on_leaving.callback(_remove, scratch)
        require_room(scratch)
        try:
            yield scratch
        except (ValueError, LookupError, ToolError) as error:
            if not isinstance(error, InputError):
                require_room(scratch)  # a file that a tool could not finish may be the cause
            raise


def _remove(scratch: Path) -> None:
    with uninterrupted():
        # Twice, since a tool that is being killed may add a file meanwhile.
        for _ in range(2):
            shutil.rmtree(scratch, ignore_errors=True)


def _exchange(scratch: Path, folder: Path, outdates: Iterable[str], last: str, first: str) -> None:
    """All the old files leave before a new one comes, so even a kill cannot mix two runs."""
    new = [x.relative_to(scratch) for x in scratch.rglob("*") if x.is_file()]
    new.sort(key=lambda x: (x.name != first, -len(x.parts), x.name == last))
    old = dict.fromkeys(folder / file for file in (*new[::-1], *map(Path, outdates)))
    aside = Path(tempfile.mkdtemp(dir=scratch))
    leaving = [(x, aside / str(k)) for k, x in enumerate(old) if x.is_file()]
    # A record among the outdated files must not outlast what it describes either.
    leaving.sort(key=lambda move: (move[0].name == first, move[0].suffix != Path(last).suffix))
    with ExitStack() as undoing:
        for source, target in (*leaving, *((scratch / x, folder / x) for x in new)):
            if target.is_dir():
                raise IsADirectoryError(errno.EISDIR, f"{target.name} is a folder")
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            undoing.callback(target.replace, source)
        undoing.pop_all()
