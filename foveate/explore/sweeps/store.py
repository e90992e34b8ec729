"""A sweep's finished points, in an SQLite file that survives a kill at any moment."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from foveate.explore.chip_models import RunRecord
from foveate_model.support.errors import InputError

FILE = "points.sqlite"
FORMAT_VERSION = 2
"""Version 1 has no measurements, and its runs lack `taus` and `steps`."""

_REMEDIES = {
    "SQLITE_BUSY": "another sweep is using it; wait for that one, or choose another folder",
    "SQLITE_FULL": "the disk is full; make room, and run the same command to resume",
    "SQLITE_NOTADB": "it is damaged; move it away to start afresh",
    "SQLITE_CORRUPT": "it is damaged; move it away to start afresh",
}


class PointStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: str) -> RunRecord | None:
        return None if (run := self.measurement(key)) is None else RunRecord(**run)

    def add(self, key: str, run: RunRecord) -> None:
        self.add_measurement(key, vars(run))

    def measurement(self, key: str) -> Any:
        """The fields that were stored under that key, or None."""
        row = self._database.execute("SELECT run FROM points WHERE key = ?", [key]).fetchone()
        return None if row is None else json.loads(row[0])

    def add_measurement(self, key: str, fields: Mapping[str, Any]) -> None:
        text = json.dumps(fields, default=lambda array: array.tolist())
        self._database.execute("INSERT INTO points VALUES (?, ?)", [key, text])


@contextmanager
def opened(folder: Path) -> Iterator[PointStore]:
    """The folder's store, which no other sweep can open meanwhile."""
    folder.mkdir(exist_ok=True)
    path = folder / FILE
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            _prepare(database, path)
            yield PointStore(database)
    except sqlite3.Error as error:
        usual = f"cannot write there ({error}); check the disk's room and the folder's permissions"
        raise InputError(f"{path}: {_REMEDIES.get(error.sqlite_errorname, usual)}") from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this Foveate reads up to {FORMAT_VERSION}; "
            "upgrade it"
        )
    tables = {name for (name,) in database.execute("SELECT tbl_name FROM sqlite_master")}
    columns = [column[1] for column in database.execute("PRAGMA table_info(points)")]
    if tables and not (version and columns == ["key", "run"]):
        raise InputError(f"{path} is not a sweep's store; move it away, or choose another folder")
    # A point is safe from a kill once it is in the log, without waiting for the disk.
    database.executescript(f"""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        BEGIN EXCLUSIVE;
        CREATE TABLE IF NOT EXISTS points (key TEXT PRIMARY KEY, run TEXT NOT NULL);
        PRAGMA user_version = {FORMAT_VERSION};
        COMMIT;
    """)
