"""The loop of a paged machine whose array is a macro of transistors, behind its adapter."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from foveate.build.design import Design
from foveate.build.macros import macro_of, plan_macro, require_whole_step
from foveate.plots.anneal import draw_anneal
from foveate.verify.arrays.spice_array import CheckedArray
from foveate.verify.cosim.loop import CircuitOutcome, Outcome
from foveate.verify.cosim.paged.loop import PagedLoop
from foveate.verify.cosim.workspace import ADAPTER_FILE
from foveate.verify.macro.chip import make_chip, require_simulable
from foveate.verify.macro.paging import MacroArray
from foveate_hdl.sources import adapter_source
from foveate_model.machines.macro_port import MacroPort
from foveate_model.machines.macro_program import rounding_warnings
from foveate_model.machines.words import codes
from foveate_model.problems.problem import Problem


@dataclass
class MacroLoop(PagedLoop):
    """A paged loop with a macro, whose own schedule takes the place of the problem's."""

    usual_simulator = "icarus"

    def plan(self) -> tuple[Problem, Design]:
        require_simulable(macro_of(self.machine, self.options.get("weight_bits")))
        problem, design, self.run = plan_macro(self.source, self.machine, self.options, self.run)
        return problem, design

    @cached_property
    def port(self) -> MacroPort:
        return MacroPort(self.design.build)

    def require_within_reach(self) -> None:
        require_whole_step(self.job)
        super().require_within_reach()

    def prepare_circuit(self) -> dict[str, str]:
        options, noise = dict(vars(self.chip)), self.job.noise
        cells, lot = options.pop("cells"), options.pop("lot")
        options["timeout"] = self.settings.timeout
        self._chip = make_chip(
            self.port.macro, cells, noise.seed if lot is None else lot, **options
        )
        return {ADAPTER_FILE: adapter_source(self.port, noise)}

    def start_circuit(self, folder: Path) -> CheckedArray:
        self._macro = MacroArray(self.job, self._chip, folder, self.settings.timeout)
        return self._macro

    def conclude(self, scratch: Path) -> Outcome:
        outcome, mapping, word = super().conclude(scratch), self.job.mapping, self.port.word
        weights, biases = mapping.couplings.data, mapping.biases
        words = np.append(codes(weights, self.job.numbers.weight), codes(biases, word))
        rounding = rounding_warnings(
            np.append(weights, biases) * word.scale, words, self.port.macro
        )
        answer = replace(
            outcome.answer, warnings=(*outcome.answer.warnings, *rounding, *self._chip.warnings)
        )
        return replace(outcome, answer=answer)

    def circuit_outcome(self) -> CircuitOutcome:
        macro = self._macro
        draw = partial(draw_anneal, macro.runs, macro.check.tolerance)
        return CircuitOutcome(macro.check, macro.droop, float(macro.taus.max()), draw)
