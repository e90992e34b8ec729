"""From a sweep's settings to its designs: every combination that can be built, once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from foveate.build.design import with_device_words
from foveate.explore.sweeps.candidate import Candidate
from foveate.explore.sweeps.costs import ResourceCount
from foveate.explore.sweeps.full import FullCandidate
from foveate.explore.sweeps.keys import in_file_terms, names_of
from foveate.explore.sweeps.paged import USUAL_MHZ, PagedCandidate, mapping_of
from foveate.explore.sweeps.spec import Spec
from foveate_model.devices.description import Devices
from foveate_model.devices.subcircuits import Subcircuit
from foveate_model.machines import MACHINES, parse_machine
from foveate_model.machines.build import usual_words
from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.timing import Timing
from foveate_model.machines.words import weight_range_for
from foveate_model.support.errors import InputError

Choices = dict[str, dict[str, Any]]
"""For each table of the file, one value of each setting."""

_ANALOG_TIMING = set(names_of(Timing)) - {"dead_clocks"}
_FULL_SETTINGS = {"weight_bits", "score_bits", "tau_clocks", "dead_clocks", "cycles"}
_MOST_REASONS = 3


@dataclass(frozen=True)
class Entry:
    """A design, numbered from 1, with the `settings` that apply to it, under their keys."""

    number: int
    candidate: Candidate
    settings: Mapping[str, Any]
    bill: ResourceCount


def cross(spec: Spec) -> tuple[list[Entry], list[str]]:
    """The designs, and why each other combination has none."""
    entries: dict[str, Entry] = {}
    skipped: dict[str, None] = {}
    for choices in _combinations(spec):
        try:
            chosen = _applicable(choices)
            candidate = _candidate(spec, chosen)
            if (key := candidate.identity) not in entries:
                settings, bill = _settings(chosen, candidate), candidate.bill(spec.cases)
                entries[key] = Entry(len(entries) + 1, candidate, settings, bill)
        except InputError as reason:
            machine = f"{choices['']['arrays']} {choices['']['machines']}"
            skipped[f"{machine}: {in_file_terms(reason)}"] = None
    if not entries:
        raise InputError("no design can be built: " + ". ".join(list(skipped)[:_MOST_REASONS]))
    return list(entries.values()), list(skipped)


def idle_settings(spec: Spec, entries: Sequence[Entry]) -> list[str]:
    """The keys that the file gives, and none of the designs has a use for."""
    used = {name for entry in entries for name in entry.settings}
    idle = [
        f"{table}.{key}"
        for table in ("fabric", "devices", "run")
        for key in spec.axes[table]
        if _column(key) not in used
    ]
    return [
        key
        for key in ("attention", "trim")
        if any(spec.axes[""][key]) and not any(entry.settings[key] for entry in entries)
    ] + idle


def _combinations(spec: Spec) -> Iterator[Choices]:
    places = [(table, name) for table, settings in spec.axes.items() for name in settings]
    for values in product(*(spec.axes[table][name] for table, name in places)):
        choices: Choices = {table: {} for table in spec.axes}
        for (table, name), value in zip(places, values, strict=True):
            choices[table][name] = value
        yield choices


def _applicable(choices: Choices) -> Choices:
    """Without the settings that this machine has no use for, which would only repeat it."""
    top, fabric, run = choices[""], choices["fabric"], choices["run"]
    kind, is_analog = parse_machine(top["machines"]).kind, top["arrays"] == "analog"
    if kind == "full":
        if not is_analog:
            raise InputError("a full machine is an analog circuit")
        unused = {*fabric, *run} - _FULL_SETTINGS
    else:
        unused = {"clock_mhz"} if is_analog else set(_ANALOG_TIMING)
        unused |= {"neurons", "links"} if kind == "torus" else {"mesh"}
    attention = None if kind == "full" else top["attention"] or MACHINES[kind].attentions[0]
    return {
        "": {**top, "attention": attention, "trim": top["trim"] and is_analog},
        "fabric": {name: x for name, x in fabric.items() if name not in unused},
        "devices": choices["devices"] if is_analog else {},
        "run": {name: x for name, x in run.items() if name not in unused},
    }


def _candidate(spec: Spec, chosen: Choices) -> Candidate:
    top, options, figures = chosen[""], dict(chosen["fabric"]), dict(chosen["devices"])
    machine, array, file = top["machines"], top["arrays"], figures.pop("file", None)
    if "weight_bits" in options:
        figures["weight_bits"] = None  # as any key here, it overrides the devices' file
    devices = replace(Devices.read(spec.folder / file) if file else Devices(), **figures)
    options = with_device_words(options, devices)
    common = {
        "machine": machine,
        "array": array,
        "attention": top["attention"],
        "length": chosen["run"],
        "trim": top["trim"],
        "lot": spec.lot,
    }
    if machine == "full":
        devices = replace(devices, weight_bits=options.pop("weight_bits", None))
        return FullCandidate(options=options, devices=devices, **common)
    clock_mhz = options.pop("clock_mhz", USUAL_MHZ)
    options = (
        _room_for([mapping_of(x, machine, array) for x in spec.cases], array, options) | options
    )
    if array == "digital":
        return PagedCandidate(options=options, devices=None, clock_mhz=clock_mhz, **common)
    devices = replace(devices, weight_bits=None)
    return PagedCandidate(options=options, devices=devices, clock_mhz=None, **common)


def _room_for(
    mappings: Sequence[MachineMapping], array: str, options: Mapping[str, Any]
) -> dict[str, Any]:
    """The options of a fabric that just holds all the problems, and their heaviest weight."""
    is_membrane = any(mapping.line_process for mapping in mappings)
    if is_membrane and not all(mapping.line_process for mapping in mappings):
        raise InputError("a torus for the weak membrane runs nothing else; sweep those apart")
    room: dict[str, Any] = {"membrane": True} if is_membrane else {}
    if meshes := [mapping.machine.mesh for mapping in mappings if mapping.machine.mesh]:
        room["mesh"] = f"{max(x.width for x in meshes)}x{max(x.height for x in meshes)}"
    else:
        room["neurons"] = max(1, *(mapping.size for mapping in mappings))
        room["links"] = max(1, *(mapping.couplings.nnz for mapping in mappings))
    room["weight_bits"] = options.get("weight_bits", usual_words(array, is_membrane).weight_bits)
    if not is_membrane:
        heaviest = max(float(np.abs(mapping.couplings.data).max(initial=0)) for mapping in mappings)
        room["weight_range"] = weight_range_for(heaviest, room["weight_bits"])
    return room


def _settings(chosen: Choices, candidate: Candidate) -> dict[str, Any]:
    always = "machine", "array", "attention", "trim", "weight_bits"
    named = {name: getattr(candidate, name) for name in always}
    devices = {
        _column(name): x.name if isinstance(x, Subcircuit) else x
        for name, x in chosen["devices"].items()
    }
    return named | chosen["fabric"] | devices | chosen["run"]


def _column(key: str) -> str:
    return "devices" if key == "file" else key
