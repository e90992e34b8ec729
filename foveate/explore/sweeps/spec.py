"""A sweep's TOML file, read and checked whole before any work starts."""

import glob
import math
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from foveate.explore.sweeps import settings
from foveate.explore.sweeps.area import AreaModel
from foveate.explore.sweeps.candidate import SEEDS_PER_CHIP
from foveate.explore.sweeps.cases import MOST_PROBLEMS, Case
from foveate.explore.sweeps.energy import EnergyModel
from foveate.explore.sweeps.result import FEWEST_CELLS, PREFERENCES
from foveate.explore.sweeps.settings import Axes, listed, require_text, require_word
from foveate.explore.sweeps.usual_spec import usual_spec
from foveate.reading import load
from foveate.solver.success import MOST_VALUE
from foveate_model.machines.build import ARRAYS
from foveate_model.machines.compatibility import refuse_options
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import formulate
from foveate_model.support.errors import InputError, WriteError
from foveate_model.support.quantities import require_between, require_count, require_positive
from foveate_model.support.settings import parse_toml, read_text

MOST_RUNS = 1_000_000
MOST_DESIGNS = 10_000
_USUAL_CHIPS = 30
_SWEEP_LINE = re.compile(rb"""^\W*machines\W*=\s*["'\[]""", re.M)
_MOST_BYTES_SEARCHED = 2**20


@dataclass(frozen=True)
class Goal:
    """A sweep's goal. `seconds` and `joules` are its budget for one solution.

    Of the designs that meet it, with that kind of `array` if one is named, the choice is the one
    that it would `prefer`.
    """

    quality: float
    least_yield: float
    seconds: float | None
    joules: float | None
    prefer: str = FEWEST_CELLS
    array: str | None = None

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> Self:
        numbers = dict(table)
        prefer, array = numbers.pop("prefer", FEWEST_CELLS), numbers.pop("array", None)
        given = {name: require_positive(f"goal.{name}", value) for name, value in numbers.items()}
        for name, value in given.items():
            if name in ("seconds", "joules"):
                require_between(f"goal.{name}", value, 1e-30, 1e30)
            elif value > 1:
                raise InputError(f"goal.{name} is {value:g}; give a share: 0.99 is 99 %")
        return cls(
            given.get("quality", 0.99),
            given.get("yield", 0.9),
            seconds=given.get("seconds"),
            joules=given.get("joules"),
            prefer=require_word("goal.prefer", prefer, tuple(PREFERENCES)),
            array=None if array is None else require_word("goal.array", array, ARRAYS),
        )

    def is_reached(self, quality: float) -> bool:
        # A value at just the goal's share of the best must not fail by a rounding.
        return quality >= self.quality * (1 - 1e-12)

    def overrun(self, seconds: float, joules: float) -> float:
        """How many times its budget a solution takes, or 1 if it keeps within it."""
        spent = (seconds, self.seconds), (joules, self.joules)
        return max([1.0, *(amount / budget for amount, budget in spent if budget)])

    def as_record(self) -> dict[str, Any]:
        return {"yield" if name == "least_yield" else name: x for name, x in vars(self).items()}


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A sweep's specification. It names other files relative to the `folder`.

    One that `is_usual` was not written by the user, who gave only a problem.
    """

    text: str
    folder: Path
    cases: tuple[Case, ...]
    axes: Axes
    chips: int
    seeds: tuple[int, ...]
    lot: int
    goal: Goal
    energy: EnergyModel
    area: AreaModel
    is_usual: bool = False

    def __post_init__(self) -> None:
        designs = math.prod(len(x) for table in self.axes.values() for x in table.values())
        runs = designs * len(self.cases) * self.chips * len(self.seeds)
        for what, count, most in (("designs", designs, MOST_DESIGNS), ("runs", runs, MOST_RUNS)):
            if count > most:
                raise InputError(f"this makes {count:,} {what}; give a sweep {most:,} at most")

    @classmethod
    def read(cls, path: Path, **reading: Any) -> Self:
        """From a sweep's file, or from a problem's, which takes the options for `reading` it."""
        reading = {name: x for name, x in reading.items() if x is not None and x is not False}
        if not _is_sweep(path):
            text = usual_spec(str(path), reading, formulate(load(str(path), **reading)))
            return replace(cls._of(text, tomllib.loads(text), Path()), is_usual=True)
        refuse_options("a sweep's TOML file", "give that with the problem, in the file", **reading)
        text = read_text(path)
        document = parse_toml(path, text, 'machines = ["crossbar:8"]')
        try:
            return cls._of(text, document, path.parent)
        except WriteError:
            raise
        except InputError as error:
            raise InputError(f"{path}: {settings.in_file_terms(error)}") from None

    @classmethod
    def _of(cls, text: str, document: Mapping[str, Any], folder: Path) -> Self:
        settings.require_keys(document)
        for name, example in (("problems", "graph.txt"), ("machines", "crossbar:8")):
            if name not in document:
                raise InputError(f'there are no {name}; add a first line {name} = ["{example}"]')
        return cls(
            text=text,
            folder=folder,
            axes=settings.read_axes(document, folder),
            chips=require_count("chips", document.get("chips", _USUAL_CHIPS), most=MOST_RUNS),
            seeds=_seeds(document.get("seeds", 1)),
            lot=Noise(require_count("lot", document.get("lot", 0), least=0)).seed,
            goal=Goal.of(document.get("goal", {})),
            energy=EnergyModel(**document.get("energy", {})),
            area=AreaModel(**document.get("area", {})),
            cases=_cases(document["problems"], folder),
        )


def _is_sweep(path: Path) -> bool:
    """By its suffix, or by a line that only a sweep's file has. A pipe cannot be read twice."""
    if path.suffix.lower() == ".py":
        return False
    if path.suffix.lower() == ".toml" or (path.exists() and not path.is_file()):
        return True
    with suppress(OSError, ValueError), path.open("rb") as file:
        return bool(_SWEEP_LINE.search(file.read(_MOST_BYTES_SEARCHED)))
    return False


