"""Write a run's files into its folder with their provenance, and replace no file of the user's."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from foveate.runs import records
from foveate.runs.manifest import MANIFEST, Provenance, digest, manifest_after, software_versions
from foveate.runs.ownership import FAILURE_FILE, REPORT, OverwriteGuard, with_checksum
from foveate_model.support.folders import locked, own_inputs, require_writable, staged

FAILED_DECK, FAILED_LOG = "failed.cir", "failed.log"

_command_line: ContextVar[str | None] = ContextVar("command_line", default=None)


@contextmanager
def invoked_with(arguments: Sequence[str]) -> Iterator[None]:
    """Within this, folders are written by `foveate` with these arguments."""
    token = _command_line.set(shlex.join(["foveate", *arguments]))
    try:
        with own_inputs():
            yield
    finally:
        _command_line.reset(token)


def require_replaceable(
    folder: str | os.PathLike[str] | None,
    command: str,
    files: Iterable[str] = (),
    *,
    temporary: bool = False,
) -> None:
    """Refuse, before the work, a folder where `command` could not put its result and `files`."""
    if folder is not None:
        OverwriteGuard(Path(folder)).require([MANIFEST, *files, records.result_file(command)])
    require_writable(folder, temporary=temporary)


@contextmanager
def recorded(
    folder: Path, command: str, outdates: Iterable[str] = (), reads: Sequence[str] = ()
) -> Iterator[Path]:
    """`staged`, for a block that writes the result of `command`. It adds the run's provenance.

    It replaces only Foveate's own files, and of those in `outdates` removes only such. `reads`
    names the files of `folder` that the result is about.
    """
    name, removed = records.result_file(command), list[str]()
    OverwriteGuard(folder).require([MANIFEST, name])
    with ExitStack() as lock, staged(folder, removed, last=name, first=MANIFEST) as scratch:
        files = {file: digest(folder / file) for file in reads}
        yield scratch
        written = sorted(x.relative_to(scratch) for x in scratch.rglob("*") if x.is_file())
        files |= {file.as_posix(): digest(scratch / file) for file in written}
        run = Provenance(
            command=command,
            command_line=_command_line.get(),
            finished=datetime.now(UTC).isoformat(timespec="seconds"),
            versions=software_versions(command, records.read(scratch / name)),
            files=files,
            reads=reads,
        )
        lock.enter_context(locked(folder))
        # Again, since a file may have come or changed during the work.
        (guard := OverwriteGuard(folder)).require([MANIFEST, *map(str, written)])
        outdated = {*outdates, *(str(file.with_name(REPORT)) for file in written)}
        if FAILED_LOG in outdated:
            outdated.update(failure_files(folder))
        removed += [file for file in sorted(outdated) if guard.why_protected(file) is None]
        gone = {*removed, *map(str, written)}
        (scratch / MANIFEST).write_text(manifest_after(folder, run, gone))


def require_report_replaceable(folder: Path) -> None:
    OverwriteGuard(folder).require([REPORT], remedy="move it away")
    require_writable(folder)


def write_report(folder: Path, html: bytes) -> None:
    with staged(folder) as scratch:
        (scratch / REPORT).write_bytes(with_checksum(html, ".html"))
        require_report_replaceable(folder)


def keep_failure(folder: Path, log: bytes, deck: bytes | None = None) -> Path:
    """Save a failed tool's log, and give its path. Any deck lies beside it, with the suffix .cir.

    The log is failed.log, or failed-2.log and so on where the user has a file of that name.
    """
    guard = OverwriteGuard(folder)
    stems = ("failed" if k == 1 else f"failed-{k}" for k in count(1))
    stem = next(x for x in stems if not any(map(guard.why_protected, (f"{x}.log", f"{x}.cir"))))
    with staged(folder, [f"{stem}.cir"]) as scratch:
        for suffix, content in ((".log", log), (".cir", deck)):
            if content is not None:
                (scratch / (stem + suffix)).write_bytes(with_checksum(content, suffix))
    return folder / f"{stem}.log"


def failure_files(folder: Path) -> list[str]:
    return sorted(x.name for x in folder.glob("failed*") if FAILURE_FILE.fullmatch(x.name))
