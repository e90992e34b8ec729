"""Write the chosen design's Verilog, netlist and layout, and confirm it by co-simulation."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from foveate.build.layout import LayoutResult, layout_files, write_layout
from foveate.build.verilog import delivered_files, write_verilog
from foveate.explore.sweeps.candidate import Candidate
from foveate.explore.sweeps.grid import Entry
from foveate.explore.sweeps.result import COSIM, LAYOUT, NETLIST, VERILOG, Confirmation
from foveate.runs import records
from foveate.runs.manifest import MANIFEST, Manifest
from foveate.runs.ownership import REPORT
from foveate.verify.arrays.export import ARRAY_FILES, write_array
from foveate.verify.circuits.lots import Lot
from foveate.verify.circuits.run import DECK
from foveate.verify.cosim.run import cosimulate
from foveate.verify.cosim.workspace import ADAPTER_FILE, cosim_files
from foveate_hdl.host.register_map import WORD_BITS
from foveate_hdl.sources import adapter_source
from foveate_model.devices.description import SPREADS, Devices
from foveate_model.devices.subcircuits import ROLES
from foveate_model.machines.macro_port import MacroPort
from foveate_model.network.noise import Noise
from foveate_model.support.types import Progress
from foveate_spice.generators.fixed.deck import write_deck

_DEVICES = "chosen-devices.toml"
_SUBCIRCUITS = {part: f"chosen-{part}.lib" for part in ROLES}

# Beyond this, Icarus spends longer on a few visits than Verilator does on its build.
_MOST_WORDS_FOR_ICARUS = 4096


def files(candidate: Candidate, visits: int) -> list[str]:
    """All that `write_hardware`, and `confirm` for so many visits, may write for this design."""
    if not candidate.is_buildable:
        return []
    machine, devices, run = candidate.machine, candidate.devices, (records.RESULT, MANIFEST)
    places = {VERILOG: [*delivered_files(machine), *run]}
    if visits:
        places[COSIM] = [*cosim_files(machine, is_analog=candidate.array == "analog"), *run]
    if candidate.technology:
        places[LAYOUT] = [*layout_files(candidate.macro), *run]
        places[NETLIST] = [f"{candidate.macro.name}.spice"]
        places[VERILOG].append(ADAPTER_FILE)
    if devices is not None:
        places[NETLIST] = [*ARRAY_FILES, *run] if machine.is_paged else [DECK]
        places["."] = [_DEVICES, *(x for part, x in _SUBCIRCUITS.items() if getattr(devices, part))]
    return [str(Path(place, name)) for place, names in places.items() for name in names]


def earlier_files(folder: Path) -> list[str]:
    """The files of an earlier choice, which may have been another kind of machine."""
    places, devices = (VERILOG, NETLIST, LAYOUT, COSIM), (_DEVICES, *_SUBCIRCUITS.values())
    written = Manifest.read_or_empty(folder).written()
    found = [x for x in written if str(Path(x).parent) in places or x in devices]
    return found + [f"{place}/{REPORT}" for place in places]


def write_hardware(choice: Entry, folder: Path, progress: Progress) -> LayoutResult | None:
    """The netlist has nominal values, and not those of any one chip. Only a macro has a layout."""
    candidate, problem = choice.candidate, None
    if (devices := candidate.devices) is not None:
        _write_devices(devices, folder)
        alike: dict[str, Any] = dict.fromkeys(SPREADS, 0)
        nominal = replace(devices, **alike)
        if candidate.machine.is_paged:
            write_array(candidate.fabric, folder / NETLIST, devices=nominal)
        else:
            circuit = replace(candidate, devices=nominal).circuit(choice.example)
            problem, deck = circuit.problem, write_deck(circuit.on(Lot(circuit).untrimmed(0)))
            (folder / NETLIST).mkdir()
            (folder / NETLIST / DECK).write_text(deck, encoding="utf-8")
    machine, options = str(candidate.machine), candidate.design_options
    write_verilog(machine, folder / VERILOG, problem=problem, **options)
    return _write_macro(candidate, folder, progress) if candidate.technology else None


def _write_macro(candidate: Candidate, folder: Path, progress: Progress) -> LayoutResult:
    adapter = adapter_source(MacroPort(candidate.fabric.build), Noise(0))
    (folder / VERILOG / ADAPTER_FILE).write_bytes(adapter.encode())
    layout = write_layout(candidate.fabric, folder / LAYOUT, progress=progress)
    (folder / NETLIST).mkdir()
    shutil.copy(folder / LAYOUT / layout.netlist, folder / NETLIST)
    return layout


def confirm(
    choice: Entry, layout: LayoutResult | None, visits: int, folder: Path, progress: Progress
) -> Confirmation:
    """Co-simulate chip 0 for so many visits, or as many cycles on a machine that pages nothing.

    A macro runs as its `layout` was extracted, or with no Magic as its schematic.
    """
    candidate, case, is_paged = choice.candidate, choice.example, choice.candidate.machine.is_paged
    options = candidate.design_options | candidate.run_options(case)
    options["visits" if is_paged else "cycles"] = visits
    if candidate.devices is not None:
        options |= {"devices": candidate.devices, "lot": candidate.lot, "trim": candidate.trim}
    if candidate.technology:
        options |= {"cells": candidate.technology, "mismatch": True, "lot": candidate.lot}
    if extracted := bool(layout and layout.extracted):
        options["layout"] = folder / LAYOUT
    if is_paged:
        words = candidate.fabric.build.machine.memory_words
    else:
        words = choice.resources.memory_bits // WORD_BITS
    if words <= _MOST_WORDS_FOR_ICARUS:
        options["simulator"] = "icarus"
    machine = str(candidate.machine)
    result = cosimulate(
        candidate.problem(case), machine, folder / COSIM, progress=progress, **options
    )
    return Confirmation(
        problem=case.name,
        visits=result.cost["visits"] if is_paged else visits,
        mismatches=result.mismatches,
        agrees=not result.mismatches and result.agrees is not False,
        max_error=result.max_error,
        tolerance=result.tolerance,
        clocks=result.clocks,
        predicted_clocks=result.predicted_clocks,
        extracted=extracted,
    )


def _write_devices(devices: Devices, folder: Path) -> None:
    text = devices.to_toml()
    for part, file in _SUBCIRCUITS.items():
        if own := getattr(devices, part):
            (folder / file).write_text(own.text + "\n", encoding="utf-8")
            table = {"file": file, "name": own.name, "pins": own.pins}
            text += f"\n[{part}]\n" + "".join(f"{k} = {json.dumps(x)}\n" for k, x in table.items())
    (folder / _DEVICES).write_text(text, encoding="utf-8")
