"""Where a co-simulation works, and what it leaves in the user's folder."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from foveate.build.verilog import verilog_files
from foveate.plots.names import ANSWER_PICTURE, SOLVE_PICTURES
from foveate.runs.provenance import FAILED_DECK, FAILED_LOG, recorded
from foveate.verify.cosim.circuit import DECK
from foveate.verify.cosim.monitor import FILE, TRACE, WAVES
from foveate.verify.cosim.result import PICTURE
from foveate_model import storage
from foveate_model.machines.machine import Machine
from foveate_model.support.folders import temporary_folder
from foveate_spice.generators.arrays import netlist

_OUTDATED = (
    *(*SOLVE_PICTURES, PICTURE, storage.RUN_FILE, WAVES, TRACE),
    *(netlist.FILE, netlist.FLAT_FILE, DECK, FAILED_DECK, FAILED_LOG),
)


def cosim_files(machine: Machine, *, is_analog: bool, waves: bool = False) -> list[str]:
    """All that a co-simulation of this machine may leave."""
    files = [*verilog_files(machine), FILE, "visits.csv", ANSWER_PICTURE, storage.RUN_FILE]
    if is_analog:
        files += [DECK, PICTURE, *(netlist.FILE, netlist.FLAT_FILE) * machine.is_paged]
    return files + [WAVES, TRACE] * waves


@contextmanager
def workspace(folder: Path, sources: Mapping[str, str]) -> Iterator[tuple[Path, Path]]:
    """Yield a scratch folder for the tools, and one whose files go into `folder` on success.

    Both hold the `sources`. Verilator's makefile cannot work in every folder that a user may name.
    """
    with recorded(folder, "cosim", _OUTDATED) as kept, temporary_folder() as scratch:
        for place in (scratch, kept):
            for file, text in sources.items():
                (place / file).write_bytes(text.encode())
        yield scratch, kept


def keep(scratch: Path, kept: Path, *, waves: bool) -> None:
    """Move over what the bench has left for the user."""
    for file in (DECK, *(WAVES, TRACE) * waves):
        if (scratch / file).exists():
            shutil.move(scratch / file, kept)
