"""One anneal of a problem on a macro: its deck, its model, and the verdict on its waveforms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from foveate.build.design import Design, formulate_within
from foveate.build.macros import macro_of
from foveate.plots.anneal import draw_anneal
from foveate.runs.results import answer_fields, cost, reading_of
from foveate.verify.circuits.crosscheck import CrossCheck
from foveate.verify.circuits.result import DeckResult
from foveate.verify.circuits.run import DECK, keeping_failure
from foveate.verify.macro.chip import MacroChip, make_chip, require_simulable
from foveate.verify.macro.result import AnnealDisagreement, MacroResult
from foveate.verify.macro.run_check import TOLERANCE, RunCheck
from foveate.verify.macro.sequence import AnnealSequence
from foveate_model import storage
from foveate_model.machines.macro_program import AnnealStep, MacroProgram, program_for
from foveate_model.machines.words import SATURATED
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.instance import Answer, ReadSummary
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats, Ints, Progress
from foveate_sim.macro import MacroModel
from foveate_spice.generators.macro.deck import observed_nodes
from foveate_spice.ir.deck import Deck
from foveate_spice.simulator.ngspice import simulate

_STORED_VERSION = 3


@dataclass(frozen=True)
class MacroAnneal:
    """All that a check of the deck needs. The dither depends on the chip's lot and number."""

    problem: Problem
    read: ReadSummary | None
    chip: MacroChip
    cycles: int | None

    @classmethod
    def plan(
        cls,
        problem: Solvable,
        machine: str | Design,
        cells: str | None,
        seed: int,
        *,
        cycles: int | None = None,
        weight_bits: int | None = None,
        **chip_options: Any,
    ) -> Self:
        """Refuse what does not fit, before ngspice fits the model's cells."""
        macro, noise = require_simulable(macro_of(machine, weight_bits)), Noise(seed)
        formulated = formulate_within(problem, macro.machine.cells)
        program_for(formulated, macro).anneal(noise, cycles)
        chip = make_chip(macro, cells, noise.seed, **chip_options)
        return cls(formulated, reading_of(formulated), chip, cycles)

    @cached_property
    def program(self) -> MacroProgram:
        return program_for(self.problem, self.chip.macro)

    def steps(self, number: int | None) -> list[AnnealStep]:
        return self.program.anneal(Noise(self.chip.lot, number or 0), self.cycles)

    @cached_property
    def _sequence(self) -> AnnealSequence:
        steps = self.steps(self.chip.number)
        sequence = AnnealSequence(self.chip.macro, steps[0].gain)
        sequence.add_anneal(self.program, steps)
        return sequence

    def deck(self) -> Deck:
        return self.chip.deck(self._sequence.pins.changes)

    def model(self, taus: Floats, numbers: Sequence[int], mismatch: bool) -> MacroModel:
        """Of those chips of the lot. With no `mismatch` they differ only in their dither."""
        program, drawn = self.program, [x if mismatch else None for x in numbers]
        chip, anneals = self.chip, list(map(self.steps, numbers))
        words, cells, errors = program.words, program.cells, chip.errors(drawn)
        return MacroModel(chip.macro, words, cells, anneals, chip.figures, taus, errors)

    def answer(self, spins: Ints) -> Answer:
        return self.problem.answer(self._state(spins), 1.0)

    def _state(self, spins: Ints) -> Floats:
        return np.where(spins[self.program.cells] > 0, SATURATED, -SATURATED)

    def warnings(self) -> tuple[str, ...]:
        return *self.problem.warnings(), *self.program.warnings, *self.chip.warnings

    def save(self, folder: Path, spins: Ints | None = None) -> None:
        contents = {"problem": self.problem, "read": self.read, "cycles": self.cycles}
        state = np.zeros(len(self.program.cells)) if spins is None else self._state(spins)
        own = {"macro": self.chip.stored(), "seed": self.chip.lot, "state": state}
        storage.save(folder, contents | own, version=_STORED_VERSION)

    @classmethod
    def from_stored(cls, contents: dict[str, Any]) -> Self | None:
        if "macro" not in contents:
            return None
        chip = MacroChip.from_stored(contents["macro"])
        return cls(contents["problem"], contents["read"], chip, contents["cycles"])

    def deck_result(self, folder: Path) -> DeckResult:
        """The untimed result of writing the deck. Its τ is an estimate, without the couplers."""
        chip = self.chip
        return DeckResult(
            seed=chip.lot,
            seconds=0.0,
            warnings=self.warnings(),
            read=self.read,
            deck=DECK,
            dynamics=self.problem.dynamics,
            cells=chip.cells,
            tau=chip.figures.load_ohms * chip.figures.farads,
            cycles=len(self.steps(chip.number)),
            chip=chip.number,
            _resistance=chip.figures.load_ohms,
            _folder=folder,
        )

    def run(
        self, deck: Path, stem: Path, timeout: float, progress: Progress
    ) -> tuple[MacroResult, Ints]:
        """Simulate and judge, with `stem` in a staging folder as the name of what that writes."""
        chip, sequence, folder = self.chip, self._sequence, stem.parent.parent
        with keeping_failure(folder):
            nodes = observed_nodes(chip.macro)
            waveforms = simulate(deck, stem, nodes, sequence.anneal.end, timeout, progress)
        model = self.model(sequence.taus(waveforms), [chip.number or 0], chip.number is not None)
        check = RunCheck(chip, model, waveforms, sequence.running)
        steps, cells = [*(check.steps + 1).tolist(), None], model.cells.tolist()
        verdict = CrossCheck[AnnealDisagreement](TOLERANCE)
        verdict.record(check.errors, lambda row, k: AnnealDisagreement(steps[row], cells[k]))
        fault, picture = verdict.disagreement, stem.with_suffix(".png")
        outcome = "agree with the model" if fault is None else f"LEAVE THE MODEL at {fault}"
        draw_anneal([check.traces], TOLERANCE, picture, f"The transistors {outcome}")
        answer = answer_fields(self.problem, self.answer(check.spins))
        answer["read"] = self.read  # which a stored problem no longer has
        result = MacroResult(
            **answer,
            seed=chip.lot,
            seconds=0.0,
            cost=cost(updates=len(check.steps) * len(model.cells)),
            warnings=self.warnings(),
            machine=chip.machine,
            weight_bits=chip.weight_bits,
            deck=DECK,
            picture=picture.name,
            cells=chip.cells,
            **vars(chip.process),
            chip=chip.number,
            extracted=chip.extracted,
            transistors=chip.netlist.transistors,
            tau=float(model.taus.max()),
            cycles=len(model.steps),
            anneal_time=sequence.anneal.end - sequence.anneal.start,
            energy=sequence.energy(waveforms, sequence.anneal),
            programming_time=sum(end - start for start, end in sequence.programming),
            programming_energy=sequence.energy(waveforms, *sequence.programming),
            max_error=verdict.max_error,
            tolerance=verdict.tolerance,
            agrees=fault is None,
            disagreement=fault,
            model_value=self.answer(model.spins()[0]).value,
            zeroed_weights=self.program.zeroed_weights,
            _folder=folder,
        )
        return result, check.spins
