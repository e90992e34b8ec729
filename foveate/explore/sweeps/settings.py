"""The keys of a sweep's TOML file, and the check on each value of a setting that it varies."""

import re
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from foveate.explore.sweeps.area import AreaModel
from foveate.explore.sweeps.energy import EnergyModel
from foveate_model.devices.description import DEFAULT_CELLS, Devices
from foveate_model.dynamics import parse_dynamics
from foveate_model.formats.reading import ReadOptions
from foveate_model.machines import DESIGN_OPTIONS, MACHINES, parse_machine
from foveate_model.machines.build import ARRAYS, MEMORIES
from foveate_model.machines.compatibility import require_verilog
from foveate_model.machines.machine import MOST_WORDS
from foveate_model.machines.timing import Timing
from foveate_model.machines.words import MAX_WORD_BITS, Words
from foveate_model.network.mesh import Mesh
from foveate_model.problems.problem import HOPFIELD
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import (
    require_between,
    require_choice,
    require_count,
    require_dwell,
)
from foveate_model.support.settings import nearest
from foveate_sim.attention import parse_attention
from foveate_sim.solvers.steppers.base import MAX_STEPS
from foveate_spice.tech import technologies

Axes = Mapping[str, Mapping[str, list[Any]]]
"""For each table, and "" for the top of the file, the values to try for each setting."""

ROUTED = "routed"
"""As a clock rate: the one that each machine's logic is routed at."""


def names_of(*kinds: Any) -> tuple[str, ...]:
    return tuple(field.name for kind in kinds for field in fields(kind))


TABLES = {
    "goal": ("quality", "yield", "seconds", "joules", "prefer", "array"),
    "fabric": (*(x for x in DESIGN_OPTIONS if x not in ("array", "membrane")), "clock_mhz"),
    "devices": (*(name for name in names_of(Devices) if name not in names_of(Words)), "file"),
    "run": ("visits", "sweeps", "dwell", "cycles", "steps"),
    "energy": names_of(EnergyModel),
    "area": names_of(AreaModel),
}
_VARIED = ("machines", "arrays", "cells", "attention", "dynamics", "trim")
_TOP = ("problems", *_VARIED, "chips", "seeds", "lot", *TABLES)
PROBLEM_KEYS = ("file", "best", *names_of(ReadOptions))


def read_axes(document: Mapping[str, Any], folder: Path) -> Axes:
    top = {"arrays": "analog", "cells": DEFAULT_CELLS, "attention": None, "trim": False}
    top |= {"dynamics": HOPFIELD, **document}
    tables = {
        "": {name: top[name] for name in _VARIED},
        **{name: document.get(name, {}) for name in ("fabric", "devices", "run")},
    }
    if {"visits", "sweeps"} <= tables["run"].keys():
        raise InputError("both visits and sweeps say how long to run; give one")

    def axis(table: str, name: str, values: Any) -> list[Any]:
        return list(dict.fromkeys(_checked(table, name, x, folder) for x in listed(name, values)))

    return {
        table: {name: axis(table, name, values) for name, values in settings.items()}
        for table, settings in tables.items()
    }


def _checked(table: str, name: str, value: Any, folder: Path) -> Any:
    """The value in its standard form. One that no design could take is refused."""
    key = f"{table}.{name}"
    match table, name:
        case "", "machines":
            require_verilog(machine := parse_machine(require_text("a machine", value)))
            return str(machine)
        case "", "arrays":
            return require_word("an array", value, ARRAYS)
        case "", "cells":
            return require_word("the kind of cells", value, (DEFAULT_CELLS, *technologies("macro")))
        case "", "attention" if value is not None:
            value = "".join(require_text("the attention", value).lower().split())
            parse_attention(value)
        case "", "dynamics":
            return str(parse_dynamics(require_text("the dynamics", value)))
        case "", "trim" if not isinstance(value, bool):
            raise InputError(f"trim is {value!r:.60}; give true, false or [false, true]")
        case "fabric", "clock_mhz" if isinstance(value, str):
            return require_word(f"{key}, unless it is a number,", value, (ROUTED,))
        case "fabric", "clock_mhz":
            return require_between(key, value, 1e-3, 1e5)
        case "fabric", "memory":
            return require_word(key, value, MEMORIES)
        case "fabric", "mesh":
            mesh = Mesh.parse(require_text("the mesh", value))
            return f"{mesh.width}x{mesh.height}"
        case "fabric", "neurons" | "links":
            return require_count(key, value, most=max(MOST_WORDS.values()))
        case "fabric", "bias_bits":
            return require_count(key, value, least=0, most=MAX_WORD_BITS)
        case "fabric", _:
            return getattr((Words if name in names_of(Words) else Timing)(**{name: value}), name)
        case "devices", "file":
            Devices.read(folder / require_text(key, value))
        case "devices", _:
            return getattr(Devices.of({name: value}, folder), name)
        case "run", "dwell":
            return require_dwell(key, value)
        case "run", _:
            return require_count(key, value, most=MAX_STEPS)
    return value


def require_word(what: str, value: Any, choices: tuple[str, ...]) -> str:
    """One of the `choices`, in any letter case."""
    return require_choice(what, require_text(what, value).strip().lower(), choices)


def listed(name: str, values: Any) -> list[Any]:
    if values == []:
        raise InputError(f"{name} is an empty list; give a value, or leave the key out")
    return values if isinstance(values, list) else [values]


def require_text(what: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} is {value!r:.60}; give text in quotes")
    return value


def require_keys(document: Mapping[str, Any]) -> None:
    require_table_keys(document, _TOP, "")
    for name, known in TABLES.items():
        if not isinstance(table := document.get(name, {}), dict):
            raise InputError(f"{name} is {table!r:.60}; write its keys under a line [{name}]")
        require_table_keys(table, known, name)
        for key, value in table.items():
            if any(isinstance(x, bool) for x in (value if isinstance(value, list) else [value])):
                raise InputError(f"{name}.{key} is not a switch; give a value, not true or false")


def require_table_keys(table: Mapping[str, Any], known: Collection[str], own: str) -> None:
    """A key below a table's heading falls into that table, so the nearest may be in another."""
    homes = {key: name for name, keys in TABLES.items() for key in keys}
    homes |= dict.fromkeys(_TOP, "") | dict.fromkeys(known, own)
    for key in table:
        if key not in known:
            right = nearest(key, homes)
            place = f" in [{own}]" if own else ""
            home = f"under [{homes[right]}]" if homes[right] else "above the first table"
            move = "" if right in known else f", which goes {home}"
            raise InputError(f"there is no key {key!r:.60}{place}; the nearest is {right}{move}")


def in_file_terms(error: InputError) -> str:
    """The message, with the file's keys in place of the command line's options."""

    def as_key(option: re.Match[str]) -> str:
        key, value = option[1].replace("-", "_"), option[2]
        if key not in (*TABLES["fabric"], *PROBLEM_KEYS):
            return option[0]
        key = key if key in PROBLEM_KEYS else f"fabric.{key}"
        if value is None:
            return key
        return f"{key} = {value}" if re.fullmatch(r"[\d.]+", value) else f'{key} = "{value}"'

    message = re.sub(r"(?<!\S)--([a-z-]+)(?: (\d[\d.x]*|external)\b)?", as_key, str(error))
    # A refusal may end by suggesting a machine that is not hardware, and so cannot be swept.
    simulated = "|".join(kind for kind, machine in MACHINES.items() if not machine.has_verilog)
    return re.sub(rf"({simulated}):\d+$", "full", message)
