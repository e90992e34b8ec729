"""Circuits: write a problem's deck, run it in ngspice, and check it against the model."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from foveate.runs import records
from foveate.runs.provenance import FAILED_LOG, recorded, require_replaceable
from foveate.verify.arrays.export import write_array
from foveate.verify.circuits.designing import circuit_problem, design_for, require_chip
from foveate.verify.circuits.lots import Lot
from foveate.verify.circuits.result import DeckResult, SpiceResult
from foveate.verify.circuits.run import DECK, CircuitRun, keeping_failure
from foveate_model.devices.description import (
    DEFAULT_CELLS,
    DEFAULT_TIMEOUT,
    Devices,
    require_timeout,
)
from foveate_model.problems.formulations import Solvable
from foveate_model.storage import RUN_FILE
from foveate_model.support.tools import find_tool
from foveate_model.support.types import Progress, no_progress
from foveate_spice.generators.fixed.deck import write_deck
from foveate_spice.tech import technology_for

__all__ = ["check", "run", "write_array"]

_CHECK_FILES = ("check.json", "check.log", "check.png", "check.raw")
_FITTED = "fitted.toml"
_RUN_FILES = ("circuit.log", "circuit.png", "circuit.raw")

_Result = TypeVar("_Result", DeckResult, SpiceResult)


@overload
def run(
    problem: Solvable, folder: str | os.PathLike[str], *, no_run: Literal[True], **options: Any
) -> DeckResult: ...


@overload
def run(problem: Solvable, folder: str | os.PathLike[str], **options: Any) -> SpiceResult: ...


def run(  # type: ignore[misc]
    problem: Solvable,
    folder: str | os.PathLike[str],
    *,
    cells: str = DEFAULT_CELLS,
    devices: Devices | None = None,
    chip: int = 0,
    trim: bool = False,
    corner: str | None = None,
    temperature: float | None = None,
    seed: int = 0,
    cycles: int | None = None,
    tau: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
    no_run: bool = False,
) -> SpiceResult | DeckResult:
    """Write the problem's deck into `folder`, run it, cross-check it and decode its voltages.

    One τ lasts `tau` seconds: by default 100 µs, or longer if the op-amps could not keep up.
    With `devices`, the circuit is that `chip` of the seed's lot, and `trim` sets its bias DACs.
    Transistor cells have a `corner`, by default "tt", and a `temperature`, by default 27 °C.
    With `no_run` it only writes the deck, which `check` can run later.
    """
    started = time.perf_counter()
    technology = technology_for(cells, devices, corner=corner, temperature=temperature)
    chip = require_chip(chip, trim, devices)
    timeout = require_timeout("the timeout", timeout)
    problem = circuit_problem(problem, cycles)
    if not no_run:
        find_tool("ngspice")
    folder, is_fitted = Path(folder), technology.has_real_opamp
    files = [DECK, RUN_FILE, *(() if no_run else _RUN_FILES), *[_FITTED] * is_fitted]
    require_replaceable(folder, "spice", files, temporary=True)

    with keeping_failure(folder):
        design, trial = design_for(problem, technology, seed, tau, progress, timeout)
        design.technology.require_working(timeout)
    if devices or technology.is_transistor_level:
        lot = Lot(design)
        design = design.on(lot.trimmed(chip) if trim else lot.untrimmed(chip))
    circuit = CircuitRun.of(design)

    with recorded(folder, "spice", outdates=(FAILED_LOG, *_CHECK_FILES, *_RUN_FILES)) as scratch:
        (scratch / DECK).write_text(write_deck(design), encoding="utf-8")
        if is_fitted:
            fitted = replace(design.devices, tau=design.clocking.tau, fixed_tau=True)
            (scratch / _FITTED).write_text(fitted.to_toml())
        if no_run:
            circuit.save(scratch, design.start)
            return _recorded(circuit.deck_result(folder), started, scratch / records.RESULT)
        if design.chip:
            trial = circuit.free_run(progress)
        waveforms = circuit.simulate(scratch / DECK, trial, scratch / "circuit", timeout, progress)
        result, state = circuit.evaluate(waveforms, trial, scratch / "circuit", progress)
        circuit.save(scratch, state)
        return _recorded(result, started, scratch / records.RESULT)


def check(
    folder: str | os.PathLike[str],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
) -> SpiceResult:
    """Run the deck in `folder` again, as it now stands, against the model that it was made from."""
    started, folder = time.perf_counter(), Path(folder)
    timeout = require_timeout("the timeout", timeout)
    circuit = CircuitRun.load(folder)
    require_replaceable(folder, "check", _CHECK_FILES, temporary=True)
    trial = circuit.free_run(progress)
    with recorded(folder, "check", [FAILED_LOG], reads=(DECK, RUN_FILE)) as scratch:
        waveforms = circuit.simulate(folder / DECK, trial, scratch / "check", timeout, progress)
        result, _ = circuit.evaluate(waveforms, trial, scratch / "check", progress)
        return _recorded(result, started, scratch / "check.json")


def _recorded(result: _Result, started: float, path: Path) -> _Result:
    result = replace(result, seconds=time.perf_counter() - started)
    path.write_text(result.to_json())
    return result
