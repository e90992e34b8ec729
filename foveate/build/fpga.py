"""Routing a machine to an FPGA bitstream, and reporting its resources and clock rate."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveate.build.design import Design, design_of, fpga_defaults, given, machine_of
from foveate.build.verilog import top_of
from foveate.runs import records
from foveate.runs.provenance import FAILED_LOG, keep_failure, recorded, require_replaceable
from foveate.runs.results import Result, reading_of
from foveate_hdl.fpga.flow import TOP, implement
from foveate_hdl.fpga.parts import DEFAULT_TIMEOUT, PARTS, RESOURCES
from foveate_hdl.fpga.target import FAST_BAUDS, USUAL_BAUDS, Target
from foveate_hdl.fpga.timing import CriticalPath, TimingReport
from foveate_hdl.fpga.yowasp import ToolRunner
from foveate_model.machines.compatibility import require_host_port
from foveate_model.support.errors import FoveateError, ToolError, WriteError
from foveate_model.support.folders import note_input, own_inputs
from foveate_model.support.quantities import require_count, require_positive
from foveate_model.support.types import Progress, no_progress

_MOST_SEED = 2**31 - 1
_UNPLACED = "nextpnr chose the pins, so do not load this bitstream; give --pins or --board"


@dataclass(frozen=True, kw_only=True)
class FpgaResult(Result):
    """The result of `build_bitstream`. `bitstream` and `files` are relative to its folder.

    `design` has the keywords of the `Design` that a driver needs, and `available` the part's total
    of each resource. The machine runs at `target_mhz`. On a board that is made from
    `oscillator_mhz`, and `load_command` loads the bitstream.
    """

    seed: int
    design: Mapping[str, Any]
    part: str
    package: str
    fmax_mhz: float
    target_mhz: float
    meets_timing: bool
    critical_path: CriticalPath
    luts: int
    flip_flops: int
    block_rams: int
    dsps: int
    available: Mapping[str, int]
    baud: int
    link: str = "words"
    board: str | None = None
    oscillator_mhz: float | None = None
    load_command: str | None = None
    bitstream: str
    files: tuple[str, ...]
    _folder: Path
    _title: str

    def _summary(self) -> list[str]:
        verdict = "meets" if self.meets_timing else "MISSES"
        usage = (
            f"{getattr(self, name):,} of {self.available[name]:,} {label}"
            for name, label in RESOURCES.items()
        )
        has_pll = self.oscillator_mhz not in (None, self.target_mhz)
        pll = f", made by a PLL from {self.oscillator_mhz:g} MHz" if has_pll else ""
        return [
            self._title,
            "design: " + ", ".join(f"{name} {value}" for name, value in self.design.items()),
            f"on {self.part} in {self.package}: {', '.join(usage)}",
            f"{self.fmax_mhz:.2f} MHz, which {verdict} the target of {self.target_mhz:g} MHz{pll}",
            f"the critical path is from {self.critical_path.start} to {self.critical_path.end}",
            f"wrote {self._folder / self.bitstream}, for {self.baud} baud, in {self.seconds:.0f} s",
            *([f"load it with: {self.load_command}"] if self.load_command else []),
        ]


@own_inputs()
def build_bitstream(
    machine: str | Design,
    folder: str | os.PathLike[str],
    *,
    part: str | None = None,
    board: str | os.PathLike[str] | None = None,
    package: str | None = None,
    pins: str | os.PathLike[str] | None = None,
    mhz: float | None = None,
    baud: int | None = None,
    link: str | None = None,
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
    **options: Any,
) -> FpgaResult:
    """Route a `Design` or a named machine, behind a serial bridge, for a `part` or a `board`.

    A `board` is a name or a .toml file, `pins` a .lpf or .pcf file, and `timeout` the seconds that
    each tool may take. `options` are a named machine's. A design that is too slow for a given `mhz`
    still gets its bitstream, with `meets_timing` false.
    """
    started, folder = time.perf_counter(), Path(folder)
    seed = require_count("the seed", seed, least=0, most=_MOST_SEED)
    timeout = require_positive("the time limit", timeout)
    # A design for no problem keeps the rate that existing hosts open their port at.
    bauds = USUAL_BAUDS if options.get("problem") is None else FAST_BAUDS
    target = Target.choose(
        part=part,
        board=board,
        package=package,
        pins=pins,
        mhz=mhz,
        baud=baud,
        link=link,
        bauds=bauds,
    )
    require_host_port(bare := machine_of(machine))
    defaults = fpga_defaults(bare, target, options.get("problem"))
    design = design_of(machine, options, defaults=defaults)
    keywords = {"machine": machine, **defaults, **given(**options)}
    if pins is not None:
        note_input(pins)
    require_replaceable(folder, "fpga", _files(target), temporary=True)

    with recorded(folder, "fpga", _earlier_results()) as scratch, _keeping_logs(scratch, folder):
        tools = ToolRunner(scratch, timeout, progress)
        made = implement(lambda: top_of(design), target, tools, seed=seed)
        target, fmax_mhz = made.target, made.timing.fmax_mhz
        result = FpgaResult(
            seed=seed,
            read=reading_of(design.problem),
            seconds=time.perf_counter() - started,
            design=design.keywords if design is machine or design.problem else keywords,
            part=target.part.name,
            package=made.package,
            fmax_mhz=fmax_mhz,
            target_mhz=target.mhz,
            meets_timing=fmax_mhz >= target.mhz,
            critical_path=made.timing.critical_path,
            luts=made.used["luts"],
            flip_flops=made.used["flip_flops"],
            block_rams=made.used["block_rams"],
            dsps=made.used["dsps"],
            available=dict(target.part.totals),
            baud=target.baud,
            link=target.link,
            board=target.board.name if target.board else None,
            oscillator_mhz=target.board.oscillator_mhz if target.board else None,
            load_command=_load_command(target, folder / made.bitstream),
            bitstream=made.bitstream,
            files=tuple(sorted(file.name for file in scratch.iterdir())),
            warnings=tuple(_warnings(target, made.timing)),
            _folder=folder,
            _title=str(design),
        )
        (scratch / records.RESULT).write_text(result.to_json())
    return result


def _load_command(target: Target, bitstream: Path) -> str | None:
    if target.board is None:
        return None
    board = ["-b", target.board.loader] if target.board.loader else []
    file = f"./{bitstream}" if str(bitstream).startswith("-") else str(bitstream)
    return shlex.join(["openFPGALoader", *board, file])


def _warnings(target: Target, timing: TimingReport) -> Iterator[str]:
    if timing.untimed_dsps:
        yield (
            f"the clock rate may be too high: nextpnr does not time the multiplier of "
            f"{timing.untimed_dsps[0]}, which has a port with no register; use narrower words"
        )
    if timing.fmax_mhz < target.mhz:
        yield (
            f"the design may fail at {target.mhz:g} MHz; "
            "try another --seed, a slower clock or a smaller machine"
        )
    if not target.pin_files:
        yield _UNPLACED


def _files(target: Target) -> list[str]:
    family = target.part.family
    suffixes = [".v", family.bitstream_suffix, *[f".{family.pin_format}"] * bool(target.pin_files)]
    return [*(TOP + x for x in suffixes), "yosys.log", "nextpnr.log", f"{family.packer}.log"]


def _earlier_results() -> set[str]:
    """What a run for another part may have left, which would not describe this one."""
    families = [part.family for part in PARTS.values()]
    return {FAILED_LOG, *(f"{family.packer}.log" for family in families)} | {
        TOP + family.bitstream_suffix for family in families
    }


@contextmanager
def _keeping_logs(scratch: Path, folder: Path) -> Iterator[None]:
    """After a failure, save the log of the last tool that ran."""
    try:
        yield
    except WriteError:
        raise
    except FoveateError as error:
        if logs := sorted(scratch.glob("*.log"), key=lambda log: log.stat().st_mtime_ns):
            kept = keep_failure(folder, logs[-1].read_bytes())
            if isinstance(error, ToolError):
                raise ToolError(f"{error}\nits log is {kept}") from error
        raise
