"""Write a machine's Verilog into a folder."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveate.build.design import Design
from foveate.build.sequencing import TOP, sequencer_files
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import Result, reading_of
from foveate_hdl.sources import sources
from foveate_hdl.top import Top
from foveate_model.machines import parse_machine
from foveate_model.problems.formulations import Solvable
from foveate_model.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class VerilogResult(Result):
    """What `write_verilog` wrote. `files` are relative to `folder`; `top` is the top module."""

    folder: Path
    files: tuple[str, ...]
    top: str
    _title: str

    def _summary(self) -> list[str]:
        names = ", ".join(self.files)
        return [self._title, f"wrote {names} in {self.folder}, with top module {self.top}"]


def verilog_files(kind: str) -> tuple[str, ...]:
    """The names of the sources for a kind of machine, which are known before it is built."""
    if kind == "full":
        return (f"{TOP}.v",)
    return f"foveate_{kind}.v", f"foveate_{kind}.h", "registers.md"


def write_verilog(
    machine: str, folder: str | os.PathLike[str], *, problem: Solvable | None = None, **options: Any
) -> VerilogResult:
    """Write a machine such as "torus:8x8", and `result.json`, into `folder`.

    The options are `Design`'s. The machine "full" is the sequencer of the `problem`'s own circuit.
    """
    started = time.perf_counter()
    if (kind := parse_machine(str(machine)).kind) == "full":
        if problem is None:
            raise InputError("the full machine's Verilog is its problem's sequencer; give a FILE")
        require_replaceable(folder, "verilog", verilog_files(kind))
        name, title, files = sequencer_files(problem, **options)
    else:
        build = Design(machine, problem=problem, **options).build
        require_replaceable(folder, "verilog", verilog_files(kind))
        top = Top(build=build)
        name, title, files = top.name, str(top.build), sources(top)
    result = VerilogResult(
        seconds=time.perf_counter() - started,
        read=reading_of(problem),
        folder=Path(folder),
        files=tuple(files),
        top=name,
        _title=title,
    )
    with recorded(result.folder, "verilog") as scratch:
        for file, text in files.items():
            (scratch / file).write_bytes(text.encode())
        (scratch / records.RESULT).write_text(result.to_json())
    return result
