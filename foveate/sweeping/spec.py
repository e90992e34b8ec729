"""A sweep's TOML file, read and checked whole before any work starts."""

import glob
import math
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from foveate.reading import load
from foveate.sweeping import keys
from foveate.sweeping.cases import Case
from foveate.sweeping.costs import Energy
from foveate_model.build import ARRAYS, MEMORIES
from foveate_model.devices import Devices
from foveate_model.errors import InputError
from foveate_model.machine import Machine, Mesh, Timing, Words
from foveate_model.noise import Noise
from foveate_model.quantities import require_count, require_positive
from foveate_model.settings import read_text
from foveate_sim.attention import MECHANISMS, choose_attention

MOST_RUNS = 1_000_000
MOST_DESIGNS = 10_000
SEEDS_PER_CHIP = 1_000_000
_USUAL_CHIPS = 30

Axes = Mapping[str, Mapping[str, list[Any]]]
"""For each table, and "" for the top of the file, the values to try for each setting."""


@dataclass(frozen=True)
class Goal:
    """`share` is the yield. `seconds` and `joules` are the budget for one solution, if any."""

    quality: float
    share: float
    seconds: float | None
    joules: float | None

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> Self:
        given = {name: _positive(f"goal.{name}", value) for name, value in table.items()}
        for name in ("quality", "yield"):
            if given.get(name, 0) > 1:
                raise InputError(f"goal.{name} is {table[name]}; give a share: 0.99 is 99 %")
        return cls(
            given.get("quality", 0.99),
            given.get("yield", 0.9),
            *map(given.get, ("seconds", "joules")),
        )

    def as_record(self) -> dict[str, float | None]:
        return {"yield" if name == "share" else name: x for name, x in vars(self).items()}


@dataclass(frozen=True, kw_only=True)
class Spec:
    """Other files are named relative to the `folder`."""

    text: str
    folder: Path
    cases: tuple[Case, ...]
    axes: Axes
    chips: int
    seeds: tuple[int, ...]
    lot: int
    goal: Goal
    energy: Energy

    def __post_init__(self) -> None:
        designs = math.prod(len(x) for table in self.axes.values() for x in table.values())
        runs = designs * len(self.cases) * self.chips * len(self.seeds)
        for what, count, most in (("designs", designs, MOST_DESIGNS), ("runs", runs, MOST_RUNS)):
            if count > most:
                raise InputError(f"this makes {count:,} {what}; give a sweep {most:,} at most")

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path)
        try:
            return cls._of(text, path.parent)
        except tomllib.TOMLDecodeError as error:
            example = 'machines = ["crossbar:8"]'
            raise InputError(f"{path}: {error}; write lines like {example}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def _of(cls, text: str, folder: Path) -> Self:
        document = tomllib.loads(text)
        keys.require_keys(document)
        for name, example in (("problems", "graph.txt"), ("machines", "crossbar:8")):
            if name not in document:
                raise InputError(f'there are no {name}; add a first line {name} = ["{example}"]')
        return cls(
            text=text,
            folder=folder,
            axes=_axes(document, folder),
            chips=require_count("chips", document.get("chips", _USUAL_CHIPS), most=MOST_RUNS),
            seeds=_seeds(document.get("seeds", 1)),
            lot=Noise(require_count("lot", document.get("lot", 0), least=0)).seed,
            goal=Goal.of(document.get("goal", {})),
            energy=Energy(**document.get("energy", {})),
            cases=_cases(document["problems"], folder),
        )


def _axes(document: Mapping[str, Any], folder: Path) -> Axes:
    top = {"arrays": "analog", "attention": None, "trim": False, **document}
    tables = {
        "": {name: top[name] for name in ("machines", "arrays", "attention", "trim")},
        **{name: document.get(name, {}) for name in ("fabric", "devices", "run")},
    }
    checks = _checks(folder)
    axes = {
        table: {
            name: _distinct([checks[table, name](value) for value in _listed(name, values)])
            for name, values in settings.items()
        }
        for table, settings in tables.items()
    }
    if {"visits", "sweeps"} <= axes["run"].keys():
        raise InputError("both visits and sweeps say how long to run; give one")
    return axes


def _checks(folder: Path) -> dict[tuple[str, str], Callable[[Any], Any]]:
    """For each setting, what refuses a value that no design could take, and else tidies it."""

    def field_of(kind: Callable[..., Any], name: str) -> Callable[[Any], Any]:
        return lambda value: getattr(kind(**{name: value}), name)

    def device(name: str, value: Any) -> Any:
        return getattr(Devices.of({name: value}, folder), name)

    def devices_file(name: Any) -> Any:
        Devices.read(folder / _text("devices.file", name))
        return name

    counts = [("fabric", "neurons"), ("fabric", "links")]
    counts += [("run", name) for name in ("visits", "sweeps", "cycles")]
    return {
        ("", "machines"): _machine,
        ("", "arrays"): partial(_choice, "array", ARRAYS),
        ("", "attention"): _attention,
        ("", "trim"): _trim,
        **{
            ("fabric", x): field_of(kind, x)
            for kind in (Words, Timing)
            for x in keys.names_of(kind)
        },
        ("fabric", "clock_mhz"): partial(_positive, "clock_mhz"),
        ("fabric", "memory"): partial(_choice, "memory", MEMORIES),
        ("fabric", "mesh"): _mesh,
        **{("devices", name): partial(device, name) for name in keys.names_of(Devices)},
        ("devices", "file"): devices_file,
        ("run", "dwell"): partial(_positive, "dwell"),
        **{(table, name): partial(require_count, name) for table, name in counts},
    }


def _listed(name: str, values: Any) -> list[Any]:
    if values == []:
        raise InputError(f"{name} is an empty list; give a value, or leave the key out")
    return values if isinstance(values, list) else [values]


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} is {value!r:.60}; give text in quotes")
    return value


