"""The runs stored in a folder. A run gives only the files that it wrote, and only if unchanged."""

import csv
import io
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from foveate.reporting.page import Block, Paragraph, Picture
from foveate.runs import records
from foveate.runs.manifest import MANIFEST, Manifest, Provenance, digest
from foveate_model import storage
from foveate_model.machines import parse_machine
from foveate_model.machines.machine import Machine
from foveate_model.support.errors import InputError

_MOST_PICTURE_BYTES = 4_000_000


class StoredRun:
    """One run's result and files. `warnings` names each file that was asked for and has changed.

    A `check` and the run that wrote its deck are `paired` with each other.
    """

    def __init__(self, folder: Path, provenance: Provenance) -> None:
        self.folder, self.provenance = folder, provenance
        self.result_file = records.result_file(provenance.command)
        self.record = records.read(folder / self.result_file)
        self.warnings: dict[str, str] = {}
        self.paired: StoredRun | None = None
        self._prefix = ""

    @property
    def machine(self) -> Machine:
        return parse_machine(self.record.get("machine", "full"))

    @property
    def deck_was_edited(self) -> bool:
        """Whether the paired run had another deck."""
        runs = self, self.paired or self
        return len({run.provenance.files.get(self.record["deck"]) for run in runs}) > 1

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The contents of run.npz, if the run has one."""
        return storage.load(self.folder) if self.file(storage.RUN_FILE) else {}

    def is_intact(self, name: str) -> bool:
        path = self.folder / name
        try:
            return path.is_file() and digest(path) == self.provenance.files.get(name)
        except OSError:
            return False

    def file(self, name: str) -> Path | None:
        if name not in self.provenance.files:
            return None
        if self.is_intact(name):
            return self.folder / name
        how = "has changed since the run" if (self.folder / name).exists() else "is missing"
        name = self._prefix + name
        self.warnings[name] = f"{name} {how}, so nothing here is drawn from it"
        return None

    def text(self, name: str) -> str | None:
        path = self.file(name)
        return path.read_text(encoding="utf-8-sig", errors="replace") if path else None

    def table(self, name: str) -> list[dict[str, Any]]:
        """The rows of a CSV file, with their numbers and booleans parsed."""
        rows = csv.DictReader(io.StringIO(self.text(name)))
        return [{column: _parsed(cell) for column, cell in row.items()} for row in rows]

    def picture(self, name: str, caption: str) -> Block | None:
        if (path := self.file(name)) is None:
            return None
        if (size := path.stat().st_size) > _MOST_PICTURE_BYTES:
            return Paragraph(f"{name} takes {size / 1e6:.1f} MB, so it is left in the folder.")
        return Picture(path.read_bytes(), caption)

    def within(self, name: str) -> "StoredRun | None":
        """The run that this one made in a subfolder, unless another has replaced it."""
        if not (self.file(f"{name}/{MANIFEST}") and self.file(f"{name}/{records.RESULT}")):
            return None
        inner = runs_in(self.folder / name)[0]
        inner.warnings, inner._prefix = self.warnings, f"{name}/"
        return inner


def runs_in(folder: Path) -> list[StoredRun]:
    """A check first, since its verdict is on the deck as it was last tried. Then the newest."""
    if not (folder / MANIFEST).exists():
        fault = f"has no {MANIFEST}" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {fault}; name a folder that a command has written with -o")
    runs = {x.command: StoredRun(folder, x) for x in reversed(Manifest.read(folder).runs)}
    if (check := runs.get("check")) and (spice := runs.get("spice")) and "deck" in spice.record:
        check.paired, spice.paired = spice, check
    return sorted(runs.values(), key=lambda run: run is not check)


def _parsed(cell: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(cell)
    return {"": None, "True": True, "False": False}.get(cell, cell)
