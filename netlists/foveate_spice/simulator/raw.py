"""Reading ngspice's waveforms from its raw file, only if they are whole."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from foveate_model.support.types import Floats


class Waveforms:
    """The transient analysis of a raw file."""

    def __init__(self, names: Sequence[str], table: Floats) -> None:
        self._columns = {name: k for k, name in enumerate(names)}
        self._table = table
        self.times: Floats = table[:, 0]

    def last_volts(self) -> dict[str, float]:
        """Of each node that was saved, within subcircuits too, but for a device's inner ones."""
        nodes = [x[2:-1] for x in self._columns if x.startswith("v(") and "#" not in x]
        return dict(zip(nodes, self.volts(nodes, slice(-1, None))[0], strict=True))

    def has(self, node: str) -> bool:
        return f"v({node})" in self._columns

    def volts(self, nodes: Iterable[str], rows: slice = slice(None)) -> Floats:
        """One column for each node."""
        return self._table[rows][:, [self._columns[f"v({node})"] for node in nodes]]

    def amperes(self, source: str) -> Floats | None:
        """Into the plus pin of the voltage source `V<source>`, if that was saved."""
        column = self._columns.get(f"i(v{source})")
        return None if column is None else self._table[:, column]


def read_raw(path: Path) -> Waveforms | None:
    """The first transient analysis in a binary raw file, unless it is missing or cut short."""
    with path.open("rb") as file:
        while header := _header(file):
            points = re.search(r"^No\. Points: *(\d+)", header, re.MULTILINE)
            names = re.findall(r"^\t\d+\t(\S+)\t", header, re.MULTILINE)
            if points is None or not names:
                break
            count = int(points[1]) * len(names) * (2 if "Flags: complex" in header else 1)
            if 8 * count > path.stat().st_size - file.tell():
                break
            table = np.fromfile(file, dtype=np.float64, count=count)
            if names[0] == "time":
                return (
                    Waveforms(names, table.reshape(-1, len(names)))
                    if np.isfinite(table).all()
                    else None
                )
    return None


def _header(file: BinaryIO) -> str | None:
    lines: list[bytes] = []
    for line in iter(file.readline, b""):
        if line.strip() == b"Binary:":
            return b"".join(lines).decode(errors="replace")
        lines.append(line)
    return None
