"""Running a deck in ngspice, and reading its waveforms only if they are whole."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from foveate_model.errors import ToolError
from foveate_model.tools import run_tool
from foveate_model.types import Floats, Progress

_COMPLAINT = re.compile(
    r"error|too small|singular|abort|unknown|unable|no such|fatal|not found", re.IGNORECASE
)
_DIVERGED = re.compile(r"timestep too small|singular matrix|iteration limit", re.IGNORECASE)
_CONVERGENCE = (
    ". It did not converge: smooth any jump in the parts that you supplied or edited, "
    "and give each of their nodes a path to ground"
)


class Waveforms:
    """The transient analysis of a raw file."""

    def __init__(self, names: Sequence[str], table: Floats) -> None:
        self._columns = {name: k for k, name in enumerate(names)}
        self._table = table
        self.times: Floats = table[:, 0]

    def has(self, node: str) -> bool:
        return f"v({node})" in self._columns

    def volts(self, nodes: Iterable[str], rows: slice = slice(None)) -> Floats:
        """One column for each node."""
        return self._table[rows][:, [self._columns[f"v({node})"] for node in nodes]]

    def amperes(self, source: str) -> Floats | None:
        """Into the plus pin of the voltage source `V<source>`, if that was saved."""
        column = self._columns.get(f"i(v{source})")
        return None if column is None else self._table[:, column]


def simulate(
    deck: Path,
    raw: Path,
    log: Path,
    *,
    nodes: Iterable[str],
    end: float,
    timeout: float,
    progress: Progress,
) -> Waveforms:
    """Run `deck` in its own folder. It must save `nodes` and reach the time `end`."""

    def report() -> None:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - 200))
            reached = re.findall(rb"Reference value : +(\d\.\d+e[-+]\d\d)", file.read())
        progress("ngspice", float(reached[-1]) / end if reached else 0.0)

    # Relative names keep the user's path, and whatever is in it, from ngspice's own parser.
    status = run_tool(
        ["ngspice", "-b", "-n", "-r", os.path.relpath(raw, deck.parent), deck.name],
        folder=deck.parent,
        log=log,
        timeout=timeout,
        # Its second thread for transistors spins, and on a busy machine slows it severalfold.
        environment={"SPICE_ASCIIRAWFILE": "0", "OMP_THREAD_LIMIT": "1"},
        while_waiting=report,
    )
    if status != 0:
        how = f"with status {status}" if status > 0 else f"on signal {-status}"
        raise _failure(f"stopped {how}", log)
    waveforms = read_raw(raw) if raw.exists() else None
    if waveforms is None or not waveforms.times.size:
        raise _failure("wrote no whole transient analysis", log)
    if not waveforms.times[-1] >= end * (1 - 1e-9):
        raise _failure(f"stopped at {waveforms.times[-1]:.6g} s of {end:.6g} s", log)
    if missing := [node for node in nodes if not waveforms.has(node)]:
        raise _failure(f"did not save the node {missing[0]}", log)
    return waveforms


def _failure(what: str, log: Path) -> ToolError:
    lines = [" ".join(line.split()) for line in log.read_text(errors="replace").splitlines()]
    lines = [line for line in lines if line and "measure" not in line.lower()]
    first = next((k for k, line in enumerate(lines) if _COMPLAINT.search(line)), None)
    # An error's heading ends in a colon, and the offending line and the reason follow it.
    cause = (
        lines[-1:]
        if first is None
        else lines[first : first + (3 if lines[first][-1] == ":" else 1)]
    )
    is_relevant = cause and (first is not None or "status" in what)
    message = f"ngspice {what}" + (f": {' '.join(cause):.300}" if is_relevant else "")
    return ToolError(message + (_CONVERGENCE if any(map(_DIVERGED.search, lines)) else ""))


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
