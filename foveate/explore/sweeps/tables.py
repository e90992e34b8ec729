"""A sweep's rows as CSV, for pandas or a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

Row = Mapping[str, Any]

DESIGNS, RUNS = "designs.csv", "runs.csv"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def machine_label(row: Row) -> str:
    return f"{row['array']} {row['machine']}"


def write_table(path: Path, settings: Sequence[str], rows: Iterable[Row]) -> None:
    """A design leaves empty those of the `settings` that do not apply to it."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer, columns = csv.writer(file), None
        for row in rows:
            if columns is None:
                writer.writerow(columns := list(dict.fromkeys(["design", *settings, *row])))
            writer.writerow(_inert(row.get(name)) for name in columns)


def _inert(cell: Any) -> Any:
    """A spreadsheet would take a file called `=…` for a formula. `./=…` names the same file."""
    return f"./{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
