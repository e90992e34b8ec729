"""The chosen design as hardware: its Verilog, its netlist, and a co-simulation of the two."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from foveate.build.verilog import verilog_files, write_verilog
from foveate.explore.sweeps.candidate import Candidate
from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.full import FullCandidate
from foveate.explore.sweeps.paged import PagedCandidate
from foveate.explore.sweeps.result import Confirmation
from foveate.runs import records
from foveate.runs.manifest import MANIFEST
from foveate.verify.arrays.export import ARRAY_FILES, write_array
from foveate.verify.circuits.lots import Lot
from foveate.verify.circuits.run import DECK
from foveate.verify.cosim.run import cosimulate
from foveate.verify.cosim.workspace import cosim_files
from foveate_model.devices.description import Devices
from foveate_model.devices.subcircuits import ROLES
from foveate_model.machines import parse_machine
from foveate_model.support.types import Progress
from foveate_spice.generators.fixed.deck import write_deck

VERILOG, NETLIST, COSIM, DEVICES = "verilog", "netlist", "cosim", "chosen-devices.toml"
SUBCIRCUITS = {part: f"chosen-{part}.lib" for part in ROLES}

# Beyond this, Icarus spends longer on a few visits than Verilator does on its build.
_MOST_WORDS_FOR_ICARUS = 4096


def build_options(candidate: Candidate) -> dict[str, Any]:
    """The keywords of `write_verilog`."""
    array = {} if isinstance(candidate, FullCandidate) else {"array": candidate.array}
    return {**array, **candidate.options}


def files(candidate: Candidate, visits: int) -> list[str]:
    """All that `emit`, and `confirm` for so many visits, may write for this design."""
    machine, devices = parse_machine(candidate.machine), candidate.devices
    run = (records.RESULT, MANIFEST)
    places = {VERILOG: [*verilog_files(machine), *run]}
    if visits:
        places[COSIM] = [*cosim_files(machine, is_analog=devices is not None), *run]
    if devices is not None:
        places[NETLIST] = [*ARRAY_FILES, *run] if machine.is_paged else [DECK]
        places["."] = [DEVICES, *(x for part, x in SUBCIRCUITS.items() if getattr(devices, part))]
    return [str(Path(place, name)) for place, names in places.items() for name in names]


def emit(candidate: Candidate, cases: Sequence[Case], folder: Path) -> None:
    """The netlist is as drawn, and not as any one chip comes out."""
    if (devices := candidate.devices) is not None:
        _write_devices(devices, folder)
        devices = replace(devices, opamp_offset=0, resistor_mismatch=0, capacitor_mismatch=0)
    options = build_options(candidate)
    if isinstance(candidate, FullCandidate) and devices:
        design = replace(candidate, devices=devices).design(candidate.largest(cases))
        options["problem"] = design.problem
        (folder / NETLIST).mkdir()
        deck = write_deck(design.on(Lot(design).untrimmed(0)))
        (folder / NETLIST / DECK).write_text(deck, encoding="utf-8")
    elif devices:
        write_array(candidate.machine, folder / NETLIST, devices=devices, **options)
    write_verilog(candidate.machine, folder / VERILOG, **options)


def confirm(
    candidate: Candidate, cases: Sequence[Case], visits: int, folder: Path, progress: Progress
) -> Confirmation:
    """Chip 0 runs for so many visits, or a full machine for so many cycles."""
    case = confirming_case(candidate, cases)
    options = {"simulator": "icarus", "array": candidate.array, **candidate.options}
    if candidate.devices is not None:
        options |= {"devices": candidate.devices, "lot": candidate.lot, "trim": candidate.trim}
    if isinstance(candidate, PagedCandidate):
        options |= candidate.run_options(case) | {"visits": visits}
        if candidate.build.machine.memory_words > _MOST_WORDS_FOR_ICARUS:
            del options["simulator"]
    else:
        options["cycles"] = visits
    result = cosimulate(
        case.problem, candidate.machine, folder / COSIM, progress=progress, **options
    )
    return Confirmation(
        problem=case.name,
        visits=result.cost["visits"] if isinstance(candidate, PagedCandidate) else visits,
        mismatches=result.mismatches,
        agrees=not result.mismatches and result.agrees is not False,
        max_error=result.max_error,
        tolerance=result.tolerance,
        clocks=result.clocks,
        predicted_clocks=result.predicted_clocks,
    )


def confirming_case(candidate: Candidate, cases: Sequence[Case]) -> Case:
    """The quickest problem to load that makes the machine page, or else the one that fills most."""
    if isinstance(candidate, FullCandidate):
        return candidate.largest(cases)
    assert isinstance(candidate, PagedCandidate)
    paging = [case for case in cases if candidate.neurons(case) > candidate.build.cells]
    return min(paging, key=candidate.neurons) if paging else max(cases, key=candidate.neurons)


def _write_devices(devices: Devices, folder: Path) -> None:
    text = devices.to_toml()
    for part, file in SUBCIRCUITS.items():
        if own := getattr(devices, part):
            (folder / file).write_text(own.text + "\n", encoding="utf-8")
            table = {"file": file, "name": own.name, "pins": own.pins}
            text += f"\n[{part}]\n" + "".join(f"{k} = {json.dumps(x)}\n" for k, x in table.items())
    (folder / DEVICES).write_text(text, encoding="utf-8")
