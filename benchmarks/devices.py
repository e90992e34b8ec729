"""Real devices: a chip's model against ngspice, and the yield of full and paged machines."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import foveate as fv
from benchmarks.frame import ROOT, Figure, data_folder
from foveate.explore.yields import YieldResult

_GRAPH = "maxcut/g05_60.0"
_CHIPS = 3
_MODEST = fv.Devices(
    opamp_bandwidth=1e6,
    switch_resistance=100,
    opamp_offset=2e-3,
    resistor_mismatch=0.01,
    capacitor_mismatch=0.05,
)
_CHEAP = fv.Devices.read(ROOT / "examples" / "chip.toml")
_ROWS = ("flawless", "untrimmed", "trimmed")
_LOOPS = 6


def measure() -> Iterator[Figure]:
    problem = fv.read(data_folder() / _GRAPH)
    yield from _full(problem)
    yield from _paged(problem)
    yield from _closed_loops()


def _full(problem: Any) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            fv.spice.run(problem, folder, devices=_MODEST, chip=k, tau=1e-4) for k in range(_CHIPS)
        ]
        worst, ideal = max(x.max_error for x in runs), min(x.ideal_error or 0 for x in runs)
        yield Figure(_GRAPH, f"chip's model off by at most {worst:.1e}", "", "3e-3", worst <= 3e-3)
        yield Figure(_GRAPH, f"ideal model off by at least {ideal:.1e}", "", "3e-2", ideal > 3e-2)

        fv.chip_yield(problem, _CHEAP, chips=1, cycles=1)  # compiles the kernels
        lot = fv.chip_yield(problem, _CHEAP)
        yield from _yields(lot)

        for trim, found in ((False, lot.untrimmed), (True, lot.trimmed)):
            assert found is not None
            cuts = [
                fv.spice.run(problem, folder, devices=_CHEAP, chip=k, trim=trim).value
                for k in range(_CHIPS)
            ]
            work = f"{'trimmed' if trim else 'untrimmed'} chips cut {found.values[:_CHIPS]}"
            yield Figure(_GRAPH, work, f"in ngspice {cuts}")


def _paged(problem: Any) -> Iterator[Figure]:
    fv.chip_yield(problem, _CHEAP, machine="crossbar:16", chips=1, visits=1)
    yield from _yields(fv.chip_yield(problem, _CHEAP, machine="crossbar:16", target=531))


def _closed_loops() -> Iterator[Figure]:
    """A short run on poor parts, so that the chips' answers differ."""
    problem, poor = fv.read(ROOT / "examples" / "cubic16.txt"), replace(_CHEAP, opamp_offset=0.1)
    run: dict[str, Any] = {"machine": "crossbar:4", "devices": poor, "visits": 16}
    lot = fv.chip_yield(problem, chips=_LOOPS, **run)
    yield Figure("cubic16", f"flawless runs cut {lot.flawless.values}")
    with tempfile.TemporaryDirectory() as folder:
        run |= {"folder": folder, "array": "analog", "simulator": "icarus", "lot": 0}
        for name in _ROWS[1:]:
            cuts = [
                fv.hdl.cosimulate(problem, chip=k, seed=k, trim=name == "trimmed", **run).value
                for k in range(_LOOPS)
            ]
            work = f"{name} chips of crossbar:4 cut {getattr(lot, name).values}"
            yield Figure("cubic16", work, f"in the closed loop {cuts}")


def _yields(lot: YieldResult) -> Iterator[Figure]:
    for name in _ROWS:
        yield Figure(_GRAPH, f"{lot.machine}, {name}: yield {getattr(lot, name)}")
    yield Figure(_GRAPH, f"{lot.chips} chips, each run thrice and trimmed: {lot.seconds:.1f} s")
