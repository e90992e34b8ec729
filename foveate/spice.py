"""Circuits: write a problem's deck, run it in ngspice, and check it against the model."""

import os
import time
from dataclasses import replace
from pathlib import Path

from foveate.circuit_run import DECK, FAILED_DECK, FAILED_LOG, CircuitRun, SpiceResult, trial_run
from foveate_model.devices import CELLS, DEFAULT_TIMEOUT, Devices
from foveate_model.errors import InputError
from foveate_model.folders import staged
from foveate_model.formulations import Solvable, formulate
from foveate_model.noise import Noise
from foveate_model.quantities import require_positive
from foveate_model.tools import find_tool
from foveate_model.types import Progress, no_progress
from foveate_spice.deck import write_deck
from foveate_spice.design import Design
from foveate_spice.limits import require_simulable
from foveate_spice.probes import Probes

__all__ = ["check", "run"]

_FAILURE_FILES = (FAILED_DECK, FAILED_LOG)
_CHECK_FILES = ("check.json", "check.log", "check.png", "check.raw")


def run(
    problem: Solvable,
    folder: str | os.PathLike[str],
    *,
    cells: str = "opamp",
    seed: int = 0,
    cycles: int | None = None,
    tau: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
) -> SpiceResult:
    """Write the problem's deck into `folder`, run it, cross-check it and decode its voltages.

    One τ lasts `tau` seconds: by default 100 µs, or longer if the op-amps could not keep up.
    """
    started, noise = time.perf_counter(), Noise(seed)
    if cells not in CELLS:
        raise InputError(f"the cells are {cells!r}; give {' or '.join(CELLS)}")
    tau = None if tau is None else require_positive("tau", tau)
    timeout = require_positive("the timeout", timeout)
    problem = formulate(problem)
    if cycles is not None:
        problem = replace(problem, schedule=replace(problem.schedule, cycles=cycles))
    require_simulable(problem)
    find_tool("ngspice")

    trial = trial_run(problem, noise.seed, progress)
    design = Design.of(problem, trial, noise, cells, Devices(), tau)
    circuit = CircuitRun(problem, noise.seed, cells, design.devices, len(trial), Probes.of(design))
    with staged(Path(folder), outdates=_FAILURE_FILES + _CHECK_FILES) as scratch:
        (scratch / DECK).write_text(write_deck(design), encoding="utf-8")
        waveforms = circuit.simulate(scratch / DECK, trial, scratch / "circuit", timeout, progress)
        result, state = circuit.judge(waveforms, trial, scratch / "circuit", progress)
        circuit.save(scratch, state)
        return _recorded(result, started, scratch / "result.json")


def check(
    folder: str | os.PathLike[str],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
) -> SpiceResult:
    """Run the deck in `folder` again, as it now stands, against the model that it was made from."""
    started, folder = time.perf_counter(), Path(folder)
    timeout = require_positive("the timeout", timeout)
    circuit = CircuitRun.load(folder)
    # The deck has fixed the run's length, so the stopping rule has no more to say.
    circuit = replace(circuit, problem=replace(circuit.problem, cycle_cost=None))
    trial = trial_run(circuit.problem, circuit.seed, progress, circuit.phases_run)
    with staged(folder, outdates=_FAILURE_FILES) as scratch:
        waveforms = circuit.simulate(folder / DECK, trial, scratch / "check", timeout, progress)
        result, _ = circuit.judge(waveforms, trial, scratch / "check", progress)
        return _recorded(result, started, scratch / "check.json")


def _recorded(result: SpiceResult, started: float, path: Path) -> SpiceResult:
    result = replace(result, seconds=time.perf_counter() - started)
    path.write_text(result.to_json())
    return result
