"""Write a paged machine's analog array into a folder, as a subcircuit with its test bench."""

import csv
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveate.build.design import Design, design_of, machine_of
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import Result, reading_of
from foveate.verify.arrays.circuit import design_array
from foveate_model.devices.description import DEFAULT_CELLS, Devices
from foveate_model.machines.compatibility import require_fabric
from foveate_spice.generators.arrays.netlist import FILE, FLAT_FILE, NAME, ArrayNetlist
from foveate_spice.generators.arrays.pin_table import COLUMNS, pin_table
from foveate_spice.generators.arrays.testbench import write_testbench

_TESTBENCH, _PINS = "testbench.cir", "pins.csv"
ARRAY_FILES = (FILE, FLAT_FILE, _TESTBENCH, _PINS)


@dataclass(frozen=True, kw_only=True)
class ArrayResult(Result):
    """What `write_array` wrote. `top` is the subcircuit, and `components` counts its cells."""

    folder: Path
    files: tuple[str, ...]
    top: str
    components: Mapping[str, int]
    tau: float
    seed: int

    def _summary(self) -> list[str]:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.components.items())
        names = ", ".join(self.files)
        return [f"wrote {names} in {self.folder}", f"{self.top}, with τ = {self.tau:g} s: {counts}"]


def write_array(
    machine: str | Design,
    folder: str | os.PathLike[str],
    *,
    cells: str = DEFAULT_CELLS,
    devices: Devices | None = None,
    chip: int = 0,
    seed: int = 0,
    **options: Any,
) -> ArrayResult:
    """Write the array of a `Design`, or of a machine such as "torus:8x8" with its `options`."""
    started = time.perf_counter()
    require_fabric(machine_of(machine))
    hardware = design_of(machine, options, devices=devices)
    require_replaceable(folder, "spice", ARRAY_FILES)
    design = design_array(hardware.build, cells, devices, seed, chip)
    netlist = ArrayNetlist(design)
    files = netlist.files() | {_TESTBENCH: write_testbench(design)}
    result = ArrayResult(
        seed=seed,
        seconds=time.perf_counter() - started,
        read=reading_of(hardware.problem),
        folder=Path(folder),
        files=(*files, _PINS),
        top=NAME,
        components=dict(sorted(netlist.counts.items())),
        tau=design.tau,
    )
    with recorded(result.folder, "spice", outdates=[FLAT_FILE]) as scratch:
        for file, text in files.items():
            (scratch / file).write_text(text, encoding="utf-8")
        with (scratch / _PINS).open("w", newline="", encoding="utf-8") as table:
            csv.writer(table).writerows([COLUMNS, *pin_table(design)])
        (scratch / records.RESULT).write_text(result.to_json())
    return result
