"""Overwrite protection: which files of a folder are Foveate's, and which are the user's.

A file is Foveate's while it has the SHA-256 that it was written with. A run's files have theirs in
provenance.json. A report and a failure's log, which change no run's record, end with their own.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from foveate.runs.manifest import MANIFEST, Manifest, digest
from foveate_model.support.errors import InputError
from foveate_model.support.folders import is_input

REPORT = "report.html"
FAILURE_FILE = re.compile(r"failed(-\d+)?\.(cir|log)")

_CHECKSUM_LINES = {".html": "<!-- {} -->", ".cir": "* {}", ".log": "# {}"}
# Release 1's reports have no checksum, and later ones name their generator in this head.
_RELEASE_1_REPORTS = re.compile(
    rb'<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    rb'<meta name="viewport" .*\n<meta http-equiv="Content-Security-Policy" .*\n'
    rb"<title>.* \xc2\xb7 Foveate</title>\n(?s:.*)</main>\n</body>\n</html>\n?"
)


class OverwriteGuard:
    """A check that tells a folder's files that are Foveate's from those that are the user's."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[Path, dict[str, str]] = {}

    def require(
        self, names: Iterable[str], remedy: str = "move it away, or choose another folder"
    ) -> None:
        if faults := list(dict.fromkeys(filter(None, map(self.why_protected, names)))):
            others = "".join(f". Also, {fault}" for fault in faults[1:])
            raise InputError(f"{faults[0]}, and this run would replace it; {remedy}{others}")

    def why_protected(self, name: str) -> str | None:
        """Why a run may not replace or remove this file, or None if it may or there is none."""
        file = Path(name)
        path, places = self._folder / file, [self._folder / x for x in file.parents]
        if file.is_absolute() or ".." in file.parts:
            return f"{path} is outside the folder"
        for place in (*reversed(places[:-1]), path):
            if not os.path.lexists(place):
                return None
            if place.is_symlink():
                return f"{place} is a symbolic link"
            if place is not path and not place.is_dir():
                return f"{place} is not a folder"
        if not path.is_file():
            return f"{path} is {'a folder' if path.is_dir() else 'not a plain file'}"
        if is_input(path):
            return f"{path} has been read as an input"
        try:
            return self._why_not_ours(path, places)
        except OSError as error:
            return f"{path} cannot be read ({error.strerror or error})"

    def _why_not_ours(self, path: Path, places: Sequence[Path]) -> str | None:
        """A file in a subfolder may be in that one's record too."""
        if path.name == MANIFEST:
            is_record = Manifest.read_or_empty(path.parent).runs
            return None if is_record else f"{path} is not a record that this Foveate can read"
        for place in places:
            if place not in self._written:
                self._written[place] = Manifest.read_or_empty(place).written()
        digests = {self._written[x].get(path.relative_to(x).as_posix()) for x in places} - {None}
        if (digests and digest(path) in digests) or _has_own_checksum(path):
            return None
        if digests:
            return f"{path} has changed since Foveate wrote it"
        return f"{path} is not on record as Foveate's"


def with_checksum(content: bytes, suffix: str) -> bytes:
    content += b"" if content.endswith(b"\n") else b"\n"
    note = f"Written by Foveate. SHA-256 of all above: {hashlib.sha256(content).hexdigest()}"
    return content + _CHECKSUM_LINES[suffix].format(note).encode() + b"\n"


def _has_own_checksum(path: Path) -> bool:
    if path.name != REPORT and not FAILURE_FILE.fullmatch(path.name):
        return False
    content = path.read_bytes()
    above = content[: content.rfind(b"\n", 0, -1) + 1]
    return content == with_checksum(above, path.suffix) or bool(
        _RELEASE_1_REPORTS.fullmatch(content)
    )
