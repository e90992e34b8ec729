"""Write a machine's Verilog into a folder, with all that goes with it."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveate.build.design import Design, design_of, given
from foveate.build.recording import record_load
from foveate.build.self_test import bench_run
from foveate.build.sequencing import TOP, sequencer_title, sequencer_verilog
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import Result, reading_of
from foveate_hdl.host.register_map import AddressMap, RegisterMap
from foveate_hdl.host.streaming_map import StreamingMap
from foveate_hdl.lib.verilog.names import require_module_name
from foveate_hdl.sequencer.top import Sequencer
from foveate_hdl.soc.buses import BUSES, USUAL_BUS
from foveate_hdl.soc.testbench import self_checking_bench
from foveate_hdl.sources import DRIVER, DRIVER_FILES, driver_sources, lint_waivers, sources
from foveate_hdl.streaming_top import StreamingTop
from foveate_hdl.top import Top
from foveate_model.machines.build import Build
from foveate_model.machines.compatibility import refuse_options
from foveate_model.machines.machine import Machine
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of

_IMAGE, _BENCH, _WAIVERS = "{}.img", "{}_tb.v", "{}.vlt"


@dataclass(frozen=True, kw_only=True)
class VerilogResult(Result):
    """The result of `write_verilog`: its `files` within `folder`, and the `top` module's name.

    The `seed` is the load image's, if there is one.
    """

    folder: Path
    files: tuple[str, ...]
    top: str
    _title: str

    def _summary(self) -> list[str]:
        names = ", ".join(self.files)
        return [self._title, f"wrote {names} in {self.folder}, with top module {self.top}"]


def usual_top(machine: Machine) -> str:
    return f"foveate_{machine.kind}" if machine.is_programmable else TOP


def verilog_files(machine: Machine, top: str | None = None) -> tuple[str, ...]:
    """The names of a machine's sources, the Verilog first. They are known before it is built."""
    top = top or usual_top(machine)
    return (f"{top}.v", f"{top}.h", "registers.md") if machine.is_programmable else (f"{top}.v",)


def delivered_files(machine: Machine, top: str | None = None, *, image: bool = False) -> list[str]:
    """All that `write_verilog` writes, but for its records."""
    top = top or usual_top(machine)
    names = [*verilog_files(machine, top), _WAIVERS.format(top)]
    if machine.is_programmable:
        names += [_BENCH.format(top), *[_IMAGE.format(top), *DRIVER_FILES] * image]
    return names


def top_of(design: Design) -> Top | StreamingTop:
    """The top module of a machine with a host port."""
    hosted = design.hosted
    return Top(build=hosted) if isinstance(hosted, Build) else StreamingTop(machine=hosted)


def address_map(design: Design) -> AddressMap:
    hosted = design.hosted
    return RegisterMap(hosted) if isinstance(hosted, Build) else StreamingMap(hosted)


def verilog_sources(
    design: Design, name: str | None = None
) -> tuple[Top | StreamingTop | Sequencer, str, dict[str, str]]:
    """The top module, a line that describes it, and the text of each of the `verilog_files`."""
    name = name or usual_top(design.machine)
    if isinstance(timetable := design.hardware, Timetable):
        sequencer = Sequencer(timetable=timetable)
        text = sequencer_verilog(sequencer, name)
        return sequencer, sequencer_title(timetable), {f"{name}.v": text}
    top = top_of(design)
    return top, str(design), sources(top, design.keywords, name)[1]


def write_verilog(
    machine: str | Design,
    folder: str | os.PathLike[str],
    *,
    problem: Solvable | None = None,
    top: str | None = None,
    bus: str | None = None,
    interrupt: bool = False,
    attention: str | None = None,
    visits: int | None = None,
    dwell: float | None = None,
    cycles: int | None = None,
    seed: int | None = None,
    clocks: int | None = None,
    **options: Any,
) -> VerilogResult:
    """Write a `Design`, or a machine such as "torus:8x8" with its options, into `folder`.

    Every module's name begins with `top`. The `bus` is "wishbone" or "axi-lite", which always has
    the `interrupt`. With a `problem`, or a `Design` that was made for one, it also writes the load
    image of a run, whose options are `Driver.load`'s, and a C driver.
    The machine "full" is the sequencer of the `problem`'s own circuit.
    """
    started, design = time.perf_counter(), design_of(machine, options, problem=problem)
    problem = formulate(problem) if design is machine and problem is not None else design.problem
    name = usual_top(design.machine) if top is None else _require_top(top)
    run = given(attention=attention, visits=visits, dwell=dwell, cycles=cycles)
    run |= given(seed=seed, clocks=clocks)
    if bus is not None and bus not in tuple(BUSES):
        raise InputError(f"the bus is {bus!r:.60}; give {one_of(BUSES)}")
    if not design.machine.is_programmable:
        if design is machine and problem is not design.problem:
            refuse_options("a call with a sequencer's Design", problem=True)
        remedy = "it has no bus, so drop that"
        refuse_options("a sequencer", remedy, bus=bus, interrupt=interrupt, **run)
    if problem is None:
        refuse_options("Verilog with no problem", "that is for the load image of a FILE", **run)
    names = delivered_files(design.machine, name, image=problem is not None)
    require_replaceable(folder, "verilog", names)

    made = _VerilogFiles(name)
    if design.machine.is_programmable:
        made.add_machine(design, bus or USUAL_BUS, interrupt, problem, run)
    else:
        _, made.title, text = verilog_sources(design, name)
        made.files |= text
    result = VerilogResult(
        seed=made.seed,
        seconds=time.perf_counter() - started,
        warnings=tuple(made.warnings),
        read=reading_of(problem),
        folder=Path(folder),
        files=tuple(x for x in names if x in made.files),
        top=name,
        _title=made.title,
    )
    outdated = [x.format(name) for x in (_IMAGE, _BENCH) if x.format(name) not in made.files]
    with recorded(result.folder, "verilog", outdated) as scratch:
        for file, content in (made.files | {records.RESULT: result.to_json()}).items():
            (scratch / file).write_bytes(content.encode() if isinstance(content, str) else content)
    return result


class _VerilogFiles:
    """The `files` for the module `name`, as they are made, with their title and warnings."""

    def __init__(self, name: str) -> None:
        self._name, self.title, self.warnings = name, "", list[str]()
        self.files: dict[str, str | bytes] = {_WAIVERS.format(name): lint_waivers(name)}
        self.seed: int | None = None

    def add_machine(
        self,
        design: Design,
        bus: str,
        interrupt: bool,
        problem: Solvable | None,
        run: Mapping[str, Any],
    ) -> None:
        """The Verilog is of use without a run, so a run that was not asked for may be left out."""
        name, layout, self.title = self._name, address_map(design), str(design)
        if problem is not None:
            try:
                load = record_load(design, layout, problem, **run)
            except InputError as error:
                if run or problem is not design.problem:
                    raise
                self.warnings.append(f"there is no load image, since {error}")
            else:
                self.files |= {_IMAGE.format(name): load.image(), **driver_sources()}
                self.seed, self.warnings = load.seed, load.warnings()
        top, text = sources(top_of(design), design.keywords, name, bus, interrupt)
        self.files |= text
        try:
            test = bench_run(design, layout)
        except InputError as error:
            self.warnings.append(f"there is no testbench, since {error}")
        else:
            bench = self_checking_bench(name, top, layout, BUSES[bus], test)
            self.files[_BENCH.format(name)] = bench


def _require_top(name: str) -> str:
    if require_module_name(name).lower() == DRIVER:
        raise InputError(f"the top module's name is {name!r}, as is the C driver's; give another")
    return name
