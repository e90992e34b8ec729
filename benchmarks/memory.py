"""The peak memory of `foveate solve -o`, extrapolated to the largest problem that it accepts."""

import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.frame import Figure, Unavailable, lattice_file
from foveate.reading import load
from foveate.solver.memory import size_and_limit
from foveate_model.dynamics import parse_dynamics
from foveate_model.machines import parse_machine
from foveate_model.problems.limits import MAX_MEMORY, MAX_VARIABLES

_SIDES = 256, 512
_RUNS = (
    ("full", "coarse", ("graph", "lattice", "two-label", "membrane", "tour", "assignment")),
    ("full", "circuit", ("graph", "two-label", "membrane")),
    ("torus:16x16", "coarse", ("lattice", "two-label", "membrane")),
    ("crossbar:64", "coarse", ("graph", "lattice", "two-label")),
    ("virtual:64", "circuit", ("graph", "two-label", "membrane")),
    ("virtual:64", "reference", ("tour", "assignment")),
)
_OTHER_DYNAMICS = (
    ("coarse", ("bifurcation", "cosm")),
    ("circuit", ("oscillator", "bifurcation:form=discrete")),
    ("reference", ("bifurcation:form=discrete",)),
)
# glibc then gives every large array back when it is freed, as it does at the limits.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "65536"}
# The child reads its own peak, since the one that `wait4` gives starts from its parent's. It
# ranks a permutation's replicas one at a time, as a run at the limit does.
_MEASURED_COMMAND = """
import atexit, pathlib
from foveate.cli import main
from foveate_sim.solvers.steppers import softassign
softassign._LARGEST_MEASURED_AT_ONCE = 0
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
main()
"""


def measure() -> Iterator[Figure]:
    if sys.platform != "linux":
        raise Unavailable("it reads Linux's count of peak memory")
    for machine, stepper, kinds in _RUNS:
        for kind in kinds:
            with TemporaryDirectory() as folder:
                yield _figure(Path(folder), kind, machine, stepper, "hopfield")
    for stepper, names in _OTHER_DYNAMICS:
        for name, kind in product(names, ("graph", "lattice", "two-label")):
            with TemporaryDirectory() as folder:
                yield _figure(Path(folder), kind, "full", stepper, name)


def _figure(folder: Path, kind: str, machine: str, stepper: str, dynamics: str) -> Figure:
    model = "membrane" if kind == "membrane" else None
    options = ["--machine", machine, "--stepper", stepper, "-o", str(folder / "out")]
    options += ["--dynamics", dynamics]
    options += ["--image-model", model] if model else []
    if machine != "full":
        options += ["--visits", "2", "--replicas", "3"]
    elif stepper != "reference":
        options += ["--steps", "1", "--threads", "1"]  # as a run at the limit has
    options += ["--cycles", "1"] if stepper != "coarse" else []
    files = [_written(folder, kind, side) for side in (_SIDES[0], *_SIDES)]
    _, small, large = (
        peak_memory(file, options) for file in files
    )  # the first may compile kernels
    each = (large - small) / (_SIDES[1] ** 2 - _SIDES[0] ** 2)
    run = parse_machine(machine), stepper, None, parse_dynamics(dynamics)
    size, most = size_and_limit(load(str(files[-1]), image_model=model), *run)
    most = min(most, MAX_VARIABLES)
    peak = large + each * (most - size)
    measured = f"{dynamics}, {stepper}: {each:,.0f} bytes each, so {peak / 1e9:.1f} GB for {most:,}"
    target = f"{MAX_MEMORY / 1e9:g} GB"
    return Figure(f"{kind}, {machine}", measured, target=target, met=peak <= MAX_MEMORY)


def _written(folder: Path, kind: str, side: int) -> Path:
    """A file with side² variables or pixels."""
    random, path = np.random.default_rng(0), folder / f"{side}.txt"
    if kind == "graph":
        path.write_text(f"{side * side} 1\n1 2 1\n")
    elif kind == "lattice":
        lattice_file(path, side)
    elif kind == "tour":
        np.savetxt(
            path := path.with_suffix(".csv"),
            random.random((side, 2)),
            "%.6f,%.6f",
            header="x,y",
            comments="",
        )
    elif kind == "assignment":
        matrices = random.integers(1, 10, (2 * side, side))
        np.savetxt(path := path.with_suffix(".dat"), matrices, "%d", header=str(side), comments="")
    else:
        image = Image.fromarray(random.integers(0, 256, (side, side), dtype=np.uint8))
        image.save(path := path.with_suffix(".png"))
    return path


def peak_memory(file: Path, options: list[str]) -> int:
    """In bytes. So short a run may end infeasible, with exit status 1."""
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED_COMMAND, "solve", str(file), *options],
        capture_output=True,
        text=True,
        env=os.environ | _ALLOCATOR,
        check=False,
    )
    if done.stderr:
        raise RuntimeError(done.stderr)
    return 1024 * int(done.stdout.partition("VmHWM:")[2].split()[0])
