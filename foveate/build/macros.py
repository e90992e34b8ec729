"""The macro that a user's machine and options describe, and the plan of a run behind a fabric."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from foveate.build.design import Design, design_of, formulate_within, given, machine_of
from foveate.build.jobs import PlannedJob, RunOptions
from foveate_model.machines.compatibility import refuse_options, require_fabric
from foveate_model.machines.machine import Machine
from foveate_model.machines.macro import MOST_WEIGHT_BITS, STEP_CLOCKS, USUAL_WEIGHT_BITS, Macro
from foveate_model.machines.macro_port import USUAL_DWELL, USUAL_TIMING, MacroPort
from foveate_model.machines.mapping import map_problem
from foveate_model.machines.words import weight_range_for
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of
from foveate_spice.tech import technologies

_USUAL_SWEEPS, _SWEEPS_WITHOUT_FRUSTRATION = 8, 2


def is_macro(machine: Machine, cells: str | None) -> bool:
    """Whether that machine's array, in those cells, is a programmable macro of transistors."""
    return machine.is_paged and cells in list(technologies("macro"))


def refuse_macro_options(**options: Any) -> None:
    macros = f"a paged --machine and --cells {one_of(technologies('macro'))}"
    refuse_options("a circuit that is no macro", f"drop that, or give {macros}", **options)


def macro_of(machine: str | Design, weight_bits: int | None = None) -> Macro:
    """A `Design` gives its own width of a weight."""
    if isinstance(machine, Design):
        refuse_options("a call with a Design", "give it to Design(…)", weight_bits=weight_bits)
        build, weight_bits = machine.build, machine.build.machine.words.weight_bits
        if build.array != "analog" or build.line_phase:
            raise InputError("a macro is an analog array of spins; use opamp cells, or none")
        if weight_bits > MOST_WEIGHT_BITS:
            raise InputError(
                f"the Design has {weight_bits}-bit weights, and a macro takes {MOST_WEIGHT_BITS} "
                f"at most; give Design(…, weight_bits={USUAL_WEIGHT_BITS}), or name the machine"
            )
    return Macro(require_fabric(machine_of(machine)), **given(weight_bits=weight_bits))


def plan_macro(
    source: Solvable, machine: str | Design, options: Mapping[str, Any], run: RunOptions
) -> tuple[Problem, Design, RunOptions]:
    """The problem under the macro's own schedule, the fabric, and the run with its defaults."""
    macro = macro_of(machine, options.get("weight_bits"))
    problem = formulate_within(source, macro.machine.most_neurons("internal"))
    mapping = map_problem(problem, macro.machine, "circuit")
    largest = mapping.largest_weight or np.abs(mapping.biases).max(initial=0) or 1.0
    reach = weight_range_for(float(largest), macro.weight_bits)
    defaults = {"weight_bits": macro.weight_bits, "weight_range": reach, **USUAL_TIMING}
    design = design_of(machine, options, problem=problem, defaults=defaults)
    macro_of(design)  # which refuses options that make it no macro
    is_frustrated = problem.instance is None or problem.instance.is_frustrated
    sweeps = _USUAL_SWEEPS if is_frustrated else _SWEEPS_WITHOUT_FRUSTRATION
    visits = design.build.visits_in(sweeps, mapping.size) if run.visits is None else run.visits
    run = replace(run, visits=visits, dwell=USUAL_DWELL if run.dwell is None else run.dwell)
    schedule = MacroPort(design.build).schedule(mapping, is_frustrated)
    return replace(problem, schedule=schedule), design, run


def require_whole_step(job: PlannedJob) -> None:
    if job.dwell_count < STEP_CLOCKS:
        least = STEP_CLOCKS / job.build.counts_in_tau
        raise InputError(f"the dwell is {job.dwell:g} τ; give a macro {least:g} or more")
