"""The results of `solve`, and the run folder that keeps one."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from foveate.plots.names import ANSWER_PICTURE, SOLVE_PICTURES
from foveate.runs import records
from foveate.runs.provenance import recorded
from foveate.runs.results import AnswerResult, answer_fields
from foveate_model import storage
from foveate_model.problems.instance import Answer
from foveate_model.problems.problem import Problem
from foveate_sim.paging.checkpoint import Checkpoint
from foveate_sim.paging.fabric_model import Cost
from foveate_sim.paging.stepper import PagedReport, PagedStepper
from foveate_sim.solvers.search import BestReplica, Search


@dataclass(frozen=True, kw_only=True)
class SolveResult(AnswerResult):
    """The answer of `solve`. With the seed, the four fields below replay the run.

    One that played no part is None. The stopping rule may have cut the `cycles` short.
    """

    stepper: str
    steps: int | None
    cycles: int | None
    replicas: int
    _end: Checkpoint = field(repr=False, compare=False)

    def _summary(self) -> list[str]:
        return [*super()._summary(), self._list("stepper", "steps", "cycles", "replicas", "seed")]

    def _list(self, *settings: str) -> str:
        values = {name: getattr(self, name) for name in settings}
        return ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)


@dataclass(frozen=True, kw_only=True)
class PagedResult(SolveResult):
    """The answer of a paged machine. `visits` were allowed; `cost` has those made."""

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
    search: Search,
    best: BestReplica,
    answer: Answer,
    seconds: float,
    warnings: tuple[str, ...],
    attention: Any,
    score: str,
) -> SolveResult:
    """Only a paged run has an `attention` and a `score`."""
    stepper, problem, report = search.stepper, search.stepper.problem, best.report
    memory = report.fabric.cached_scores() if isinstance(report, PagedReport) else {}
    common: dict[str, Any] = {
        **answer_fields(problem, answer),
        "seed": search.seed,
        "seconds": seconds,
        "warnings": warnings,
        "steps": report.steps,
        "cycles": report.cycles,
        "replicas": best.replicas,
        "_end": Checkpoint(problem.network.by_name(best.state), best.gain, memory),
    }
    if not isinstance(stepper, PagedStepper):
        return SolveResult(cost=asdict(Cost(search.updates)), stepper=stepper.name, **common)
    return PagedResult(
        cost=asdict(stepper.cost),
        stepper=stepper.plan.stepper,
        machine=str(stepper.plan.machine),
        attention=_name_of(attention),
        score=score,
        visits=best.length,
        dwell=stepper.plan.dwell,
        **common,
    )


def _name_of(attention: Any) -> str:
    if isinstance(attention, str):
        return attention
    return str(getattr(attention, "__name__", type(attention).__name__))


def save(folder: Path, problem: Problem, best: BestReplica, result: SolveResult) -> None:
    from foveate.plots.answers import draw_answer  # matplotlib loads slowly
    from foveate.plots.energy import draw_energy
    from foveate.plots.focus import draw_attention

    with recorded(folder, "solve", outdates=SOLVE_PICTURES) as scratch:
        contents = {"problem": problem, "seed": result.seed, "state": best.state, "gain": best.gain}
        storage.save(scratch, contents | {"memory": result._end.memory})
        draw_answer(scratch / ANSWER_PICTURE, problem.instance, result)
        if isinstance(best.report, PagedReport) and best.report.history is not None:
            draw_attention(scratch, best.report.fabric, best.report.history)
        else:
            draw_energy(scratch / "energy.png", best.trace, best.lane, result.stepper)
        (scratch / records.RESULT).write_text(result.to_json())
