"""Running a deck in ngspice, and saying why if it fails."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from foveate_model.support.errors import ToolError
from foveate_model.support.folders import temporary_folder
from foveate_model.support.tools import run_tool
from foveate_model.support.types import Progress, no_progress
from foveate_spice.emit.spice import deck_text
from foveate_spice.ir.deck import Deck
from foveate_spice.simulator.raw import Waveforms, read_raw

_COMPLAINT = re.compile(
    r"error|too small|abort|unknown|unable|no such|fatal|not found"
    r"|undefined|mismatch|too (few|many)",
    re.IGNORECASE,
)
# ngspice recovers from what it only warns of, and its last words never give the cause.
_ASIDE = re.compile(r"^(warning|note|trying|circuit:)|measure", re.IGNORECASE)
_DIVERGED = re.compile(r"timestep too small|singular matrix|iteration limit", re.IGNORECASE)
_CONVERGENCE = (
    ". It did not converge: smooth any jump in the parts that you supplied or edited, "
    "and give each of their nodes a path to ground"
)


class NgspiceError(ToolError):
    """A failed run, with the bytes of its `deck` and its `log`, whose files may be temporary."""

    def __init__(self, message: str, deck: bytes = b"", log: bytes = b"") -> None:
        super().__init__(message)
        self.deck, self.log = deck, log


def run_bench(deck: Deck, timeout: float) -> Waveforms:
    """Run a small deck, and keep none of its files."""
    with temporary_folder() as scratch:
        return run_deck(deck, scratch / "bench.cir", timeout)


def run_deck(deck: Deck, file: Path, timeout: float, progress: Progress = no_progress) -> Waveforms:
    """Write the deck to `file` and run it. Its raw file and its log lie beside that."""
    file.write_text(deck_text(deck), encoding="utf-8")
    return simulate(file, file, deck.saved, deck.end, timeout, progress)


def simulate(
    deck: Path, stem: Path, nodes: Iterable[str], end: float, timeout: float, progress: Progress
) -> Waveforms:
    """Run `deck` in its own folder, with `stem` as the name of its raw file and its log.

    It must save `nodes` and reach the time `end`.
    """
    raw, log = stem.with_suffix(".raw"), stem.with_suffix(".log")

    def report() -> None:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - 200))
            reached = re.findall(rb"Reference value : +(\d\.\d+e[-+]\d\d)", file.read())
        progress("ngspice", float(reached[-1]) / end if reached else 0.0)

    with _carrying(deck, log):
        # Relative names keep the user's path, and whatever is in it, from ngspice's own parser.
        status = run_tool(
            ["ngspice", "-b", "-n", "-r", os.path.relpath(raw, deck.parent), deck.name],
            folder=deck.parent,
            log=log,
            timeout=timeout,
            # Its second thread for transistors spins, which slows it on a busy machine.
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


@contextmanager
def _carrying(deck: Path, log: Path) -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        if not log.exists():
            raise
        raise NgspiceError(str(error), deck.read_bytes(), log.read_bytes()) from error


def _failure(what: str, log: Path) -> ToolError:
    lines = [" ".join(line.split()) for line in log.read_text(errors="replace").splitlines()]
    lines = [line for line in lines if line and not _ASIDE.search(line)]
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
