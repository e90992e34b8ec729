"""One circuit's run: what its folder stores, and the verdict on its waveforms."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from foveate.crosscheck import TOLERANCES, CrossCheck, Disagreement
from foveate.designing import exact_cells, trial_run
from foveate.pictures.waveforms import WaveformPicture
from foveate.results import Result, cost
from foveate_model import storage
from foveate_model.chips import Chip
from foveate_model.devices import Devices
from foveate_model.errors import InputError, ToolError
from foveate_model.flaws import Flaws
from foveate_model.network import Interval, Stretch
from foveate_model.noise import Noise
from foveate_model.observers import WinnerCount
from foveate_model.problem import Problem
from foveate_model.types import Floats, Progress
from foveate_sim.reference import Reference
from foveate_spice.design import Design
from foveate_spice.ngspice import Waveforms, simulate
from foveate_spice.probes import Probes
from foveate_spice.sky130.cells import IDEAL_PARTS
from foveate_spice.sky130.pdk import Process
from foveate_spice.sky130.readings import settling_time, supply_energy

DECK = "circuit.cir"
FAILED_DECK, FAILED_LOG = "failed.cir", "failed.log"

_REFERENCE_TOLERANCE = 1e-8


@dataclass(frozen=True, kw_only=True)
class SpiceResult(Result):
    """The circuit's answer, and its verdict. Errors are fractions of full swing.

    `drift` is the distance from a model that is never restarted, and is not judged. `tau` is the
    seconds that one τ lasts. `deck` and `picture` are relative to the run's folder.

    A run with devices has the number of its `chip`, and is judged by the model of that chip.
    `ideal_error` is then the ideal model's, and `zeroed_weights` the share lost to rounding.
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
    chip: int | None
    ideal_error: float | None
    zeroed_weights: float | None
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
            *self._about_the_chip(),
            f"deck {self._folder / self.deck}, picture {self._folder / self.picture}",
        ]

    def _about_the_chip(self) -> list[str]:
        if self.chip is None:
            return []
        return [
            f"chip {self.chip}: the ideal model is off by {self.ideal_error:.2g}, "
            f"and {self.zeroed_weights:.1%} of the weights round to zero"
        ]


@dataclass(frozen=True, kw_only=True)
class TransistorResult(SpiceResult):
    """After `settling_time` seconds the answer no longer changed. The whole run took `energy`
    joules from the rails, which leaves out whatever the `ideal_parts` would need.
    """

    corner: str
    temperature: float
    settling_time: float
    energy: float | None
    ideal_parts: tuple[str, ...] = IDEAL_PARTS

    def _summary(self) -> list[str]:
        energy = "not saved" if self.energy is None else f"{self.energy * 1e9:.4g} nJ"
        return [
            *super()._summary(),
            f"corner {self.corner} at {self.temperature:g} °C: settled after "
            f"{self.settling_time * 1e6:.4g} µs, supply energy of the whole run {energy}",
            "these parts are ideal, and the energy excludes them:",
            *(f"  {part}" for part in self.ideal_parts),
        ]


@dataclass(frozen=True)
class CircuitRun:
    """All that a check of the deck needs. `phases_run` is the length of the run."""

    problem: Problem
    seed: int
    cells: str
    devices: Devices
    phases_run: int
    probes: Probes
    chip: Chip | None = None
    process: Process | None = None

    @classmethod
    def of(cls, design: Design, process: Process | None) -> Self:
        parts, phases = (design.library.name, design.devices), len(design.intervals)
        probes = Probes.of(design)
        return cls(design.problem, design.noise.seed, *parts, phases, probes, design.chip, process)

    def free_run(self, progress: Progress) -> list[Stretch]:
        """The model, never restarted. The deck has fixed its length, whatever the stopping rule."""
        model = Reference(self.problem, self._noise, flaws=self._flaws)
        return trial_run(model, progress, self.phases_run)

    @property
    def _noise(self) -> Noise:
        return Noise(self.seed, self.chip.number if self.chip else 0)

    @property
    def _flaws(self) -> Flaws | None:
        return Flaws.of(self.chip) if self.chip else None

    def save(self, folder: Path, state: Floats) -> None:
        plain = {"probes": asdict(self.probes), "process": self.process and asdict(self.process)}
        storage.save(folder, vars(self) | plain | {"state": state})

    @classmethod
    def load(cls, folder: Path) -> Self:
        contents = storage.load(folder)
        if "probes" not in contents or not (folder / DECK).is_file():
            raise InputError(f"{folder} holds no circuit; write one there with `foveate spice`")
        del contents["state"]
        contents["probes"] = Probes(**contents["probes"])
        if contents.get("process"):
            contents["process"] = Process(**contents["process"])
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
        problem, probes, chip, flaws = self.problem, self.probes, self.chip, self._flaws
        intervals, verdict = [stretch.interval for stretch in trial], self._cross_check(flaws)
        picture = WaveformPicture(problem, probes, waveforms)
        winners = WinnerCount(problem.network)
        railed: list[str] = []
        measurements = probes.measure(waveforms, intervals, flaws.lag if flaws else 0.0)
        for done, (measured, free_running) in enumerate(zip(measurements, trial, strict=True)):
            picture.add(verdict.compare(measured))
            verdict.note_drift(measured, free_running)
            winners.observe(measured.interval, measured.states[-1], measured.states[0])
            if not railed and (signal := probes.at_rails(waveforms, measured, self.devices.rail)):
                railed.append(f"{measured.interval}: {signal} reaches a rail")
            progress("cross-check", done / len(trial))

        picture.save(stem.with_suffix(".png"), verdict)
        answer = problem.answer(measured.states[-1], measured.interval.gain, measured.outputs[-1])
        exact = exact_cells(problem.network, chip.layout) if chip else ()
        result = SpiceResult(
            seed=self.seed,
            seconds=0.0,
            value=answer.value,
            sense=problem.sense,
            feasible=answer.feasible,
            solution=answer.solution,
            cost=cost(updates=len(waveforms.times) * problem.network.size),
            warnings=(*winners.warnings(), *railed, *exact),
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
            chip=chip.number if chip else None,
            ideal_error=self._ideal_error(waveforms, intervals) if chip else None,
            zeroed_weights=chip.zeroed_weights if chip else None,
            _folder=stem.parent.parent,
        )
        if self.process is not None:
            result = TransistorResult(
                **vars(result) | asdict(self.process),
                settling_time=settling_time(waveforms, probes.outputs),
                energy=supply_energy(waveforms),
            )
        return result, measured.states[-1]

    def _cross_check(self, flaws: Flaws | None) -> CrossCheck:
        reference = Reference(self.problem, self._noise, _REFERENCE_TOLERANCE, flaws)
        return CrossCheck(reference, self.probes.swings, TOLERANCES[self.cells])

    def _ideal_error(self, waveforms: Waveforms, intervals: Sequence[Interval]) -> float:
        verdict = self._cross_check(None)
        for measured in self.probes.measure(waveforms, intervals):
            verdict.compare(measured)
        return verdict.max_error
