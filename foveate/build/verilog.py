"""Write a machine's Verilog into a folder."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveate.build.design import Design, design_of
from foveate.build.sequencing import TOP, sequencer_title, sequencer_verilog
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import Result, reading_of
from foveate_hdl.sequencer.top import Sequencer
from foveate_hdl.sources import sources
from foveate_hdl.streaming_top import StreamingTop
from foveate_hdl.top import Top
from foveate_model.machines.build import Build
from foveate_model.machines.machine import Machine
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.problems.formulations import Solvable


@dataclass(frozen=True, kw_only=True)
class VerilogResult(Result):
    """The result of `write_verilog`: its `files` within `folder`, and the `top` module's name."""

    folder: Path
    files: tuple[str, ...]
    top: str
    _title: str

    def _summary(self) -> list[str]:
        names = ", ".join(self.files)
        return [self._title, f"wrote {names} in {self.folder}, with top module {self.top}"]


def verilog_files(machine: Machine) -> tuple[str, ...]:
    """The names of a machine's sources, the Verilog first. They are known before it is built."""
    stem = f"foveate_{machine.kind}"
    return (f"{stem}.v", f"{stem}.h", "registers.md") if machine.is_programmable else (f"{TOP}.v",)


def top_of(design: Design) -> Top | StreamingTop:
    """The top module of a machine with a host port."""
    hosted = design.hosted
    return Top(build=hosted) if isinstance(hosted, Build) else StreamingTop(machine=hosted)


def verilog_sources(design: Design) -> tuple[Top | StreamingTop | Sequencer, str, dict[str, str]]:
    """The top module, a line that describes it, and the text of each file by name."""
    if isinstance(timetable := design.hardware, Timetable):
        sequencer = Sequencer(timetable=timetable)
        return sequencer, sequencer_title(timetable), {f"{TOP}.v": sequencer_verilog(sequencer)}
    top = top_of(design)
    return top, str(design), sources(top)


def write_verilog(
    machine: str | Design,
    folder: str | os.PathLike[str],
    *,
    problem: Solvable | None = None,
    **options: Any,
) -> VerilogResult:
    """Write a `Design`, or a machine such as "torus:8x8" with its options, into `folder`.

    The machine "full" is the sequencer of the `problem`'s own circuit.
    """
    started, design = time.perf_counter(), design_of(machine, {"problem": problem, **options})
    require_replaceable(folder, "verilog", verilog_files(design.machine))
    _, title, files = verilog_sources(design)
    result = VerilogResult(
        seconds=time.perf_counter() - started,
        read=reading_of(design.problem),
        folder=Path(folder),
        files=tuple(files),
        top=Path(next(iter(files))).stem,
        _title=title,
    )
    with recorded(result.folder, "verilog") as scratch:
        for file, text in (files | {records.RESULT: result.to_json()}).items():
            (scratch / file).write_bytes(text.encode())
    return result
