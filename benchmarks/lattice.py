"""A 300×300 lattice of ±1 weights on paged machines, within a time limit."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.frame import Figure, lattice_file, solves
from foveate.reading import load

_TARGET = 50_000
_RUNS = (("torus:16x16", 2), ("torus:16x16", 1), ("crossbar:256", 2), ("crossbar:256", 1))


def measure() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        lattice = load(str(lattice_file(Path(folder, "lattice.txt"), 300)))
    for machine, time in _RUNS:
        results = solves(lattice, machine=machine, time=time)
        cuts = [result.value or 0 for result in results]
        visits = median(result.cost["visits"] for result in results)
        longest = max(result.seconds for result in results)
        judged = {"target": f"{_TARGET:,}", "met": min(cuts) >= _TARGET} if time == 2 else {}
        measured = (
            f"cuts {min(cuts):,} to {max(cuts):,}; {visits:,} visits; {longest:.2f} s at most"
        )
        yield Figure(f"{machine}, {time} s", measured, **judged)
