"""Circuits: write a problem's deck, run it in ngspice, and check it against the model."""

import os
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from foveate.crosscheck import TOLERANCES, CrossCheck, Disagreement
from foveate.pictures.waveforms import WaveformPicture
from foveate.results import Result, cost
from foveate_model import storage
from foveate_model.devices import CELLS, DEFAULT_TIMEOUT, Devices
from foveate_model.errors import InputError, ToolError
from foveate_model.folders import staged
from foveate_model.formulations import Solvable, formulate
from foveate_model.network import Stretch
from foveate_model.noise import Noise
from foveate_model.observers import WinnerCount
from foveate_model.problem import Problem
from foveate_model.quantities import require_positive
from foveate_model.tools import find_tool
from foveate_model.types import Progress, no_progress
from foveate_sim.reference import Reference
from foveate_spice.deck import Design, write_deck
from foveate_spice.limits import require_simulable
from foveate_spice.lowering import lower
from foveate_spice.ngspice import simulate
from foveate_spice.probes import Probes
from foveate_spice.timing import choose_clocking

__all__ = ["check", "run"]

DECK = "circuit.cir"
_FAILURE_FILES = ("failed.cir", "failed.log")
_CHECK_FILES = ("check.json", "check.log", "check.png", "check.raw")
_TRIAL_SAMPLES = 25
_REFERENCE_TOLERANCE = 1e-8


@dataclass(frozen=True, kw_only=True)
class SpiceResult(Result):
    """The circuit's answer, and its verdict. Errors are fractions of full swing.

    `drift` is the distance from a model that is never restarted, and is not judged. `tau` is the
    seconds that one τ lasts. `deck` and `picture` are relative to the run's folder.
    """

    deck: str
    picture: str
    cells: str
    tau: float
    cycles: int
    max_error: float
    tolerance: float
    agrees: bool
    disagreement: Disagreement | None
    drift: float
    _folder: Path = field(repr=False)

    def _summary(self) -> list[str]:
        figures = f"largest error {self.max_error:.2g} of full swing, tolerance {self.tolerance:g}"
        verdict = "agrees with the model" if self.agrees else f"DISAGREES, first at {self.disagreement}"
        return [
            *super()._summary(),
            f"the circuit {verdict}: {figures}",
            f"{self.cells} cells, τ = {self.tau * 1e6:g} µs, {self.cycles} cycles; "
            f"drift from the free-running model {self.drift:.2g}",
            f"deck {self._folder / self.deck}, picture {self._folder / self.picture}",
        ]


@dataclass(frozen=True)
class _Run:
    """What a run folder stores, and all that a check of its deck needs."""

    problem: Problem
    seed: int
    cells: str
    devices: Devices
    phases_run: int
    probes: Probes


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
    started, folder = time.perf_counter(), Path(folder)
    if cells not in CELLS:
        raise InputError(f"the cells are {cells!r}; give {' or '.join(CELLS)}")
    tau = None if tau is None else require_positive("tau", tau)
    timeout = require_positive("the timeout", timeout)
    problem = formulate(problem)
    if cycles is not None:
        problem = replace(problem, schedule=replace(problem.schedule, cycles=cycles))
    require_simulable(problem)
    find_tool("ngspice")

    noise, devices = Noise(seed), Devices()
    trial = _trial(problem, noise, progress)
    diagram = lower(problem.network, trial, devices.rail)
    intervals = [stretch.interval for stretch in trial]
    clocking = choose_clocking(diagram, intervals, problem.schedule, devices, cells, tau)
    design = Design(problem, diagram, intervals, trial[0].states[0], noise, clocking, cells, devices)
    stored = _Run(problem, noise.seed, cells, devices, len(trial), Probes.of(design))
    with staged(folder, outdates=_FAILURE_FILES + _CHECK_FILES) as scratch:
        (scratch / DECK).write_text(write_deck(design), encoding="utf-8")
        result, state = _judge(stored, trial, scratch / DECK, scratch, "circuit", timeout, progress, started)
        storage.save(scratch, vars(stored) | {"probes": asdict(stored.probes), "state": state})
        (scratch / "result.json").write_text(result.to_json())
    return result