def _positive(what: str, value: Any) -> float:
    return require_positive(what, str(value).lower() if isinstance(value, bool) else value)


def _choice(what: str, choices: tuple[str, ...], value: Any) -> str:
    if (chosen := _text(f"the {what}", value).strip().lower()) not in choices:
        raise InputError(f"the {what} is {value!r:.60}; give {' or '.join(choices)}")
    return chosen


def _machine(value: Any) -> str:
    machine = Machine.parse(_text("a machine", value))
    if machine.kind == "virtual":
        raise InputError(f"{machine} is not hardware; sweep crossbar:{machine.neurons} instead")
    return str(machine)


def _mesh(value: Any) -> str:
    mesh = Mesh.parse(_text("the mesh", value))
    return f"{mesh.width}x{mesh.height}"


def _attention(value: Any) -> str | None:
    if value is None:
        return None
    chosen = "".join(_text("the attention", value).lower().split())
    mechanism = MECHANISMS.get(chosen.partition(":")[0])
    kind = mechanism.machines[0] if mechanism else "crossbar"
    choose_attention(chosen, Machine(kind, (2, 2) if kind == "torus" else (2,)))
    return chosen


def _trim(value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"trim is {value!r:.60}; give true, false or [false, true]")
    return value


def _seeds(value: Any) -> tuple[int, ...]:
    if not isinstance(value, list):
        return tuple(range(require_count("seeds", value, most=SEEDS_PER_CHIP)))
    seeds = _listed("seeds", value)
    return tuple(
        _distinct([require_count("a seed", x, least=0, most=SEEDS_PER_CHIP - 1) for x in seeds])
    )


def _cases(entries: Any, folder: Path) -> tuple[Case, ...]:
    tables = [x if isinstance(x, dict) else {"file": x} for x in _listed("problems", entries)]
    for table in tables:
        keys.require_problem_keys(table)
    cases: dict[str, Case] = {}
    for case in (case for table in tables for case in _read(dict(table), folder)):
        if same := next((other for other in cases.values() if other == case), None):
            raise InputError(f"{case.name!r} is the same problem as {same.name!r}; list it once")
        # One image may come twice, with other options.
        name = f"{case.name} ({len(cases) + 1})" if case.name in cases else case.name
        cases[name] = Case(case.digest, name, case.best, case.stored)
    return tuple(cases.values())


def _read(options: dict[str, Any], folder: Path) -> Iterator[Case]:
    pattern, best = _text("a problem's file", options.pop("file", None)), options.pop("best", None)
    if best is not None and (type(best) not in (int, float) or not math.isfinite(best)):
        raise InputError(f"the best value of {pattern!r} is {best!r:.60}; give a number")
    names = [pattern]
    if not (folder / pattern).exists():
        names = sorted(glob.glob(pattern, root_dir=folder, recursive=True)) or names  # noqa: PTH207
    if best is not None and len(names) > 1:
        raise InputError(f"{pattern!r} names {len(names)} files; give each its own best value")
    for name in names:
        yield Case.of(name, load(str(folder / name), **options), best)
