"""Set up a run on a paged machine from `solve`'s options."""

from dataclasses import replace
from typing import cast, get_args

from foveate.solver.memory import require_memory
from foveate_model.machines.compatibility import require_paging
from foveate_model.machines.machine import Machine
from foveate_model.problems.problem import Problem
from foveate_model.support.quantities import require_choice, require_dwell
from foveate_sim.attention import choose_attention
from foveate_sim.paging.checkpoint import Checkpoint
from foveate_sim.paging.fabric_model import Score
from foveate_sim.paging.plans import plan
from foveate_sim.paging.scene import Attention
from foveate_sim.paging.stepper import PagedStepper


def paged_stepper(
    problem: Problem,
    machine: Machine,
    *,
    attention: str | Attention | None = None,
    score: str = "step",
    stepper: str | None = None,
    dwell: float | None = None,
    cycles: int | None = None,
    earlier: Checkpoint | None = None,
    traced: bool = False,
    timed: bool = False,
) -> PagedStepper:
    require_paging(machine)
    require_choice("the score", score, get_args(Score))
    mechanism = choose_attention(attention, machine)
    chosen = plan(problem, machine, stepper, cast(Score, score))
    require_memory(problem, machine, chosen.stepper, attention)
    if earlier is not None:
        chosen = replace(chosen.descending(), earlier=earlier)
    if dwell is not None:
        chosen = replace(chosen, dwell=require_dwell("the dwell", dwell))
    if cycles is not None:
        chosen = replace(chosen, schedule=replace(chosen.schedule, cycles=cycles))
    return PagedStepper(chosen, mechanism, traced=traced, timed=timed)
