"""The time and the memory of `foveate solve`, for each clause of formulas up to a million."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.frame import Figure
from benchmarks.memory import peak_memory

_COUNTS = 10, 100_000, 1_000_000
_CLAUSES_A_VARIABLE = 3.5
_MOST_GROWTH = 2


def measure() -> Iterator[Figure]:
    for suffix in ("cnf", "wcnf"):
        with TemporaryDirectory() as folder:
            files = [
                formula_file(Path(folder) / f"{x}.{suffix}", x) for x in (_COUNTS[0], *_COUNTS)
            ]
            _, base, *costs = map(_cost, files)  # the first may compile the kernel
        (_, small), (total, large) = (
            (x, (x - base) / n) for x, n in zip(costs, _COUNTS[1:], strict=True)
        )
        each, smaller = (f"{1e6 * x[0]:.2g} µs and {x[1]:.0f} bytes" for x in (large, small))
        measured = f"{total[0]:.3g} s, {total[1] / 1e6:.0f} MB; {each} a clause; a tenth: {smaller}"
        met = bool(np.all(large <= _MOST_GROWTH * small))
        yield Figure(f"a million, {suffix}", measured, target=f"{_MOST_GROWTH} times", met=met)


def formula_file(path: Path, clauses: int) -> Path:
    """Random clauses of three literals. In a WCNF file they are soft."""
    random, size = np.random.default_rng(0), round(clauses / _CLAUSES_A_VARIABLE)
    literals = random.integers(1, size + 1, (clauses, 3)) * random.choice([-1, 1], (clauses, 3))
    weights = [random.integers(1, 10, clauses)] * (path.suffix == ".wcnf")
    rows = np.column_stack([*weights, literals, np.zeros(clauses)])
    np.savetxt(path, rows, "%d", header=f"p {path.suffix[1:]} {size} {clauses}", comments="")
    return path


def _cost(file: Path) -> np.ndarray:
    """The processor's seconds and the peak bytes, to read the file and take 50 steps."""
    started = sum(os.times()[2:4])
    peak = peak_memory(file, ["--steps", "50", "--threads", "1"])
    return np.array([sum(os.times()[2:4]) - started, peak])
