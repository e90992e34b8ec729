"""What `solve` answers with, and the folder that keeps it."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from foveate.plots.names import ANSWER_PICTURE, ATTENTION_PICTURES, SOLVE_PICTURES, USUAL_PICTURES
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import AnswerResult, cost, reading_of
from foveate_model import storage
from foveate_model.problems.instance import Answer
from foveate_model.problems.problem import Problem
from foveate_sim.paging.start import Start
from foveate_sim.paging.stepper import PagedReport, PagedStepper
from foveate_sim.solvers.search import Best, Search


@dataclass(frozen=True, kw_only=True)
class SolveResult(AnswerResult):
    """With the seed, these four replay the run. One that played no part is None.

    `cycles` is how many were run, which the stopping rule may have cut short.
    """

    stepper: str
    steps: int | None
    cycles: int | None
    replicas: int
    _end: Start = field(repr=False, compare=False)

    def _summary(self) -> list[str]:
        return [*super()._summary(), self._list("stepper", "steps", "cycles", "replicas", "seed")]

    def _list(self, *settings: str) -> str:
        values = {name: getattr(self, name) for name in settings}
        return ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)


@dataclass(frozen=True, kw_only=True)
class PagedResult(SolveResult):
    """A paged machine's run needs these too. `visits` were allowed; `cost` has those made."""

    machine: str
    attention: str
    score: str
    visits: int
    dwell: float

    def _summary(self) -> list[str]:
        return [
            *super()._summary(),
            self._list("machine", "attention", "score", "visits", "dwell"),
            "cost: " + ", ".join(f"{count:,} {name}" for name, count in self.cost.items()),
        ]


def search_result(
    search: Search, best: Best, answer: Answer, seconds: float, warnings: tuple[str, ...]
) -> SolveResult:
    problem = search.stepper.problem
    memory = best.report.fabric.memory() if isinstance(best.report, PagedReport) else {}
    return SolveResult(
        seed=search.seed,
        read=reading_of(problem),
        seconds=seconds,
        value=answer.value,
        sense=problem.sense,
        feasible=answer.feasible,
        solution=answer.solution,
        cost=cost(updates=search.updates),
        warnings=warnings,
        stepper=search.stepper.name,
        steps=best.report.steps,
        cycles=best.report.cycles,
        replicas=best.replicas,
        _end=Start(problem.network.by_name(best.state), best.gain, memory),
    )


def paged_result(
    result: SolveResult, stepper: PagedStepper, visits: int, attention: Any, score: str
) -> PagedResult:
    """The result with a paged machine's own settings and costs."""
    plan = stepper.plan
    settled: dict[str, Any] = {
        "stepper": plan.stepper,
        "cost": asdict(stepper.cost),
    }
    return PagedResult(
        **vars(result) | settled,
        machine=str(plan.machine),
        attention=_name_of(attention),
        score=score,
        visits=visits,
        dwell=plan.dwell,
    )


def _name_of(attention: Any) -> str:
    if isinstance(attention, str):
        return attention
    return str(getattr(attention, "__name__", type(attention).__name__))


def require_saveable(folder: str | os.PathLike[str] | None, *, is_paged: bool) -> None:
    pictures = USUAL_PICTURES + ATTENTION_PICTURES * is_paged
    require_replaceable(folder, "solve", (*pictures, storage.RUN_FILE))


def save(folder: Path, problem: Problem, best: Best, result: SolveResult) -> None:
    from foveate.plots.answers import draw_answer  # matplotlib loads slowly
    from foveate.plots.energy import draw_energy
    from foveate.plots.focus import draw_attention

    with recorded(folder, "solve", outdates=SOLVE_PICTURES) as scratch:
        contents = {"problem": problem, "seed": result.seed, "state": best.state, "gain": best.gain}
        storage.save(scratch, contents | {"memory": result._end.memory})
        draw_answer(scratch / ANSWER_PICTURE, problem.instance, result)
        if isinstance(best.report, PagedReport) and best.report.trail is not None:
            draw_attention(scratch, best.report.fabric, best.report.trail)
        else:
            draw_energy(scratch / "energy.png", best.trace, best.lane, result.stepper)
        (scratch / records.RESULT).write_text(result.to_json())
