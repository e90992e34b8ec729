"""One circuit's run: what its folder stores, and the verdict on its waveforms."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from foveate.runs.provenance import keep_failure
from foveate.runs.results import cost, reading_of, solution_fields
from foveate.verify.circuits.designing import overloads, rounding_warnings, trial_run
from foveate.verify.circuits.phase_check import Enables, GatedReference, PhaseCheck
from foveate.verify.circuits.result import DeckResult, SpiceResult, TransistorResult, described
from foveate.verify.circuits.waveform_plot import WaveformPlot
from foveate_model import storage
from foveate_model.devices.chips import Chip
from foveate_model.devices.description import Devices
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.machines.sequencing.nodes import settled_node
from foveate_model.network.network import Interval, Stretch
from foveate_model.network.noise import Noise
from foveate_model.network.observers import WinnerCount
from foveate_model.problems.instance import Answer, ReadSummary
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import ToolError
from foveate_model.support.types import Floats, Progress
from foveate_sim.reference import Reference
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.run.probes import Probes, settling_time
from foveate_spice.simulator.ngspice import NgspiceError, simulate
from foveate_spice.simulator.raw import Waveforms
from foveate_spice.tech import technology_named
from foveate_spice.tech.loading import output_limit

DECK = "circuit.cir"


@dataclass(frozen=True)
class WaveformAnalysis:
    """What a circuit's waveforms show: the cross-check's verdict, and the decoded answer.

    `ends` has the state at the end of each interval. `droop` is the most volts by which a neuron
    moved while it waited for the next phase.
    """

    verdict: PhaseCheck
    picture: WaveformPlot
    answer: Answer
    ends: list[Floats]
    droop: float
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class CircuitRun:
    """The stored description of a deck's run, of `phases_run` phases, which a check starts from.

    `overloads` are the likely causes, should the circuit disagree. `process` has the corner and the
    temperature, if the cells have them. `durations` are those of the phases, if any is self-timed.
    """

    problem: Problem
    seed: int
    cells: str
    devices: Devices
    phases_run: int
    probes: Probes
    chip: Chip | None = None
    process: Mapping[str, Any] | None = None
    overloads: Sequence[str] = ()
    read: ReadSummary | None = None
    durations: Sequence[float] = ()

    @classmethod
    def of(cls, design: CircuitDesign) -> Self:
        is_self_timed = bool(design.problem.network.self_timed)
        return cls(
            problem=design.problem,
            seed=design.noise.seed,
            cells=design.technology.name,
            devices=design.devices,
            phases_run=len(design.intervals),
            probes=Probes.of(design),
            chip=design.chip,
            process=design.technology.conditions,
            overloads=tuple(overloads(design)),
            read=reading_of(design.problem),
            durations=[x.duration for x in design.intervals] if is_self_timed else (),
        )

    def free_run(self, progress: Progress) -> list[Stretch]:
        """The model, never restarted. The deck has fixed its length, whatever the stopping rule."""
        model = Reference(self.problem, self._noise, non_idealities=self._non_idealities)
        return trial_run(model, progress, self.phases_run, self.durations)

    @property
    def _noise(self) -> Noise:
        return Noise(self.seed, self.chip.number if self.chip else 0)

    @property
    def _non_idealities(self) -> NonIdealities | None:
        return NonIdealities.of(self.chip) if self.chip else None

    def save(self, folder: Path, state: Floats) -> None:
        contents = vars(self) | {"probes": asdict(self.probes), "state": state}
        if not self.durations:
            del contents["durations"]  # which would need a later version
        storage.save(folder, contents, version=2)

    @classmethod
    def from_stored(cls, contents: dict[str, Any]) -> Self | None:
        if "probes" not in contents:
            return None
        values: dict[str, Any] = contents | {"probes": Probes(**contents["probes"])}
        del values["state"]
        return cls(**values)

    def deck_result(self, folder: Path) -> DeckResult:
        """The untimed result of writing the deck."""
        return DeckResult(
            seed=self.seed,
            seconds=0.0,
            warnings=(*self.problem.warnings(), *self.overloads),
            read=self.read,
            deck=DECK,
            dynamics=self.problem.dynamics,
            cells=self.cells,
            tau=self.probes.tau,
            cycles=self.phases_run // len(self.problem.network.cycle),
            chip=self.chip.number if self.chip else None,
            _resistance=self.devices.resistance,
            _folder=folder,
        )

    def run(
        self,
        deck: Path,
        stem: Path,
        timeout: float,
        progress: Progress,
        trial: Sequence[Stretch] | None = None,
    ) -> tuple[SpiceResult, Floats]:
        """Simulate and judge, with `stem` in a staging folder as the name of what that writes.

        The `trial` is the model's free run, if that is at hand.
        """
        probes, trial = self.probes, trial or self.free_run(progress)
        nodes = [*probes.states, *probes.outputs, *probes.clocks]
        nodes += [settled_node(stage.number) for stage in self.problem.network.self_timed]
        end = probes.clocking.end([stretch.interval for stretch in trial])
        with keeping_failure(stem.parent.parent):
            waveforms = simulate(deck, stem, nodes, end, timeout, progress)
        return self.evaluate(waveforms, trial, stem, progress)

    def analyse(
        self,
        waveforms: Waveforms,
        intervals: Sequence[Interval],
        progress: Progress,
        rises: Sequence[float] = (),
        enables: Enables | None = None,
    ) -> WaveformAnalysis:
        """Cross-check and decode. Under a sequencer, the `rises` and `enables` are its model's."""
        problem, probes, non_idealities = self.problem, self.probes, self._non_idealities
        verdict = self._cross_check(non_idealities, enables or {})
        winners, lag = WinnerCount(problem.network), non_idealities.lag if non_idealities else 0.0
        picture, ends, droop = WaveformPlot(problem, probes, waveforms), [], 0.0
        railed: list[str] = []
        outputs = []
        rail = output_limit(self.devices)
        for measured in probes.measure(waveforms, intervals, lag, rises):
            if non_idealities:
                measured.states[:] += non_idealities.shift
            picture.add(verdict.compare(measured))
            winners.observe(measured.interval, measured.states[-1], measured.states[0])
            if not railed and (signal := probes.at_rails(waveforms, measured, rail)):
                railed.append(f"{measured.interval}: {signal} reaches a rail")
            ends.append(measured.states[-1].copy())
            outputs.append(measured.outputs[-1].copy())
            droop = max(droop, probes.droop(measured))
            progress("cross-check", len(ends) / len(intervals))
        kept = problem.answering_state(ends)
        answer = problem.answer(ends[kept], intervals[kept].gain, outputs[kept])
        exact = rounding_warnings(self.devices, self.chip.layout) if self.chip else ()
        warnings = (*problem.warnings(), *winners.warnings(), *railed, *exact)
        return WaveformAnalysis(verdict, picture, answer, ends, droop, warnings)

    def evaluate(
        self, waveforms: Waveforms, trial: Sequence[Stretch], stem: Path, progress: Progress
    ) -> tuple[SpiceResult, Floats]:
        """Analyse a whole deck's run, and draw it. Return the untimed result and the last state."""
        problem, probes, chip = self.problem, self.probes, self.chip
        intervals = [stretch.interval for stretch in trial]
        found = self.analyse(waveforms, intervals, progress)
        verdict, answer = found.verdict, found.answer
        found.picture.save(stem.with_suffix(".png"), verdict)
        kept = trial[problem.answering_state([stretch.states[-1] for stretch in trial])]
        model = problem.answer(kept.states[-1], kept.interval.gain)
        drifts = list(map(self._drift, found.ends, trial))
        warnings = [*found.warnings, *(self.overloads if verdict.disagreement else ())]
        if _are_apart(answer, model, has_drifted=drifts[-1] > verdict.tolerance):
            warnings.append(
                f"the circuit ends on {described(answer.value)}, and the free-running model on "
                f"{described(model.value)}; the cross-check judges only short spans"
            )
        result = SpiceResult(
            **vars(replace(self.deck_result(stem.parent.parent), warnings=tuple(warnings))),
            **solution_fields(answer),
            sense=problem.sense,
            readout=problem.kept_state,
            cost=cost(updates=len(waveforms.times) * problem.network.size),
            model_value=model.value,
            picture=stem.with_suffix(".png").name,
            max_error=verdict.max_error,
            tolerance=verdict.tolerance,
            agrees=verdict.disagreement is None,
            disagreement=verdict.disagreement,
            drift=max(drifts),
            ideal_error=self._ideal_error(waveforms, intervals) if chip else None,
            zeroed_weights=chip.zeroed_weights if chip else None,
        )
        if self.process is not None:
            technology = technology_named(self.cells)
            result = TransistorResult(
                **vars(result),
                **self.process,
                ideal_parts=technology.ideal_parts,
                settling_time=settling_time(waveforms, probes.outputs),
                energy=technology.energy(waveforms),
            )
        return result, found.ends[-1]

    def _cross_check(self, non_idealities: NonIdealities | None, enables: Enables) -> PhaseCheck:
        model = GatedReference(self.problem, self._noise, non_idealities, enables)
        tolerance = technology_named(self.cells).accuracy.tolerance
        return PhaseCheck(model, self.probes.swings, tolerance)

    def _drift(self, end: Floats, free_running: Stretch) -> float:
        """How far the outputs end from those of a model that was never restarted."""
        states = np.array([end, free_running.states[-1]])
        circuit, model = self.problem.network.all_outputs(states, free_running.interval.gain)
        return float((np.abs(circuit - model) / self.probes.swings[1]).max(initial=0))

    def _ideal_error(self, waveforms: Waveforms, intervals: Sequence[Interval]) -> float:
        verdict = self._cross_check(None, {})
        for measured in self.probes.measure(waveforms, intervals):
            verdict.compare(measured)
        return verdict.max_error


def _are_apart(circuit: Answer, model: Answer, *, has_drifted: bool) -> bool:
    """Solutions of real numbers are never quite equal, so there the drift decides."""
    if circuit.value == model.value:
        return False
    is_real = all(isinstance(x.solution, dict) for x in (circuit, model))
    return has_drifted or not is_real


@contextmanager
def keeping_failure(folder: Path) -> Iterator[None]:
    """If ngspice fails, put its deck and its log into the user's `folder`."""
    try:
        yield
    except NgspiceError as error:
        log = keep_failure(folder, error.log, error.deck)
        raise ToolError(f"{error}\nSee {log}, and {log.stem}.cir beside it.") from error
