"""The settings that a sweep varies: the values of each, checked one by one."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from foveate.explore.sweeps.keys import TABLES, names_of
from foveate_model.devices.description import Devices
from foveate_model.machines import MACHINES, parse_machine
from foveate_model.machines.build import ARRAYS, MEMORIES
from foveate_model.machines.machine import MOST_WORDS
from foveate_model.machines.timing import Timing
from foveate_model.machines.words import Words
from foveate_model.network.mesh import Mesh
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import (
    require_between,
    require_choice,
    require_count,
    require_dwell,
)
from foveate_sim.attention import choose_attention
from foveate_sim.solvers.steppers.base import MAX_STEPS

Axes = Mapping[str, Mapping[str, list[Any]]]
"""For each table, and "" for the top of the file, the values to try for each setting."""


def read_axes(document: Mapping[str, Any], folder: Path) -> Axes:
    top = {"arrays": "analog", "attention": None, "trim": False, **document}
    tables = {
        "": {name: top[name] for name in ("machines", "arrays", "attention", "trim")},
        **{name: document.get(name, {}) for name in ("fabric", "devices", "run")},
    }
    if {"visits", "sweeps"} <= tables["run"].keys():
        raise InputError("both visits and sweeps say how long to run; give one")
    checks = _checks(folder)
    return {
        table: {
            name: list(dict.fromkeys(map(checks[table, name], listed(name, values))))
            for name, values in settings.items()
        }
        for table, settings in tables.items()
    }


def listed(name: str, values: Any) -> list[Any]:
    if values == []:
        raise InputError(f"{name} is an empty list; give a value, or leave the key out")
    return values if isinstance(values, list) else [values]


def require_text(what: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} is {value!r:.60}; give text in quotes")
    return value


def _checks(folder: Path) -> dict[tuple[str, str], Callable[[Any], Any]]:
    """For each setting, what refuses a value that no design could take, and else tidies it."""

    def field(kind: type, name: str, value: Any) -> Any:
        return getattr(kind(**{name: value}), name)

    def device(name: str, value: Any) -> Any:
        return getattr(Devices.of({name: value}, folder), name)

    def devices_file(name: Any) -> Any:
        Devices.read(folder / require_text("devices.file", name))
        return name

    def word(what: str, choices: tuple[str, ...], value: Any) -> str:
        return require_choice(what, require_text(what, value).strip().lower(), choices)

    counts = {
        ("fabric", "neurons"): max(MOST_WORDS.values()),
        ("fabric", "links"): max(MOST_WORDS.values()),
        ("run", "visits"): MAX_STEPS,
        ("run", "sweeps"): MAX_STEPS,
        ("run", "cycles"): MAX_STEPS,
    }
    return {
        ("", "machines"): _machine,
        ("", "arrays"): partial(word, "an array", ARRAYS),
        ("", "attention"): _attention,
        ("", "trim"): _trim,
        **{("fabric", name): partial(field, Words, name) for name in names_of(Words)},
        **{("fabric", name): partial(field, Timing, name) for name in names_of(Timing)},
        ("fabric", "clock_mhz"): partial(require_between, "fabric.clock_mhz", least=1e-3, most=1e5),
        ("fabric", "memory"): partial(word, "fabric.memory", MEMORIES),
        ("fabric", "mesh"): _mesh,
        **{("devices", name): partial(device, name) for name in TABLES["devices"]},
        ("devices", "file"): devices_file,
        ("run", "dwell"): partial(require_dwell, "run.dwell"),
        **{key: partial(require_count, ".".join(key), most=most) for key, most in counts.items()},
    }


def _machine(value: Any) -> str:
    machine = parse_machine(require_text("a machine", value))
    if machine.kind == "virtual":
        raise InputError(f"{machine} is not hardware; sweep crossbar:{machine.cells} instead")
    return str(machine)


def _mesh(value: Any) -> str:
    mesh = Mesh.parse(require_text("the mesh", value))
    return f"{mesh.width}x{mesh.height}"


def _attention(value: Any) -> str | None:
    if value is None:
        return None
    chosen = "".join(require_text("the attention", value).lower().split())
    name = chosen.partition(":")[0]
    paged = [kind.of_cells(4) for kind in MACHINES.values() if name in kind.attentions]
    choose_attention(chosen, paged[0] if paged else MACHINES["crossbar"].of_cells(4))
    return chosen


def _trim(value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"trim is {value!r:.60}; give true, false or [false, true]")
    return value
