"""Meta-optimisation of the focus's size and the dwell: Part II, eq. 35."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from statistics import fmean

import numpy as np

from foveate.solver.memory import require_memory
from foveate_model.machines import parse_machine
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.support.errors import InputError, explaining_memory
from foveate_model.support.quantities import require_between, require_count, require_dwell
from foveate_sim.attention import choose_attention
from foveate_sim.paging.fabric_model import Cost
from foveate_sim.paging.loop import visit
from foveate_sim.paging.plans import plan
from foveate_sim.paging.scene import Attention
from foveate_sim.paging.stepper import PagedStepper
from foveate_sim.solvers.steppers.base import MAX_REPLICAS


@dataclass(frozen=True)
class Trial:
    """A setting's mean action on the starts that it was `tuned` on, and on those `held_out`."""

    machine: str
    dwell: float
    tuned: float
    held_out: float


@explaining_memory()
def tune(
    problem: Solvable,
    *,
    machines: Sequence[str],
    dwells: Sequence[float],
    prices: Mapping[str, float],
    attention: str | Attention | None = None,
    starts: int = 8,
    seed: int = 0,
) -> list[Trial]:
    """Try each machine at each dwell, and rank them by their mean action, least first.

    A run descends from a random start, at the last gain and without noise, until a visit costs
    as much as it gains. Its action is its cost less its gain, in the problem's own terms. `prices`
    says what one of each count in a result's `cost` is worth in those terms. The ranking uses
    `starts` runs, and as many others show how well it holds.
    """
    starts = require_count("the number of starts", starts, most=MAX_REPLICAS)
    problem, counts = formulate(problem), asdict(Cost())
    for name, price in prices.items():
        if name not in counts:
            raise InputError(f"{name!r:.60} has no price; give {', '.join(counts)}")
        require_between(f"the price of {name}", price, 0, 1e30)
    trials = []
    dwells = [require_dwell("a dwell", dwell) for dwell in np.ravel(dwells).tolist()]
    for machine, dwell in product([parse_machine(str(x)) for x in np.ravel(machines)], dwells):
        run = replace(plan(problem, machine).descending(), dwell=dwell)
        require_memory(problem, machine, run.stepper, attention)
        stepper = PagedStepper(run, choose_attention(attention, machine))
        actions = [_action(stepper, Noise(seed, start), prices) for start in range(2 * starts)]
        trials.append(Trial(str(machine), dwell, fmean(actions[:starts]), fmean(actions[starts:])))
    return sorted(trials, key=lambda trial: trial.tuned)


def _action(stepper: PagedStepper, noise: Noise, prices: Mapping[str, float]) -> float:
    """Σ L(t), with L = C + ΔE, over the visits until one has L ≥ 0 (eq. 30)."""
    problem, run = stepper.problem, stepper.plan
    fabric = run.start(noise)
    first, action = problem.answer(fabric.state(), fabric.gain).cost(problem.sense), 0.0
    if math.isinf(first):
        raise InputError("a random start has no feasible answer; tune a problem with no constraint")
    for _ in visit(fabric, stepper.attention, run.schedule, stepper.usual_length, run.dwell):
        total = (
            fabric.cost.priced(prices)
            + problem.answer(fabric.state(), fabric.gain).cost(problem.sense)
            - first
        )
        if not total < action:
            break
        action = total
    return action
