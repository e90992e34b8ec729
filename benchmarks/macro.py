"""The SKY130 macro: its layouts, its cuts in ngspice, its yield, and its closed loop.

It takes about two hours. The graphs' seeds are not those on which the schedules were chosen.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import foveate as fv
from benchmarks.frame import ROOT, Figure, Unavailable
from benchmarks.oracles import graph_cut
from benchmarks.sky130 import best_cut
from foveate.solver.success import interval
from foveate_spice.layout.checks import what_is_missing

MACHINES = ("crossbar:4", "crossbar:8", "crossbar:16", "torus:4x4", "crossbar:7", "torus:5x3")
CONDITIONS = (("ss", -40.0), ("ff", 125.0))
_TILE = 160, 225
_SEEDS = range(10)
_CHIPS = range(20)
_MOST_SECONDS = 600


def measure() -> Iterator[Figure]:
    if "PDK_ROOT" not in os.environ:
        raise Unavailable("no SKY130 PDK: name its folder in PDK_ROOT")
    if missing := what_is_missing():
        raise Unavailable(missing[0])
    with TemporaryDirectory() as folder:
        for machine in MACHINES:
            yield from layout(machine, Path(folder, machine))
        yield from extracted(Path(folder, "crossbar:8"))
        yield from crossbar_loop(Path(folder, "crossbar:4"))
    yield from schematic()
    for corner, temperature in CONDITIONS:
        yield from schematic(corner, temperature)
    yield from chips()
    yield from torus_loop()


def signed_graph(size: int, seed: int) -> Any:
    """A complete graph, whose weights are whole numbers from −7 to 7."""
    weights = np.triu(np.random.default_rng(seed).integers(-7, 8, (size, size)), 1)
    return fv.maxcut(weights + weights.T)


def noisy_disc(side: int, seed: int) -> Any:
    """A two-label image of a bright disc."""
    y, x = np.indices((side, side)) - (side - 1) / 2
    levels = np.where(np.hypot(x, y) < side / 3, 0.7, 0.3)
    levels += np.random.default_rng(seed).normal(0, 0.15, levels.shape)
    return fv.segmentation(np.clip(levels, 0, 1), means=(0.3, 0.7), smoothness=0.05)


def layout(machine: str, folder: Path) -> Iterator[Figure]:
    result = fv.spice.write_layout(machine, folder)
    size = f"{result.transistors:,} transistors, {result.width_um:.1f} × {result.height_um:.1f} µm"
    checks = f"DRC errors {result.drc_errors}, LVS {result.lvs_matches}, {result.seconds:.0f} s"
    yield Figure(machine, f"{size}; {checks}", "", "clean", not result.fails_a_check)
    if machine == "crossbar:8":
        fits = result.width_um <= _TILE[0] and result.height_um <= _TILE[1]
        yield Figure(machine, size, "", "{} × {} µm".format(*_TILE), fits)


def schematic(corner: str = "tt", temperature: float = 27.0) -> Iterator[Figure]:
    runs = [_anneal(8, seed, corner=corner, temperature=temperature) for seed in _SEEDS]
    yield from _cuts(f"{corner} at {temperature:g} °C", runs, 0.97 if corner == "tt" else 0.9)


def extracted(folder: Path) -> Iterator[Figure]:
    runs = [_anneal(8, seed, layout=folder, mismatch=True, chip=seed) for seed in _SEEDS]
    yield from _cuts("extracted, mismatched", runs, 0.95)
    for key, most, scale, unit in (
        ("tau", 50, 1e9, "ns"),
        ("anneal_time", 1000, 1e9, "ns"),
        ("energy", 200, 1e12, "pJ"),
    ):
        worst = max(getattr(run, key) for run in runs) * scale
        yield Figure(key, f"at most {worst:.3g} {unit}", "", f"{most} {unit}", worst <= most)


def chips() -> Iterator[Figure]:
    """On the 6-vertex graph whose predicted yield is nearest to a half, which tests it most."""
    lots = {}
    for seed in _SEEDS:
        graph = signed_graph(6, seed)
        options = {"machine": "crossbar:6", "cells": "sky130", "seed": seed}
        lots[seed] = fv.chip_yield(graph, target=best_cut(graph.instance), **options)
    seed = min(lots, key=lambda seed: abs(lots[seed].untrimmed.share - 0.5))
    lot, values = lots[seed], [_anneal(6, seed, mismatch=True, chip=x).value for x in _CHIPS]
    passed = sum(value >= lot.target for value in values)
    low, high = interval(passed, len(values))
    same = sum(x == y for x, y in zip(values, lot.untrimmed.values, strict=False))
    yield Figure("yields", ", ".join(f"{x.untrimmed.share:.1%}" for x in lots.values()))
    yield Figure(
        f"yield of graph {seed}",
        f"{lot.untrimmed.share:.1%} of {lot.chips:,}, flawless {lot.flawless.share:.1%}, "
        f"in {lot.seconds:.0f} s",
        f"ngspice {passed} of {len(values)}, with {same} cuts the same",
        f"{low:.0%} to {high:.0%}",
        low <= lot.untrimmed.share <= high,
    )


def crossbar_loop(folder: Path) -> Iterator[Figure]:
    """On a mismatched chip of the layout in that folder."""
    prism = fv.read(ROOT / "examples" / "prism.txt")
    result = _loop(prism, "crossbar:4", layout=folder, mismatch=True)
    best = best_cut(prism.instance)
    yield Figure("prism.txt", f"cut {result.value}", "", f"{best}", result.value == best)
    yield from _soundness(result)


def torus_loop() -> Iterator[Figure]:
    image = noisy_disc(6, seed=0)
    result, best = _loop(image, "torus:3x3"), image.instance.score(graph_cut(image.instance))
    yield Figure("a 6 × 6 image", f"{result.value / best - 1:+.1%} over the graph cut")
    yield from _soundness(result)


def _anneal(size: int, seed: int, **options: Any) -> Any:
    options |= {"machine": f"crossbar:{size}", "cells": "sky130", "seed": seed}
    with TemporaryDirectory() as folder:
        return fv.spice.run(signed_graph(size, seed), folder, **options)


def _cuts(work: str, runs: list[Any], least: float) -> Iterator[Figure]:
    shares = [x.value / best_cut(signed_graph(8, x.seed).instance) for x in runs]
    found = f"mean cut {mean(shares):.1%}, worst {min(shares):.1%}, {shares.count(1)} optimal"
    yield Figure(work, found, "", f"{least:.0%}", mean(shares) >= least)
    error = max(run.max_error for run in runs)
    yield Figure(work, f"fitted model off by {error:.1%}", "", "10%", error <= 0.1)
    keys = "tau", "anneal_time", "energy", "programming_time", "programming_energy", "seconds"
    yield Figure(work, ", ".join(f"{x} {mean(getattr(y, x) for y in runs):.3g}" for x in keys))


def _loop(problem: Any, machine: str, **options: Any) -> Any:
    with TemporaryDirectory() as folder:
        return fv.hdl.cosimulate(problem, machine, folder, cells="sky130", **options)


def _soundness(result: Any) -> Iterator[Figure]:
    found = f"{result.mismatches} mismatches, largest error {result.max_error:.1%}"
    yield Figure(result.machine, found, "", "0, 10%", result.agrees and not result.mismatches)
    spent = f"{result.cost['visits']} visits, {result.clocks:,} clocks, {result.seconds:.0f} s"
    yield Figure(result.machine, spent, "", f"{_MOST_SECONDS} s", result.seconds <= _MOST_SECONDS)
