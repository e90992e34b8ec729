"""The FPGA flow for a Wishbone core: check, synthesise, place and route, pack."""

import gc
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from amaranth.hdl import UnusedElaboratable

from foveate_hdl.fpga.capacity import (
    choose_package,
    require_machine_fits,
    require_memory_fits,
    require_resources_fit,
)
from foveate_hdl.fpga.constraints import require_placed
from foveate_hdl.fpga.parts import RESOURCES, Part
from foveate_hdl.fpga.target import Target
from foveate_hdl.fpga.timing import TimingReport
from foveate_hdl.fpga.top import FpgaTop
from foveate_hdl.fpga.yowasp import ToolFailure, ToolRunner, find_yowasp
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.verilog import to_verilog
from foveate_model.support.errors import InputError

TOP = "foveate_fpga"

# These pass from one tool to the next, and are not kept.
_NETLIST, _CELLS, _REPORT, _ROUTED, _LAYOUT = _INTERMEDIATES = (
    "netlist.json",
    "cells.json",
    "report.json",
    "routed.json",
    "layout.txt",
)
_SYNTHESIS_MILESTONES = ("FLATTEN", "ALUMACC", "MEMORY_LIBMAP", "DFFLEGALIZE", "AUTONAME")
_ROUTING_MILESTONES = ("Device utilisation", "HeAP Placer Time", "Routing..", "Routing complete")
# The placer's weight on timing: its default, and then heavier ones for as long as a miss is near.
_TIMING_WEIGHTS, _NEAR_MISS = (10, 40, 80, 160), 0.9


@dataclass(frozen=True)
class Implementation:
    """A routed design: its count of each of `RESOURCES`, and the name of its `bitstream` file.

    Its `target` is slower than the one that was asked for, if that was missed and might be.
    """

    target: Target
    package: str
    used: Mapping[str, int]
    timing: TimingReport
    bitstream: str


def implement(
    make_core: Callable[[], Component], target: Target, runner: ToolRunner, *, seed: int
) -> Implementation:
    """Leave the Verilog, the pin file, the logs and the bitstream in the runner's folder."""
    family = target.part.family
    for tool in ("yosys", family.router, family.packer):
        find_yowasp(tool)
    # A component may be elaborated only once, so the checks get their own.
    package = _check(make_core, target)
    used, timing = _synthesise_and_route(make_core(), target, package, seed, runner)
    while timing.fmax_mhz < target.mhz and (slower := target.slowed(timing.fmax_mhz)):
        target = slower
        used, timing = _synthesise_and_route(make_core(), target, package, seed, runner)

    bitstream = TOP + family.bitstream_suffix
    runner.run(family.packer, [_LAYOUT, bitstream], work="packing")
    for name in _INTERMEDIATES:
        (runner.folder / name).unlink()
    return Implementation(target, package, used, timing, bitstream)


def make_top(core: Component, target: Target) -> FpgaTop:
    return FpgaTop(
        core,
        clocks_per_bit=target.clocks_per_bit,
        bursts=target.link == "bursts",
        has_pll=target.pll is not None,
        held_high=list(target.board.held_high) if target.board else (),
    )


def fpga_verilog(core: Component, target: Target) -> str:
    """The whole chip, whose top module is `TOP`."""
    verilog = to_verilog(make_top(core, target), name=TOP)
    if target.pll and target.board:
        verilog += "\n" + target.pll.verilog(target.board.pins["clk"])
    return verilog


def _synthesise_and_route(
    core: Component, target: Target, package: str, seed: int, runner: ToolRunner
) -> tuple[dict[str, int], TimingReport]:
    runner.progress("writing Verilog", 0.0)
    (runner.folder / f"{TOP}.v").write_text(fpga_verilog(core, target))
    used = _synthesise(target.part, runner)
    require_resources_fit(used, target.part)
    try:
        timing = _route_best(target, package, seed, runner)
    except ToolFailure as failure:
        used |= _packed_luts(target.part, runner)
        require_resources_fit(used, target.part)
        if "legal placement" in failure.cause:
            raise InputError(
                f"the design's {used['luts']:,} LUTs are too crowded to place in the "
                f"{target.part.totals['luts']:,} of {target.part.name}; "
                "use a smaller machine, narrower words or a larger part"
            ) from failure
        if target.pin_files and re.search(r"(?i)\b(pin|lpf|pcf|line)\b", failure.cause):
            raise InputError(
                f"nextpnr refuses {target.pin_files[-1].name}: {failure.cause}; "
                f"correct it, or the package {package}"
            ) from failure
        raise
    return used | _packed_luts(target.part, runner), timing


