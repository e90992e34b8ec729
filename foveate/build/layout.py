"""Write a macro's layout into a folder, and check it."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from foveate.build.design import Design
from foveate.build.macros import macro_of
from foveate.plots.layout import draw_layout
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import Result
from foveate_model.devices.description import DEFAULT_TIMEOUT, require_timeout
from foveate_model.machines.macro import Macro
from foveate_model.support.types import Progress, no_progress
from foveate_spice.generators.macro.netlist import MacroNetlist
from foveate_spice.layout import abstracts
from foveate_spice.layout.checks import REPORTS, check_layout, what_is_missing
from foveate_spice.layout.gds import write_gds
from foveate_spice.layout.routing import place_and_route
from foveate_spice.tech.sky130.transistors import SUPPLY

EXTRACTED, PICTURE, PIN_LIST = "extracted.spice", "layout.png", "pins.csv"
_SUFFIXES = ("gds", "lef", "spice", "v")


@dataclass(frozen=True, kw_only=True)
class LayoutResult(Result):
    """What `write_layout` wrote, relative to `folder`, and what the checks found.

    If they could not run, `drc_errors`, `lvs_matches` and `extracted` are None. `violations` counts
    the errors by their rule. `reference_current` is the amperes to draw from the pin `iref`.
    `max_power` estimates the watts with every word and the gain at their largest.
    """

    folder: Path
    machine: str
    weight_bits: int
    top: str
    gds: str
    lef: str
    netlist: str
    verilog: str
    pins: str
    picture: str
    extracted: str | None
    width_um: float
    height_um: float
    transistors: int
    reference_current: float
    max_power: float
    drc_errors: int | None
    violations: dict[str, int] | None
    lvs_matches: bool | None

    @property
    def fails_a_check(self) -> bool:
        return bool(self.drc_errors) or self.lvs_matches is False

    def _summary(self) -> list[str]:
        files = [self.gds, self.lef, self.netlist, self.verilog, self.pins, self.picture]
        lvs = "matches" if self.lvs_matches else "DOES NOT MATCH; see lvs.log"
        verdicts = f"DRC errors: {self.drc_errors}. LVS {lvs}"
        return [
            f"{self.machine} with {self.weight_bits}-bit weights: {self.transistors:,} transistors "
            f"in {self.width_um:.1f} × {self.height_um:.1f} µm",
            "the layout is UNCHECKED" if self.drc_errors is None else verdicts,
            *(f"  {count:,} of {rule}" for rule, count in (self.violations or {}).items()),
            f"wrote {', '.join(filter(None, [*files, self.extracted]))} in {self.folder}",
        ]


def layout_files(macro: Macro) -> list[str]:
    """All that `write_layout` may write, the macro's own four first."""
    return [*(f"{macro.name}.{x}" for x in _SUFFIXES), PICTURE, PIN_LIST, EXTRACTED, *REPORTS]


def write_layout(
    machine: str | Design,
    folder: str | os.PathLike[str],
    *,
    weight_bits: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
) -> LayoutResult:
    """Lay out the SKY130 macro of a machine such as "crossbar:8", and run DRC, LVS and extraction.

    Without Magic, Netgen or the PDK's rules the files are still written, and the result warns.
    """
    started, folder, macro = time.perf_counter(), Path(folder), macro_of(machine, weight_bits)
    timeout = require_timeout("the timeout", timeout)
    gds, lef, spice, verilog, *_ = layout_files(macro)
    checked = EXTRACTED, *REPORTS
    require_replaceable(folder, "layout", layout_files(macro), temporary=True)
    netlist, missing = MacroNetlist(macro), what_is_missing()
    layout = place_and_route(netlist.top, netlist.floorplan, netlist.shielded_pairs)
    of_other_machines = (file.name for file in folder.glob("foveate_*_macro.*"))
    with recorded(folder, "layout", outdates=(*checked, *of_other_machines)) as scratch:
        write_gds(layout, scratch / gds)
        draw_layout(scratch / PICTURE, layout)
        texts = {
            lef: abstracts.lef(macro, layout),
            spice: abstracts.spice(netlist.top),
            verilog: abstracts.black_box(macro),
            PIN_LIST: abstracts.pin_list(macro, layout),
        }
        for name, text in texts.items():
            (scratch / name).write_bytes(text.encode())
        checks = None
        if not missing:
            checks = check_layout(scratch / gds, scratch / spice, macro.name, timeout, progress)
            for name, text in {EXTRACTED: checks.extracted, **checks.reports}.items():
                (scratch / name).write_bytes(text.encode())
        result = LayoutResult(
            seconds=time.perf_counter() - started,
            warnings=tuple(f"the layout is unchecked: {reason}" for reason in missing),
            folder=folder,
            machine=str(macro.machine),
            weight_bits=macro.weight_bits,
            top=macro.name,
            gds=gds,
            lef=lef,
            netlist=spice,
            verilog=verilog,
            pins=PIN_LIST,
            picture=PICTURE,
            extracted=EXTRACTED if checks else None,
            width_um=layout.width / 1000,
            height_um=layout.height / 1000,
            transistors=netlist.transistors,
            reference_current=macro.reference_amperes,
            max_power=SUPPLY * macro.most_amperes,
            drc_errors=sum(checks.violations.values()) if checks else None,
            violations=checks.violations if checks else None,
            lvs_matches=checks.lvs_matches if checks else None,
        )
        (scratch / records.RESULT).write_text(result.to_json())
    return result
