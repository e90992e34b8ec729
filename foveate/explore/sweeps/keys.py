"""The keys that a sweep's TOML file may have, and where a wrong one was meant to go."""

import re
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from foveate.explore.sweeps.costs import EnergyModel
from foveate_model.devices.description import Devices
from foveate_model.formats.reading import ReadOptions
from foveate_model.machines.timing import Timing
from foveate_model.machines.words import Words
from foveate_model.support.errors import InputError
from foveate_model.support.settings import nearest


def names_of(*kinds: Any) -> tuple[str, ...]:
    return tuple(field.name for kind in kinds for field in fields(kind))


TABLES = {
    "goal": ("quality", "yield", "seconds", "joules"),
    "fabric": (*names_of(Words, Timing), "clock_mhz", "memory", "mesh", "neurons", "links"),
    "devices": (*(name for name in names_of(Devices) if name not in names_of(Words)), "file"),
    "run": ("visits", "sweeps", "dwell", "cycles"),
    "energy": names_of(EnergyModel),
}
TOP = ("problems", "machines", "arrays", "attention", "trim", "chips", "seeds", "lot", *TABLES)
PROBLEM = ("file", "best", *names_of(ReadOptions))


def require_keys(document: Mapping[str, Any]) -> None:
    _require(document, TOP, "")
    for name, known in TABLES.items():
        if not isinstance(table := document.get(name, {}), dict):
            raise InputError(f"{name} is {table!r:.60}; write its keys under a line [{name}]")
        _require(table, known, name)
        for key, value in table.items():
            if any(isinstance(x, bool) for x in (value if isinstance(value, list) else [value])):
                raise InputError(f"{name}.{key} is not a switch; give a value, not true or false")


def require_problem_keys(entry: Mapping[str, Any]) -> None:
    _require(entry, PROBLEM, "[problems]")


def in_file_terms(error: InputError) -> str:
    """The message, with the file's keys in place of the command line's options."""

    def as_key(option: re.Match[str]) -> str:
        key, value = option[1].replace("-", "_"), option[2]
        if key not in (*TABLES["fabric"], *PROBLEM):
            return option[0]
        key = key if key in PROBLEM else f"fabric.{key}"
        if value is None:
            return key
        return f"{key} = {value}" if re.fullmatch(r"[\d.]+", value) else f'{key} = "{value}"'

    message = re.sub(r"(?<!\S)--([a-z-]+)(?: (\d[\d.x]*|external)\b)?", as_key, str(error))
    # A virtual machine, which would hold the problem, is not hardware.
    return re.sub(r"virtual:\d+$", "full", message)


def _require(table: Mapping[str, Any], known: Collection[str], own: str) -> None:
    """A key below a table's heading falls into that table, so the nearest may be in another."""
    homes = {key: name for name, keys in TABLES.items() for key in keys}
    homes |= dict.fromkeys(TOP, "") | dict.fromkeys(known, own)
    for key in table:
        if key not in known:
            right = nearest(key, homes)
            place = f" in [{own}]" if own else ""
            home = f"under [{homes[right]}]" if homes[right] else "above the first table"
            move = "" if right in known else f", which goes {home}"
            raise InputError(f"there is no key {key!r:.60}{place}; the nearest is {right}{move}")
