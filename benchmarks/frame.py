"""What every benchmark shares: the public data, a stopwatch and the line that it prints."""

import csv
import os
import platform
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import numpy as np

from foveate.solver.results import SolveResult
from foveate.solver.solving import solve
from foveate_model.formats.reading import ReadOptions, read_instance

ROOT = Path(__file__).parent.parent
SEEDS = range(5)

T = TypeVar("T")


class Unavailable(Exception):
    """Something that a benchmark needs is missing, so it is skipped."""


@dataclass(frozen=True)
class Figure:
    """One measurement. One that is only for information has no `target` and no `met`."""

    work: str
    measured: str
    peer: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = "" if self.met is None else "met" if self.met else "MISSED"
        target = self.target and f"target {self.target}: {verdict}"
        return " | ".join(filter(None, [f"{self.work:<24}", self.measured, self.peer, target]))


def data_folder() -> Path:
    folder = Path(os.environ.get("FOVEATE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        raise Unavailable(f"no benchmark files in {folder}: name their folder in FOVEATE_DATA")
    return folder


def instance(name: str, **options: Any) -> Any:
    """The problem in a data file, such as "maxcut/G1.txt", before any network is built."""
    return read_instance(str(data_folder() / name), ReadOptions(**options))


def lattice_file(path: Path, side: int) -> Path:
    """Write the edge list of an open square lattice with random weights of ±1."""
    vertices = np.arange(1, side * side + 1).reshape(side, side)
    first = np.append(vertices[:, :-1], vertices[:-1])
    second = np.append(vertices[:, 1:], vertices[1:])
    weights = np.random.default_rng(0).choice([-1, 1], len(first))
    header = f"{vertices.size} {len(first)}"
    np.savetxt(path, np.column_stack([first, second, weights]), "%d", header=header, comments="")
    return path


def published(prefix: str) -> dict[str, tuple[str, float]]:
    """The sense and the best published value of each data file whose name starts so."""
    with (data_folder() / "optima.csv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["file"].startswith(prefix)]
    return {row["file"]: (row["sense"], float(row["value"])) for row in rows}


def solves(problem: Any, seeds: Iterable[int] = SEEDS, **options: Any) -> list[SolveResult]:
    """One result for each seed, on one thread."""
    return [solve(problem, seed=seed, threads=1, **options) for seed in seeds]


def median_solve(problem: Any, **options: Any) -> tuple[float, float]:
    """The median value and seconds over the seeds, for a problem that is always feasible."""
    values, seconds = zip(*((x.value, x.seconds) for x in solves(problem, **options)), strict=True)
    return median(values), median(seconds)


def timed(work: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """What a call returns, and its wall time in seconds."""
    started = time.perf_counter()
    result = work(*arguments, **options)
    return result, time.perf_counter() - started


def processor() -> str:
    description = Path("/proc/cpuinfo")
    found = description.exists() and re.search(r"model name\s*: (.*)", description.read_text())
    name = found[1] if found else platform.processor() or platform.machine()
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"
