"""The example sweep on one worker and on two, and a sweep's prediction beside the closed loop."""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import foveate as fv
from benchmarks.frame import ROOT, Figure, timed
from foveate.explore.sweeps.result import machine_label
from foveate.explore.workers import in_parallel
from foveate.solver.success import interval

_MOST_SECONDS, _LEAST_SPEEDUP = 300, 1.7
_GRAPH, _VISITS, _LOOPS = ROOT / "examples" / "cubic16.txt", 16, 30
_SMALL_DESIGN = f"""
    problems = '{_GRAPH}'
    machines = "crossbar:4"
    chips = 1000
    goal = {{quality = 1, yield = 0.01}}
    devices = {{opamp_offset = 0.02, resistor_mismatch = 0.05, capacitor_mismatch = 0.05}}
    run.visits = {_VISITS}
"""


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        yield from prediction(Path(name))
        yield from speed(Path(name))


def speed(folder: Path) -> Iterator[Figure]:
    """The whole command, with its start-up, its picture and its confirmation."""
    command = [Path(sys.executable).with_name("foveate"), "sweep", ROOT / "examples" / "sweep.toml"]
    seconds, tables = {}, {}
    for workers in ("2", "1"):
        line = [*command, "--workers", workers, "-o", folder / workers]
        _, seconds[workers] = timed(subprocess.run, line, check=True, stdout=subprocess.DEVNULL)
        tables[workers] = _rows(folder / workers)
    two, ratio = seconds["2"], seconds["1"] / seconds["2"]
    measured = f"{len(tables['2']):,} runs in {two:.0f} s on two workers"
    yield Figure("sweep.toml", measured, "", f"{_MOST_SECONDS} s", two < _MOST_SECONDS)
    record = json.loads((folder / "2" / "result.json").read_text())
    choice, cpu = record["choice"], record["cpu"]["tts_seconds"]
    measured = f"{machine_label(choice)}, confirmed: {choice['tts_seconds'] * 1e3:.2g} ms"
    is_met = choice["array"] == "analog" and choice["tts_seconds"] <= 1e-3
    yield Figure("sweep.toml", measured, f"one core: {cpu * 1e3:.2g} ms", "analog, 1 ms", is_met)
    is_same = tables["1"] == tables["2"]
    measured = f"{ratio:.2f} times one worker, with {'the same' if is_same else 'OTHER'} results"
    met = is_same and ratio >= _LEAST_SPEEDUP
    yield Figure("sweep.toml", measured, f"one: {seconds['1']:.0f} s", f"{_LEAST_SPEEDUP}", met)


def prediction(folder: Path) -> Iterator[Figure]:
    """The chance of the best cut from a thousand chips, and what the first thirty do in ngspice."""
    (folder / "small.toml").write_text(_SMALL_DESIGN)
    swept = fv.sweep(folder / "small.toml", folder, confirm=0)
    rows, chance = _rows(folder)[:_LOOPS], swept.choice["success"]
    calls = [(folder, int(row["chip"]), int(row["seed"]), swept.options) for row in rows]
    values = list(in_parallel(_closed_loop, calls, None))
    wins = values.count(swept.best_values[str(_GRAPH)])
    low, high = interval(wins, _LOOPS)
    peer = f"ngspice: {wins} of {_LOOPS}, or {low:.0%} to {high:.0%}"
    predicted = f"{swept.choice['success_low']:.0%} to {swept.choice['success_high']:.0%}"
    measured = f"success {chance:.1%} ({predicted})"
    yield Figure(_GRAPH.name, measured, peer, "within that", low <= chance <= high)
    same = sum(float(row["value"]) == value for row, value in zip(rows, values, strict=True))
    own = sum(row["success"] == "True" for row in rows)
    yield Figure(_GRAPH.name, f"those chips: {own} succeed, and {same} cut as in ngspice")


def _closed_loop(folder: Path, chip: int, seed: int, options: dict[str, Any]) -> float | None:
    result = fv.hdl.cosimulate(
        fv.read(_GRAPH),
        "crossbar:4",
        folder / f"chip{chip}",
        devices=fv.Devices.read(folder / "chosen-devices.toml"),
        lot=0,
        chip=chip,
        seed=seed,
        visits=_VISITS,
        simulator="icarus",
        **options,
    )
    return result.value if result.agrees and not result.mismatches else None


def _rows(folder: Path) -> list[dict[str, str]]:
    with (folder / "runs.csv").open(newline="") as table:
        return list(csv.DictReader(table))
