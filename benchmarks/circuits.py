"""Whole circuits in ngspice, with op-amp cells unless ideal ones are named."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.frame import Figure, data_folder, instance, timed
from benchmarks.oracles import graph_cut

_GRAPH, _IMAGE = "maxcut/g05_60.0", "images/coins-48x32.png"
_IMAGE_OPTIONS = ("--means", "0.25,0.65", "--smoothness", "0.05")


def measure() -> Iterator[Figure]:
    results, seconds = zip(
        *(timed(_spice, _GRAPH, "--seed", str(k)) for k in range(10)), strict=True
    )
    cuts = sorted(result["value"] for result in results)
    yield Figure(
        _GRAPH, f"median cut {median(cuts):g} of {cuts}", "optimum 536", "534", median(cuts) >= 534
    )
    yield _time(_GRAPH, max(seconds), 20)
    yield from _errors(_GRAPH, max(result["max_error"] for result in results))

    image = instance(_IMAGE, means=(0.25, 0.65), smoothness=0.05)
    result, wall = timed(_spice, _IMAGE, *_IMAGE_OPTIONS)
    excess = result["value"] / image.score(graph_cut(image)) - 1
    yield Figure(_IMAGE, f"+{excess:.2%}", "graph cut: exact", "+5%", excess <= 0.05)
    yield _time(_IMAGE, wall, 180)
    yield from _errors(_IMAGE, result["max_error"], *_IMAGE_OPTIONS)


def _spice(name: str, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            str(Path(sys.executable).with_name("foveate")),
            "spice",
            str(data_folder() / name),
        ]
        run = subprocess.run(
            [*command, *options, "-o", folder, "--json"], stdout=subprocess.PIPE, timeout=3600
        )
    return json.loads(run.stdout)


def _time(name: str, seconds: float, most: float) -> Figure:
    return Figure(name, f"whole command {seconds:.1f} s", "", f"{most} s", seconds <= most)


def _errors(name: str, error: float, *options: str) -> Iterator[Figure]:
    yield Figure(name, f"largest error {error:.1e}", "", "2e-3", error <= 2e-3)
    error = _spice(name, *options, "--cells", "ideal")["max_error"]
    yield Figure(name, f"with ideal cells {error:.1e}", "", "1e-4", error <= 1e-4)
