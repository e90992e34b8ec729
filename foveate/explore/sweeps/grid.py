"""Expand a sweep's settings into its designs: every combination that can be built, once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from foveate.build.design import Design, with_device_words
from foveate.build.macros import macro_of
from foveate.explore.sweeps.candidate import Candidate, mapping_of
from foveate.explore.sweeps.capacity import options_to_hold, options_to_stream
from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.resources import ResourceCount, count_resources
from foveate.explore.sweeps.settings import ROUTED, in_file_terms, names_of
from foveate.explore.sweeps.spec import Spec
from foveate.verify.arrays.circuit import design_array
from foveate.verify.macro.chip import require_simulable
from foveate_model.devices.description import DEFAULT_CELLS, Devices
from foveate_model.devices.subcircuits import Subcircuit
from foveate_model.dynamics import parse_dynamics
from foveate_model.machines import parse_machine
from foveate_model.machines.compatibility import require_dynamics
from foveate_model.machines.machine import Machine
from foveate_model.machines.macro import USUAL_WEIGHT_BITS
from foveate_model.machines.macro_port import HALF_RATE_TIMING
from foveate_model.machines.timing import Timing
from foveate_model.support.errors import InputError

Choices = dict[str, dict[str, Any]]
"""For each table of the file, one value of each setting."""

_ANALOG_TIMING = set(names_of(Timing)) - {"dead_clocks"}
_SCALED_TIMING = "tau_clocks", "dac_clocks"
_MOST_REASONS = 3
_ALWAYS = "array", "attention", "trim", "weight_bits", "dynamics", "technology"


@dataclass(frozen=True)
class Entry:
    """A design as a sweep lists it: numbered from 1, with the `settings` that apply to it.

    `example` is the problem for which its hardware is written and confirmed.
    """

    number: int
    candidate: Candidate
    settings: Mapping[str, Any]
    resources: ResourceCount
    example: Case


def expand(spec: Spec) -> tuple[list[Entry], list[str]]:
    """The designs, and why each other combination has none."""
    entries: dict[str, Entry] = {}
    skipped: dict[str, str] = {}
    for choices in _combinations(spec):
        try:
            chosen = _applicable(choices)
            candidate = _candidate(spec, chosen)
            if (key := candidate.identity) not in entries:
                number, settings = len(entries) + 1, _settings(chosen, candidate)
                resources, example = count_resources(candidate, spec.cases)
                entries[key] = Entry(number, candidate, settings, resources, example)
        except InputError as reason:
            top = choices[""]
            kind = top["arrays"] if top["cells"] == DEFAULT_CELLS else top["cells"]
            text, machine = in_file_terms(reason), top["machines"]
            if parse_machine(machine).is_streaming:
                kind = "digital"
            skipped.setdefault(f"{machine} {text}", f"{kind} {machine}: {text}")
    reasons = list(skipped.values())
    if not entries:
        raise InputError("no design can be built: " + ". ".join(reasons[:_MOST_REASONS]))
    if spec.goal.array not in {None, *(entry.candidate.array for entry in entries.values())}:
        raise InputError(
            f'goal.array is "{spec.goal.array}", and no design is; add one, or leave that key out'
            + "".join(f". Skipped {reason}" for reason in reasons[:_MOST_REASONS])
        )
    return list(entries.values()), reasons


def unused_settings(spec: Spec, entries: Sequence[Entry]) -> list[str]:
    """The keys that the file gives, and none of the designs has a use for."""
    used = {name for entry in entries for name in entry.settings}
    unused = [
        f"{table}.{key}"
        for table in ("fabric", "devices", "run")
        for key in spec.axes[table]
        if _column(key) not in used and ROUTED not in spec.axes[table][key]
    ]
    top = spec.axes[""]
    asked = {
        ("attention", "attention"): any(top["attention"]),
        ("trim", "trim"): any(top["trim"]),
        ("cells", "technology"): DEFAULT_CELLS not in top["cells"],
    }
    return [
        key
        for (key, column), is_asked in asked.items()
        if is_asked and not any(entry.settings[column] for entry in entries)
    ] + unused


def _combinations(spec: Spec) -> Iterator[Choices]:
    places = [(table, name) for table, settings in spec.axes.items() for name in settings]
    for values in product(*(spec.axes[table][name] for table, name in places)):
        choices: Choices = {table: {} for table in spec.axes}
        for (table, name), value in zip(places, values, strict=True):
            choices[table][name] = value
        yield choices


def _applicable(choices: Choices) -> Choices:
    """Without the settings that this machine has no use for, which would only repeat it."""
    top, machine = choices[""], parse_machine(choices[""]["machines"])
    require_dynamics(machine, dynamics := parse_dynamics(top["dynamics"]))
    technology = None
    if machine.is_streaming:
        length = "sweeps" if "sweeps" in choices["run"] else "cycles"
        array, takes = "digital", {*machine.options, length, "clock_mhz"}
    elif not dynamics.has_deck and not machine.is_paged:
        array, takes = "digital", {"steps", "clock_mhz"}
    else:
        array = top["arrays"]
        technology = top["cells"] if array == "analog" and top["cells"] != DEFAULT_CELLS else None
        takes = _array_settings(machine, array, technology, choices["fabric"])
    has_devices = array == "analog" and not technology
    attention = (top["attention"] or machine.attentions[0]) if machine.is_paged else None
    own = {"arrays": array, "technology": technology, "attention": attention}
    return {
        "": {**top, **own, "trim": top["trim"] and has_devices},
        "fabric": {name: x for name, x in choices["fabric"].items() if name in takes},
        "devices": choices["devices"] if has_devices else {},
        "run": {name: x for name, x in choices["run"].items() if name in takes},
    }


def _array_settings(
    machine: Machine, array: str, technology: str | None, fabric: Mapping[str, Any]
) -> set[str]:
    """The keys of [fabric] and [run] that a paged machine or a full circuit takes."""
    # A circuit's steps follow from the integrator's tolerance.
    takes = {*machine.options, "weight_bits", "cycles"} - {"steps"}
    if not machine.is_paged:
        if array == "digital":
            raise InputError(f"a {machine} machine is an analog circuit")
        if technology:
            raise InputError(f"only a paged machine's array is a macro of {technology} cells")
        return takes
    takes.add("sweeps")
    if array == "digital":
        return takes - _ANALOG_TIMING | {"clock_mhz"}
    if fabric.get("clock_mhz") == ROUTED:
        takes.add("clock_mhz")
        if given := fabric.keys() & ({"tau_clocks"} if technology else _SCALED_TIMING):
            raise InputError(
                f'fabric.clock_mhz = "{ROUTED}" sets fabric.{min(given)}; give only one of them'
            )
    return takes - {"converters"} if technology else takes


def _candidate(spec: Spec, chosen: Choices) -> Candidate:
    top, options, figures = chosen[""], dict(chosen["fabric"]), dict(chosen["devices"])
    machine, array, file = parse_machine(top["machines"]), top["arrays"], figures.pop("file", None)
    technology, routed_mhz = top["technology"], machine.logic[array].mhz
    asked_mhz = options.pop("clock_mhz", ROUTED if array == "digital" else None)
    if technology:
        options = {"weight_bits": USUAL_WEIGHT_BITS, **HALF_RATE_TIMING, **options}
        require_simulable(macro_of(str(machine), options["weight_bits"]))
    if "weight_bits" in options:
        figures["weight_bits"] = None  # as any key here, it overrides the devices' file
    devices = replace(Devices.read(spec.folder / file) if file else Devices(), **figures)
    options = with_device_words(options, devices)
    # The width of a weight is the fabric's, or with no fabric the devices'.
    bits = None if "weight_bits" in machine.options else options.pop("weight_bits", None)
    if machine.is_paged:
        mappings = [mapping_of(case, machine, array) for case in spec.cases]
        options = options_to_hold(mappings, array, options) | options
        if asked_mhz and array == "analog" and not technology:
            options = _timing_at(routed_mhz, str(machine), options, devices) | options
    elif machine.is_streaming:
        options["dynamics"] = top["dynamics"]
        options = options_to_stream(machine, [case.problem for case in spec.cases], options)
    has_devices = array == "analog" and not technology
    mhz = routed_mhz if asked_mhz == ROUTED else asked_mhz
    return Candidate(
        machine=machine,
        array=array,
        attention=top["attention"],
        dynamics=top["dynamics"],
        options=options,
        length=chosen["run"],
        devices=replace(devices, weight_bits=bits) if has_devices else None,
        trim=top["trim"],
        lot=spec.lot,
        clock_mhz=mhz if array == "digital" else None,
        technology=technology,
    )


def _timing_at(
    mhz: float, machine: str, options: Mapping[str, Any], devices: Devices
) -> dict[str, int]:
    """The clocks at that rate in an array's τ and in its DACs' settling, which keep their times."""
    build = Design(machine, **options).build
    clock = design_array(build, None, replace(devices, weight_bits=None), 0, 0).clock
    timing, ratio = build.machine.timing, round(clock * mhz * 1e6, 9)
    return {x: math.ceil(getattr(timing, x) * ratio) for x in _SCALED_TIMING}


def _settings(chosen: Choices, candidate: Candidate) -> dict[str, Any]:
    named = {"machine": str(candidate.machine)} | {x: getattr(candidate, x) for x in _ALWAYS}
    devices = {
        _column(name): x.name if isinstance(x, Subcircuit) else x
        for name, x in chosen["devices"].items()
    }
    routed_mhz = candidate.machine.logic[candidate.array].mhz
    fabric = {name: routed_mhz if x == ROUTED else x for name, x in chosen["fabric"].items()}
    return named | fabric | devices | chosen["run"]


def _column(key: str) -> str:
    return "devices" if key == "file" else key