def _seeds(value: Any) -> tuple[int, ...]:
    if not isinstance(value, list):
        return tuple(range(require_count("seeds", value, most=SEEDS_PER_CHIP)))
    most = SEEDS_PER_CHIP - 1
    seeds = (require_count("a seed", x, least=0, most=most) for x in listed("seeds", value))
    return tuple(dict.fromkeys(seeds))


def _cases(entries: Any, folder: Path) -> tuple[Case, ...]:
    tables = [x if isinstance(x, dict) else {"file": x} for x in listed("problems", entries)]
    for table in tables:
        settings.require_table_keys(table, settings.PROBLEM_KEYS, "[problems]")
    files = [file for table in tables for file in _files(table, folder)]
    if len(files) > MOST_PROBLEMS:
        raise InputError(f"there are {len(files):,} problems; give {MOST_PROBLEMS:,} at most")
    cases: dict[str, Case] = {}
    names = set()
    for case in (_read(folder, **file) for file in files):
        if same := cases.get(case.digest):
            raise InputError(f"{case.name!r} is the same problem as {same.name!r}; list it once")
        # One image may come twice, with other options.
        name = f"{case.name} ({len(cases) + 1})" if case.name in names else case.name
        names.add(name)
        cases[case.digest] = replace(case, name=name)
    return tuple(cases.values())


def _files(table: Mapping[str, Any], folder: Path) -> list[dict[str, Any]]:
    """A copy of the table for each file that its pattern matches."""
    if "file" not in table:
        raise InputError('a table of problems names no file; add file = "graph.txt"')
    pattern, best = require_text("a problem's file", table["file"]), table.get("best")
    if isinstance(best, bool):
        raise InputError(f"the best value of {pattern!r} is not a switch; give a number")
    if best is not None:
        require_between(f"the best value of {pattern!r}", best, -MOST_VALUE, MOST_VALUE)
    names = [pattern]
    if not os.path.lexists(folder / pattern):  # unlike Path.exists, it takes any name
        names = sorted(glob.glob(pattern, root_dir=folder, recursive=True)) or names  # noqa: PTH207
    if best is not None and len(names) > 1:
        raise InputError(f"{pattern!r} names {len(names)} files; give each its own best value")
    return [{**table, "file": name} for name in names]


def _read(folder: Path, file: str, best: float | None = None, **options: Any) -> Case:
    return Case.of(file, load(str(folder / file), **options), best)
