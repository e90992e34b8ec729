"""Circuits: write a problem's deck, run it in ngspice, and check it against the model."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from foveate.build.design import Design, machine_of
from foveate.build.layout import write_layout
from foveate.build.macros import refuse_macro_options
from foveate.runs import records
from foveate.runs.provenance import FAILED_LOG, recorded, require_replaceable
from foveate.runs.results import Result
from foveate.verify.arrays.export import write_array
from foveate.verify.circuits.designing import (
    circuit_problem,
    design_for,
    on_chip,
    require_chip,
    under_dynamics,
)
from foveate.verify.circuits.lots import Lot
from foveate.verify.circuits.result import DeckResult, SpiceResult
from foveate.verify.circuits.run import DECK, CircuitRun, keeping_failure
from foveate.verify.macro.anneal import MacroAnneal
from foveate.verify.macro.result import MacroResult
from foveate_model import storage
from foveate_model.devices.description import (
    DEFAULT_CELLS,
    DEFAULT_TIMEOUT,
    Devices,
    require_timeout,
)
from foveate_model.dynamics import DynamicsChoice
from foveate_model.machines.compatibility import require_circuit
from foveate_model.problems.formulations import Solvable
from foveate_model.storage import RUN_FILE
from foveate_model.support.errors import InputError
from foveate_model.support.tools import find_tool
from foveate_model.support.types import Progress, no_progress
from foveate_spice.emit.spice import deck_text
from foveate_spice.generators.fixed.deck import write_deck
from foveate_spice.tech import technology_for

__all__ = ["check", "run", "write_array", "write_layout"]

_CHECK_FILES = ("check.json", "check.log", "check.png", "check.raw")
_FITTED = "fitted.toml"
_RUN_FILES = ("circuit.log", "circuit.png", "circuit.raw")
_OUTDATED = (FAILED_LOG, *_CHECK_FILES, *_RUN_FILES)

_Result = TypeVar("_Result", bound=Result)


@overload
def run(
    problem: Solvable, folder: str | os.PathLike[str], *, no_run: Literal[True], **options: Any
) -> DeckResult: ...


@overload
def run(
    problem: Solvable, folder: str | os.PathLike[str], *, machine: str | Design, **options: Any
) -> SpiceResult | MacroResult: ...


@overload
def run(problem: Solvable, folder: str | os.PathLike[str], **options: Any) -> SpiceResult: ...


def run(  # type: ignore[misc]
    problem: Solvable,
    folder: str | os.PathLike[str],
    *,
    machine: str | Design = "full",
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
    mismatch: bool = False,
    layout: str | os.PathLike[str] | None = None,
    weight_bits: int | None = None,
    dynamics: DynamicsChoice | None = None,
) -> SpiceResult | MacroResult | DeckResult:
    """Write the problem's deck into `folder`, run it, cross-check it and decode its voltages.

    One τ lasts `tau` seconds: by default 100 µs, or longer if the op-amps could not keep up.
    With `devices`, the circuit is that `chip` of the seed's lot, and `trim` sets its bias DACs.
    Transistor cells have a `corner`, by default "tt", and a `temperature`, by default 27 °C.
    With `no_run` it only writes the deck, which `check` can run later.
    A quadratic problem may be built with another continuous `dynamics` than Hopfield's.

    A paged `machine` is a programmable macro of transistors, which anneals the problem once. With
    `mismatch` it is that `chip`, and with `layout` the netlist that `write_layout` extracted there.
    """
    started, folder = time.perf_counter(), Path(folder)
    timeout = require_timeout("the timeout", timeout)
    require_circuit(machine_of(machine))
    problem = under_dynamics(problem, machine_of(machine), dynamics)
    if machine_of(machine).is_paged:
        require_replaceable(folder, "spice", _files(no_run), temporary=True)
        of_chip = {"mismatch": mismatch, "chip": chip, "layout": layout, "devices": devices}
        options: dict[str, Any] = {"corner": corner, "temperature": temperature, **of_chip}
        options |= {"cycles": cycles, "weight_bits": weight_bits, "trim": trim, "tau": tau}
        with keeping_failure(folder):
            anneal = MacroAnneal.plan(problem, machine, cells, seed, timeout=timeout, **options)
        return _anneal(anneal, folder, started, no_run, timeout, progress)

    refuse_macro_options(mismatch=mismatch, layout=layout, weight_bits=weight_bits)
    technology = technology_for(cells, devices, corner=corner, temperature=temperature)
    chip = require_chip(chip, trim, devices)
    problem = circuit_problem(problem, cycles)
    if not no_run:
        find_tool("ngspice")
    is_fitted = technology.has_real_opamp
    require_replaceable(folder, "spice", [*_files(no_run), *[_FITTED] * is_fitted], temporary=True)

    with keeping_failure(folder):
        design, trial = design_for(problem, technology, seed, tau, progress, timeout)
        design.technology.require_working(timeout)
    if devices or technology.is_transistor_level:
        lot = Lot(design)
        design = on_chip(design, lot.trimmed(chip) if trim else lot.untrimmed(chip), progress)
    circuit = CircuitRun.of(design)

    with recorded(folder, "spice", outdates=_OUTDATED) as scratch:
        (scratch / DECK).write_text(write_deck(design), encoding="utf-8")
        if is_fitted:
            fitted = replace(design.devices, tau=design.clocking.tau, fixed_tau=True)
            (scratch / _FITTED).write_text(fitted.to_toml())
        if no_run:
            circuit.save(scratch, design.start)
            return _recorded(circuit.deck_result(folder), started, scratch / records.RESULT)
        nominal = None if design.chip else trial
        result, state = circuit.run(scratch / DECK, scratch / "circuit", timeout, progress, nominal)
        circuit.save(scratch, state)
        return _recorded(result, started, scratch / records.RESULT)


def _anneal(
    anneal: MacroAnneal,
    folder: Path,
    started: float,
    no_run: bool,
    timeout: float,
    progress: Progress,
) -> MacroResult | DeckResult:
    with recorded(folder, "spice", outdates=_OUTDATED) as scratch:
        (scratch / DECK).write_text(deck_text(anneal.deck()), encoding="utf-8")
        if no_run:
            anneal.save(scratch)
            return _recorded(anneal.deck_result(folder), started, scratch / records.RESULT)
        result, spins = anneal.run(scratch / DECK, scratch / "circuit", timeout, progress)
        anneal.save(scratch, spins)
        return _recorded(result, started, scratch / records.RESULT)


def check(
    folder: str | os.PathLike[str],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
) -> SpiceResult | MacroResult:
    """Run the deck in `folder` again, as it now stands, against the model that it was made from."""
    started, folder = time.perf_counter(), Path(folder)
    timeout = require_timeout("the timeout", timeout)
    stored = storage.load(folder)
    circuit = MacroAnneal.from_stored(stored) or CircuitRun.from_stored(stored)
    if circuit is None or not (folder / DECK).is_file():
        raise InputError(f"{folder} holds no circuit; write one there with `foveate spice`")
    require_replaceable(folder, "check", _CHECK_FILES, temporary=True)
    with recorded(folder, "check", [FAILED_LOG], reads=(DECK, RUN_FILE)) as scratch:
        result, _ = circuit.run(folder / DECK, scratch / "check", timeout, progress)
        return _recorded(result, started, scratch / "check.json")


def _files(no_run: bool) -> list[str]:
    return [DECK, RUN_FILE, *(() if no_run else _RUN_FILES)]


def _recorded(result: _Result, started: float, path: Path) -> _Result:
    result = replace(result, seconds=time.perf_counter() - started)
    path.write_text(result.to_json())
    return result
