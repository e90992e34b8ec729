"""One circuit's run: what its folder stores, and the verdict on its waveforms."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self

from foveate.crosscheck import TOLERANCES, CrossCheck, Disagreement
from foveate.pictures.waveforms import WaveformPicture
from foveate.results import Result, cost
from foveate_model import storage
from foveate_model.devices import Devices
from foveate_model.errors import InputError, ToolError
from foveate_model.network import Stretch
from foveate_model.noise import Noise
from foveate_model.observers import WinnerCount
from foveate_model.problem import Problem
from foveate_model.types import Floats, Progress
from foveate_sim.reference import Reference
from foveate_spice.ngspice import Waveforms, simulate
from foveate_spice.probes import Probes

DECK = "circuit.cir"
FAILED_DECK, FAILED_LOG = "failed.cir", "failed.log"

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
        fault = self.disagreement
        verdict = "agrees with the model" if fault is None else f"DISAGREES, first at {fault}"
        return [
            *super()._summary(),
            f"the circuit {verdict}",
            f"largest error {self.max_error:.2g} of full swing (tolerance {self.tolerance:g}), "
            f"free-running drift {self.drift:.2g}",
            f"{self.cells} cells, τ = {self.tau * 1e6:g} µs, cycles {self.cycles}",
            f"deck {self._folder / self.deck}, picture {self._folder / self.picture}",
        ]


def trial_run(
    problem: Problem, seed: int, progress: Progress, phases: int | None = None
) -> list[Stretch]:
    """The model running free. It sets the circuit's scales, and its length by the stopping rule."""
    trial = []
    for stretch in islice(Reference(problem, Noise(seed)).run(samples=None), phases):
        trial.append(stretch)
        progress("model", stretch.interval.cycle / problem.schedule.cycles)
    return trial


@dataclass(frozen=True)
class CircuitRun:
    """All that a check of the deck needs. `phases_run` is the length of the run."""

    problem: Problem
    seed: int
    cells: str
    devices: Devices
    phases_run: int
    probes: Probes

    def save(self, folder: Path, state: Floats) -> None:
        storage.save(folder, vars(self) | {"probes": asdict(self.probes), "state": state})

    @classmethod
    def load(cls, folder: Path) -> Self:
        contents = storage.load(folder)
        if "probes" not in contents or not (folder / DECK).is_file():
            raise InputError(f"{folder} holds no circuit; write one there with `foveate spice`")
        del contents["state"]
        contents["probes"] = Probes(**contents["probes"])
        return cls(**contents)

    def simulate(
        self, deck: Path, trial: Sequence[Stretch], stem: Path, timeout: float, progress: Progress
    ) -> Waveforms:
        """Run the deck, with `stem` in a staging folder as the name of what it writes."""
        probes, log = self.probes, stem.with_suffix(".log")
        try:
            return simulate(
                deck,
                stem.with_suffix(".raw"),
                log,
                nodes=[*probes.states, *probes.outputs, *probes.clocks],
                end=probes.clocking.end([stretch.interval for stretch in trial]),
                timeout=timeout,
                progress=progress,
            )
        except ToolError as error:
            if not log.exists():
                raise
            shutil.copy(deck, stem.parent.parent / FAILED_DECK)
            kept = shutil.copy(log, stem.parent.parent / FAILED_LOG)
            raise ToolError(f"{error}\nSee {kept}, and {FAILED_DECK} beside it.") from error

    def judge(
        self, waveforms: Waveforms, trial: Sequence[Stretch], stem: Path, progress: Progress
    ) -> tuple[SpiceResult, Floats]:
        """Cross-check, draw and decode. Return the untimed result and the last state."""
        problem, probes = self.problem, self.probes
        reference = Reference(problem, Noise(self.seed), _REFERENCE_TOLERANCE)
        verdict = CrossCheck(reference, probes.swings, TOLERANCES[self.cells])
        picture = WaveformPicture(problem, probes, waveforms)
        winners = WinnerCount(problem.network)
        railed: list[str] = []
        measurements = probes.measure(waveforms, [stretch.interval for stretch in trial])
        for done, (measured, free_running) in enumerate(zip(measurements, trial, strict=True)):
            picture.add(verdict.compare(measured))
            verdict.note_drift(measured, free_running)
            winners.observe(measured.interval, measured.states[-1], measured.states[0])
            if not railed and (signal := probes.at_rails(waveforms, measured, self.devices.rail)):
                railed.append(f"{measured.interval}: {signal} reaches a rail")
            progress("cross-check", done / len(trial))

        picture.save(stem.with_suffix(".png"), verdict)
        answer = problem.answer(measured.states[-1], measured.interval.gain, measured.outputs[-1])
        result = SpiceResult(
            seed=self.seed,
            seconds=0.0,
            value=answer.value,
            sense=problem.sense,
            feasible=answer.feasible,
            solution=answer.solution,
            cost=cost(updates=len(waveforms.times) * problem.network.size),
            warnings=(*winners.warnings(), *railed),
            deck=DECK,
            picture=stem.with_suffix(".png").name,
            cells=self.cells,
            tau=probes.tau,
            cycles=measured.interval.cycle + 1,
            max_error=verdict.max_error,
            tolerance=verdict.tolerance,
            agrees=verdict.disagreement is None,
            disagreement=verdict.disagreement,
            drift=verdict.drift,
            _folder=stem.parent.parent,
        )
        return result, measured.states[-1]
