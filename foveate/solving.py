"""Solve a problem on the behavioural simulator."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path

from foveate.results import Result, cost
from foveate_model import storage
from foveate_model.folders import staged
from foveate_model.formulations import Solvable, formulate
from foveate_model.noise import Noise
from foveate_model.observers import WinnerCount
from foveate_model.types import Progress, no_progress
from foveate_sim.reference import Reference


@dataclass(frozen=True, kw_only=True)
class SolveResult(Result):
    """`cycles` is how many were run, which the stopping rule may have cut short."""

    cycles: int


def solve(
    problem: Solvable,
    *,
    seed: int = 0,
    cycles: int | None = None,
    folder: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> SolveResult:
    """Run the problem's network and decode its last state."""
    started = time.perf_counter()
    problem = formulate(problem)
    if cycles is not None:
        problem = replace(problem, schedule=replace(problem.schedule, cycles=cycles))
    reference = Reference(problem, Noise(seed))
    winners = WinnerCount(problem.network)
    for stretch in reference.run():
        winners.observe(stretch.interval, stretch.states[-1], stretch.states[0])
        progress("solving", stretch.interval.cycle / problem.schedule.cycles)
    state, last = stretch.states[-1], stretch.interval
    answer = problem.answer(state, last.gain)
    result = SolveResult(
        seed=seed,
        seconds=time.perf_counter() - started,
        value=answer.value,
        sense=problem.sense,
        feasible=answer.feasible,
        solution=answer.solution,
        cost=cost(updates=reference.updates),
        warnings=tuple(winners.warnings()),
        cycles=last.cycle + 1,
    )
    if folder is not None:
        with staged(Path(folder)) as scratch:
            storage.save(scratch, {"problem": problem, "seed": seed, "state": state})
            (scratch / "result.json").write_text(result.to_json())
    return result