def check(
    folder: str | os.PathLike[str],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
) -> SpiceResult:
    """Run the deck in `folder` again, as it now stands, against the model that it was made from."""
    started, folder = time.perf_counter(), Path(folder)
    timeout = require_positive("the timeout", timeout)
    contents = storage.load(folder)
    if "probes" not in contents or not (folder / DECK).is_file():
        raise InputError(f"{folder} holds no circuit; write one there with `foveate spice`")
    contents.pop("state")
    stored = _Run(**contents | {"probes": Probes(**contents["probes"])})
    # The deck fixed the run's length, so the stopping rule has no more to say.
    endless = replace(stored.problem, cycle_cost=None)
    stored = replace(stored, problem=endless)
    trial = _trial(endless, Noise(stored.seed), progress, stored.phases_run)
    with staged(folder, outdates=_FAILURE_FILES) as scratch:
        result, _ = _judge(stored, trial, folder / DECK, scratch, "check", timeout, progress, started)
        (scratch / "check.json").write_text(result.to_json())
    return result


def _trial(problem: Problem, noise: Noise, progress: Progress, phases: int | None = None) -> list[Stretch]:
    """The model running free: it sets the circuit's scales, and its length by the stopping rule."""
    trial = []
    for stretch in islice(Reference(problem, noise).run(_TRIAL_SAMPLES), phases):
        trial.append(stretch)
        progress("model", stretch.interval.cycle / problem.schedule.cycles)
    return trial


def _judge(
    stored: _Run,
    trial: Sequence[Stretch],
    deck: Path,
    scratch: Path,
    stem: str,
    timeout: float,
    progress: Progress,
    started: float,
) -> tuple[SpiceResult, Any]:
    problem, probes, folder = stored.problem, stored.probes, scratch.parent
    intervals = [stretch.interval for stretch in trial]
    log = scratch / f"{stem}.log"
    try:
        waveforms = simulate(
            deck,
            scratch / f"{stem}.raw",
            log,
            nodes=[*probes.states, *probes.outputs, *probes.clocks],
            end=probes.clocking.end(intervals),
            timeout=timeout,
            progress=progress,
        )
    except ToolError as error:
        if not log.exists():
            raise
        shutil.copy(deck, folder / "failed.cir")
        raise ToolError(f"{error}\nIts log is {shutil.copy(log, folder / 'failed.log')}") from error

    reference = Reference(problem, Noise(stored.seed), _REFERENCE_TOLERANCE)
    verdict = CrossCheck(reference, probes.swings, TOLERANCES[stored.cells])
    winners, railed = WinnerCount(problem.network), {}
    picture = WaveformPicture(problem, probes, waveforms)
    for done, (measured, free_running) in enumerate(zip(probes.measure(waveforms, intervals), trial, strict=True)):
        picture.add(verdict.compare(measured))
        verdict.note_drift(measured, free_running)
        winners.observe(measured.interval, measured.states[-1], measured.states[0])
        if signal := probes.at_rails(waveforms, measured, stored.devices.rail):
            railed.setdefault(signal, f"{measured.interval}: {signal} reaches a rail")
        progress("cross-check", done / len(trial))

    answer = problem.answer(measured.states[-1], measured.interval.gain, measured.outputs[-1])
    picture.save(scratch / f"{stem}.png", verdict)
    result = SpiceResult(
        seed=stored.seed,
        seconds=time.perf_counter() - started,
        value=answer.value,
        sense=problem.sense,
        feasible=answer.feasible,
        solution=answer.solution,
        cost=cost(updates=len(waveforms.times) * problem.network.size),
        warnings=(*winners.warnings(), *islice(railed.values(), 1)),
        deck=DECK,
        picture=f"{stem}.png",
        cells=stored.cells,
        tau=probes.tau,
        cycles=measured.interval.cycle + 1,
        max_error=verdict.max_error,
        tolerance=verdict.tolerance,
        agrees=verdict.disagreement is None,
        disagreement=verdict.disagreement,
        drift=verdict.drift,
        _folder=folder,
    )
    return result, measured.states[-1]
