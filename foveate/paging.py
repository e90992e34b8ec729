"""Set up a run on a paged machine from `solve`'s options."""

from dataclasses import replace
from typing import cast, get_args

from foveate_model.errors import InputError
from foveate_model.machine import Machine
from foveate_model.problem import Problem
from foveate_model.quantities import require_positive
from foveate_sim.attention import choose_attention
from foveate_sim.paging.pager import Score
from foveate_sim.paging.plans import plan
from foveate_sim.paging.scene import Attention
from foveate_sim.paging.stepper import PagedStepper


def paged_stepper(
    problem: Problem,
    machine: Machine,
    *,
    attention: str | Attention,
    score: str,
    stepper: str | None,
    dwell: float | None,
    cycles: int | None,
    traced: bool,
) -> PagedStepper:
    if score not in get_args(Score):
        raise InputError(f"the score is {score!r:.60}; give step or rate")
    if stepper not in (None, "coarse", "circuit", "reference"):
        raise InputError(f"the stepper is {stepper!r:.60}; give coarse, circuit or reference")
    mechanism = choose_attention(attention, machine)
    chosen = plan(problem, machine, stepper, cast(Score, score))
    if dwell is not None:
        chosen = replace(chosen, dwell=require_positive("the dwell", dwell))
    if cycles is not None:
        chosen = replace(chosen, schedule=replace(chosen.schedule, cycles=cycles))
    return PagedStepper(problem, chosen, mechanism, machine.neurons or 1, traced=traced)
