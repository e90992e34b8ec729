"""The runs that stand in a folder. A run gives only the files that it wrote, as it wrote them."""

from functools import cached_property
from pathlib import Path
from typing import Any

from foveate.reporting.page import Block, Picture, Prose
from foveate.runs import provenance, records
from foveate_model import storage
from foveate_model.support.errors import InputError

_MOST_PICTURE_BYTES = 4_000_000


class StoredRun:
    """`doubts` gathers a sentence for each file that was asked for and is no longer the run's."""

    def __init__(self, folder: Path, made: provenance.Provenance) -> None:
        self.folder, self.made = folder, made
        self.result_file = records.result_file(made.command)
        self.record = records.read(folder / self.result_file)
        self.doubts: dict[str, str] = {}
        self._place = ""

    def is_intact(self, name: str) -> bool:
        path = self.folder / name
        try:
            return path.is_file() and provenance.digest(path) == self.made.files.get(name)
        except OSError:
            return False

    def file(self, name: str) -> Path | None:
        if name not in self.made.files:
            return None
        if self.is_intact(name):
            return self.folder / name
        how = "has changed since the run" if (self.folder / name).exists() else "is missing"
        self.doubts[self._place + name] = (
            f"{self._place}{name} {how}, so nothing here is drawn from it"
        )
        return None

    def picture(self, name: str, caption: str) -> Block | None:
        if (path := self.file(name)) is None:
            return None
        if (size := path.stat().st_size) > _MOST_PICTURE_BYTES:
            return Prose(f"{name} takes {size / 1e6:.1f} MB, so it is left in the folder.")
        return Picture(path.read_bytes(), caption)

    def within(self, name: str) -> "StoredRun | None":
        """The run that this one made in a subfolder, unless another has replaced it."""
        if not (self.file(f"{name}/{provenance.FILE}") and self.file(f"{name}/{records.RESULT}")):
            return None
        inner = runs_in(self.folder / name)[0]
        inner.doubts, inner._place = self.doubts, f"{name}/"
        return inner

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The contents of run.npz, if the run has one."""
        return storage.load(self.folder) if self.file(storage.RUN_FILE) else {}


def runs_in(folder: Path) -> list[StoredRun]:
    """A check first, since its verdict is on the deck as it was last tried. Then the newest."""
    if not (folder / provenance.FILE).exists():
        fault = f"has no {provenance.FILE}" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {fault}; name a folder that a command has written with -o")
    runs = [StoredRun(folder, made) for made in reversed(provenance.read(folder))]
    return sorted(runs, key=lambda run: run.made.command != "check")
