"""The loop of a paged machine whose array is a macro of transistors, behind its adapter."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from foveate.build.design import Design, design_of, formulate_within
from foveate.build.macros import macro_of
from foveate.plots.anneal import draw_anneal
from foveate.verify.arrays.spice_array import CheckedArray
from foveate.verify.cosim.loop import CircuitOutcome, Outcome
from foveate.verify.cosim.paged.loop import PagedLoop
from foveate.verify.cosim.workspace import ADAPTER_FILE
from foveate.verify.macro.chip import make_chip, require_simulable
from foveate.verify.macro.paging import MacroArray
from foveate_hdl.sources import adapter_source
from foveate_model.machines.macro import STEP_CLOCKS
from foveate_model.machines.macro_port import USUAL_DWELL, USUAL_TIMING, MacroPort
from foveate_model.machines.macro_program import rounding_warnings
from foveate_model.machines.mapping import map_problem
from foveate_model.machines.words import codes, weight_range_for
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError

_USUAL_SWEEPS, _SWEEPS_WITHOUT_FRUSTRATION = 8, 2


@dataclass
class MacroLoop(PagedLoop):
    """A paged loop with a macro, whose own schedule takes the place of the problem's."""

    usual_simulator = "icarus"

    def plan(self) -> tuple[Problem, Design]:
        machine, bits = self.machine, self.options.get("weight_bits")
        macro = require_simulable(macro_of(machine, bits))
        problem = formulate_within(self.source, macro.machine.most_neurons("internal"))
        mapping = map_problem(problem, macro.machine, "circuit")
        largest = mapping.largest_weight or np.abs(mapping.biases).max(initial=0) or 1.0
        reach = weight_range_for(float(largest), macro.weight_bits)
        defaults = {"weight_bits": macro.weight_bits, "weight_range": reach, **USUAL_TIMING}
        design = design_of(machine, self.options, problem=problem, defaults=defaults)
        macro_of(design)  # which refuses options that make it no macro
        is_frustrated = problem.instance is None or problem.instance.is_frustrated
        sweeps = _USUAL_SWEEPS if is_frustrated else _SWEEPS_WITHOUT_FRUSTRATION
        usual = {"visits": design.build.visits_in(sweeps, mapping.size), "dwell": USUAL_DWELL}
        unset = {name: x for name, x in usual.items() if getattr(self.run, name) is None}
        self.run = replace(self.run, **unset)  # type: ignore[arg-type]
        schedule = MacroPort(design.build).schedule(mapping, is_frustrated)
        return replace(problem, schedule=schedule), design

    @cached_property
    def port(self) -> MacroPort:
        return MacroPort(self.design.build)

    def require_within_reach(self) -> None:
        if self.job.dwell_count < STEP_CLOCKS:
            least = STEP_CLOCKS / self.design.build.counts_in_tau
            raise InputError(f"the dwell is {self.job.dwell:g} τ; give a macro {least:g} or more")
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
