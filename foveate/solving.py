"""Solve a problem on the behavioural simulator."""

import os
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import ThreadpoolController

from foveate.results import Result, cost
from foveate_model import storage
from foveate_model.folders import staged
from foveate_model.formulations import Solvable, formulate
from foveate_model.noise import Noise
from foveate_model.problem import Problem
from foveate_model.quantities import require_count, require_positive
from foveate_model.schedule import MAX_CYCLES
from foveate_model.types import Progress, no_progress
from foveate_sim.search import Best, Search, thread_count
from foveate_sim.steppers import choose_stepper
from foveate_sim.steppers.base import MAX_REPLICAS, MAX_STEPS
from foveate_sim.stopwatch import stopwatch

_LIBRARY_THREADS = ThreadpoolController()
_PICTURES = ("answer.png", "energy.png")

# What a time limit keeps back for ranking and scoring: shares of the set-up's time and of its own.
_SET_UP_RESERVE = 0.25
_TIME_RESERVE = 0.02


@dataclass(frozen=True, kw_only=True)
class SolveResult(Result):
    """With the seed, these four replay the run. One that played no part is None.

    `cycles` is how many were run, which the stopping rule may have cut short.
    """

    stepper: str
    steps: int | None
    cycles: int | None
    replicas: int

    def _summary(self) -> list[str]:
        settings = ("stepper", "steps", "cycles", "replicas", "seed")
        given = [
            f"{name} {getattr(self, name)}" for name in settings if getattr(self, name) is not None
        ]
        return [*super()._summary(), ", ".join(given)]


def solve(
    problem: Solvable,
    *,
    seed: int = 0,
    time: float | None = None,
    threads: int | None = None,
    stepper: str | None = None,
    steps: int | None = None,
    cycles: int | None = None,
    replicas: int | None = None,
    folder: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> SolveResult:
    """Run replicas of the problem's network, and decode the last state of the best.

    The `stepper` is "coarse", "circuit" or "reference"; by default the first that serves. With a
    `time` in seconds, the run grows or shrinks to fill it, and `steps`, `cycles` and `replicas`
    are upper limits. `threads` defaults to one for each core, and does not change the answer.
    """
    seed, threads = Noise(seed).seed, thread_count(threads)
    time = None if time is None else require_positive("the time", time)
    steps = _optional_count("steps", steps, MAX_STEPS)
    cycles = _optional_count("cycles", cycles, MAX_CYCLES)
    replicas = _optional_count("replicas", replicas, MAX_REPLICAS)

    if folder is not None:
        with staged(Path(folder)):
            pass  # a folder that cannot be written is refused before a long search, not after

    # BLAS would start threads of its own, which on these small products only get in the way.
    with _LIBRARY_THREADS.limit(limits=1), stopwatch() as clock:
        problem = formulate(problem)
        chosen = choose_stepper(problem, stepper, steps=steps, cycles=cycles)
        search = Search(chosen, seed, threads, traced=folder is not None, progress=progress)
        length = steps if chosen.name == "coarse" else cycles
        if time is None:
            length = length or chosen.usual_length
            best = search.run(length, replicas or chosen.usual_replicas(length))
        else:
            deadline = time * (1 - _TIME_RESERVE) - clock() * _SET_UP_RESERVE
            best = search.run_within(clock, deadline, length or chosen.useful_length, replicas)
        answer = problem.answer(best.state, best.gain)
        seconds = clock()

    warnings = list(best.report.warnings)
    if time is not None and seconds > time:
        warnings.append(f"the run took {seconds:.3g} s, not {time:g} s; allow it more time")
    if chosen.name != "coarse" and best.length < (cycles or problem.schedule.cycles):
        warnings.append(f"the schedule was squeezed into {best.length} cycles; allow it more time")
    result = SolveResult(
        seed=seed,
        seconds=seconds,
        value=answer.value,
        sense=problem.sense,
        feasible=answer.feasible,
        solution=answer.solution,
        cost=cost(updates=search.updates),
        warnings=tuple(warnings),
        stepper=chosen.name,
        steps=best.report.steps,
        cycles=best.report.cycles,
        replicas=best.replicas,
    )
    if folder is not None:
        _save(Path(folder), problem, best, result)
    return result


def _optional_count(what: str, value: int | None, most: int) -> int | None:
    return None if value is None else require_count(f"the number of {what}", value, most=most)


def _save(folder: Path, problem: Problem, best: Best, result: SolveResult) -> None:
    from foveate.pictures.answers import draw_answer  # matplotlib loads slowly
    from foveate.pictures.energy import draw_energy

    with staged(folder, outdates=_PICTURES) as scratch:
        contents = {"problem": problem, "seed": result.seed, "state": best.state, "gain": best.gain}
        storage.save(scratch, contents)
        draw_answer(scratch / "answer.png", problem.instance, result)
        draw_energy(scratch / "energy.png", best.trace, best.lane, result.stepper)
        (scratch / "result.json").write_text(result.to_json())
