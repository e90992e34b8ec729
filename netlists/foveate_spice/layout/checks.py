"""Checking a layout: Magic's design rules and extraction, and Netgen's comparison with the netlist.

Both tools exit 0 whatever they find, so every verdict is read from what they print.
"""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from foveate_model.support.errors import ToolError
from foveate_model.support.folders import temporary_folder
from foveate_model.support.tools import run_tool, tool_version
from foveate_model.support.types import Progress, no_progress
from foveate_spice.tech.sky130.pdk import magic_rules
from foveate_spice.tech.sky130.transistors import PDK_DEVICES

REPORTS = ("drc.log", "lvs.log")

_OLDEST_MAGIC = (8, 3, 411)
_GET_MAGIC = "get Magic 8.3.411 or later, as with `micromamba install -c conda-forge magic`"
_NETGEN_NAMES = ("netgen-lvs", "netgen")  # on Debian, the second is a mesh generator

# Flat, because wires cross the leaves, and Magic's capacitances between cells are rougher.
_MAGIC_SCRIPT = """\
gds read layout.gds
load {top}
flatten -dotoplabels flat
load flat
cellname delete {top}
cellname rename flat {top}
select top cell
drc euclidean on
drc style drc(full)
drc check
drc catchup
foreach {{rule places}} [drc listall why] {{ puts "violation: [llength $places] $rule" }}
extract do local
extract all
ext2spice lvs
ext2spice -o devices.spice
ext2spice cthresh 0
ext2spice -o extracted.spice
puts "finished"
quit -noprompt
"""
_NETGEN_SETUP = f"""\
foreach device {{{" ".join(PDK_DEVICES.values())}}} {{
    foreach circuit {{-circuit1 -circuit2}} {{
        permute "$circuit $device" 1 3
        property "$circuit $device" parallel enable
        property "$circuit $device" parallel {{l critical}}
        property "$circuit $device" parallel {{w add}}
        property "$circuit $device" tolerance {{w 0.001}} {{l 0.001}}
        property "$circuit $device" delete as ad ps pd mult
    }}
}}
"""
# Netgen says that circuits "match uniquely" even with swapped pins or wrong widths.
_DIFFERENCE = re.compile(r"mismatch|no matching|property error|do not match|altered", re.IGNORECASE)


@dataclass(frozen=True)
class LayoutChecks:
    """`violations` counts the places that break each rule. `reports` are the tools' own files."""

    violations: dict[str, int]
    lvs_matches: bool
    extracted: str
    reports: dict[str, str]


def what_is_missing() -> list[str]:
    """A sentence for each thing that the checks need and lack, with the way to get it."""
    missing = []
    if shutil.which("magic") is None:
        missing.append(f"magic is not on PATH; {_GET_MAGIC}")
    else:
        version = tool_version(["magic", "--version"])
        if tuple(map(int, re.findall(r"\d+", version))) < _OLDEST_MAGIC:
            missing.append(f"Magic {version} is too old for the PDK's rules; {_GET_MAGIC}")
    if _netgen() is None:
        missing.append("Netgen is not on PATH; get it, as with `sudo apt-get install netgen-lvs`")
    try:
        magic_rules()
    except ToolError as error:
        missing.append(str(error))
    return missing


def check_layout(
    gds: Path, netlist: Path, top: str, timeout: float, progress: Progress = no_progress
) -> LayoutChecks:
    """The time limit is for each tool."""
    with temporary_folder() as folder:
        # Fixed names keep the user's paths from the tools' Tcl.
        shutil.copy(gds, folder / "layout.gds")
        shutil.copy(netlist, folder / "netlist.spice")
        shutil.copy(magic_rules(), folder / "sky130A.tech")
        progress("DRC and extraction", 0.0)
        drc_log = _run_magic(folder, top, timeout)
        progress("LVS", 0.0)
        lvs_report = _run_netgen(folder, top, timeout)
        found = re.findall(r"^violation: (\d+) (.*)", drc_log, re.MULTILINE)
        return LayoutChecks(
            violations={rule: int(places) for places, rule in found},
            lvs_matches="match uniquely" in lvs_report and not _DIFFERENCE.search(lvs_report),
            extracted=(folder / "extracted.spice").read_text(),
            reports=dict(zip(REPORTS, (drc_log, lvs_report), strict=True)),
        )


def _run_magic(folder: Path, top: str, timeout: float) -> str:
    (folder / "check.tcl").write_text(_MAGIC_SCRIPT.format(top=top))
    command = ["magic", "-dnull", "-noconsole", "-rcfile", "/dev/null", "-T", "sky130A.tech"]
    run_tool([*command, "check.tcl"], folder=folder, log=folder / "magic.log", timeout=timeout)
    log = (folder / "magic.log").read_text(errors="replace")
    if "finished" not in log.splitlines() or not (folder / "extracted.spice").exists():
        raise ToolError(f"Magic did not finish its checks: {_last_words(log)}")
    return log


def _run_netgen(folder: Path, top: str, timeout: float) -> str:
    (folder / "setup.tcl").write_text(_NETGEN_SETUP)
    circuits = f"devices.spice {top}", f"netlist.spice {top}"
    command = [_netgen() or _NETGEN_NAMES[0], "-batch", "lvs", *circuits, "setup.tcl", "lvs.log"]
    run_tool(command, folder=folder, log=folder / "netgen.log", timeout=timeout)
    log = (folder / "netgen.log").read_text(errors="replace")
    if "LVS Done" not in log:
        raise ToolError(f"Netgen did not finish its comparison: {_last_words(log)}")
    return (folder / "lvs.log").read_text(errors="replace")


def _netgen() -> str | None:
    return next((name for name in _NETGEN_NAMES if shutil.which(name)), None)


def _last_words(log: str) -> str:
    return " ".join(log.split())[-300:] or "it printed nothing"