def _check(make_core: Callable[[], Component], target: Target) -> str:
    """Refuse what can be refused without a tool, the quickest first. Return the package."""
    with warnings.catch_warnings(action="ignore", category=UnusedElaboratable):
        core = make_core()
        pins, layout = make_top(core, target).pins, getattr(core, "layout", None)
        del core
        gc.collect()  # while Amaranth cannot complain that it was never elaborated
    if layout:
        require_machine_fits(layout, target.part)
    package = choose_package(len(pins), target.part, target.package)
    if target.pin_files:
        require_placed(pins, target.pin_files)
    require_memory_fits(make_top(make_core(), target), target.part)
    return package


def _synthesise(part: Part, runner: ToolRunner) -> dict[str, int]:
    script = (
        f"read_verilog {TOP}.v; {part.family.synthesis} -no-rw-check -top {TOP} -json {_NETLIST}; "
        f"tee -q -o {_CELLS} stat -json"
    )
    runner.run("yosys", ["-p", script], work="synthesising", milestones=_SYNTHESIS_MILESTONES)
    cells = runner.read_json(_CELLS)["design"]["num_cells_by_type"]
    used = dict.fromkeys(RESOURCES, 0)
    for pattern, (resource, each) in part.family.cells.items():
        used[resource] += each * sum(cells[kind] for kind in cells if fnmatchcase(kind, pattern))
    return used


def _route_best(target: Target, package: str, seed: int, runner: ToolRunner) -> TimingReport:
    """Place again while the miss is near, and leave the layout and log of the fastest placement."""
    outputs = runner.folder / _LAYOUT, runner.log(target.part.family.router)
    placements = []
    for weight in _TIMING_WEIGHTS:
        timing = _route(target, package, seed, weight, runner)
        placements.append((timing, {path: path.read_bytes() for path in outputs}))
        if not _NEAR_MISS * target.mhz <= timing.fmax_mhz < target.mhz:
            break
    timing, files = max(placements, key=lambda placement: placement[0].fmax_mhz)
    for path, content in files.items():
        path.write_bytes(content)
    return timing


def _route(
    target: Target, package: str, seed: int, timing_weight: int, runner: ToolRunner
) -> TimingReport:
    family = target.part.family
    arguments = [
        *target.part.router_flags,
        *("--package", package, "--seed", str(seed)),
        *("--freq", str(target.mhz), "--timing-allow-fail"),
        *("--placer-heap-timingweight", str(timing_weight)),
        *("--json", _NETLIST, "--report", _REPORT, "--write", _ROUTED),
        *(family.layout_flag, _LAYOUT),
    ]
    if target.pin_files:
        pins = runner.folder / f"{TOP}.{family.pin_format}"
        pins.write_bytes("\n".join(file.text for file in target.pin_files).encode())
        arguments += [f"--{family.pin_format}", pins.name]
    runner.run(family.router, arguments, work="routing", milestones=_ROUTING_MILESTONES)
    (routed,) = runner.read_json(_ROUTED)["modules"].values()
    netlist = runner.read_json(_NETLIST)["modules"][TOP]
    return TimingReport.read(netlist=netlist, routed=routed, report=runner.read_json(_REPORT))


def _packed_luts(part: Part, runner: ToolRunner) -> dict[str, int]:
    """Packing spends LUTs that Yosys cannot count. nextpnr logs them even if it then fails."""
    log = runner.log(part.family.router).read_text(errors="replace")
    found = re.search(rf"{part.family.packed_lut}: *(\d+)/", log)
    return {"luts": int(found[1])} if found else {}
