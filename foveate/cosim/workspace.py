"""Where a co-simulation works, and what it leaves in the user's folder."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from foveate.circuits.run import FAILED_DECK, FAILED_LOG
from foveate.cosim.circuit import DECK
from foveate.cosim.monitor import TRACE, WAVES
from foveate.cosim.result import PICTURE
from foveate.pictures.names import SOLVE_PICTURES
from foveate.provenance import recorded
from foveate_model import storage
from foveate_model.folders import temporary_folder
from foveate_spice.arrays import netlist

_OUTDATED = (
    *(*SOLVE_PICTURES, PICTURE, storage.RUN_FILE, WAVES, TRACE),
    *(netlist.FILE, netlist.FLAT_FILE, DECK, FAILED_DECK, FAILED_LOG),
)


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
