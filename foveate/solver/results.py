"""The results of `solve`, and the run folder that keeps one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import mean
from typing import Any

from foveate.plots.names import ANSWER_PICTURE, BROKEN_PICTURE, SOLVE_PICTURES, TRACE_PICTURE
from foveate.runs import records
from foveate.runs.provenance import recorded
from foveate.runs.results import AnswerResult, answer_fields
from foveate.solver.success import count_reaching, interval, to_solution
from foveate.solver.traces import TRACE_FILE, Trace, save_trace
from foveate_model import storage
from foveate_model.problems.instance import Answer
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_sim.paging.checkpoint import Checkpoint
from foveate_sim.paging.fabric_model import Cost
from foveate_sim.paging.stepper import PagedReport, PagedStepper
from foveate_sim.solvers.search import BestReplica, Search
from foveate_sim.solvers.steppers.base import MOST_SOLUTION_BYTES

TRACE_FILES = (TRACE_FILE, TRACE_PICTURE)


@dataclass(frozen=True, kw_only=True)
class SolveResult(AnswerResult):
    """The answer of `solve`. With the seed, `dynamics` and the four fields after it replay the run.

    One that played no part is None. The stopping rule may have cut the `cycles` short. `values` has
    every replica's, and `taus` is the mean length of their runs. The fields from `target` on are
    None without one, as are those of the time to solution if no replica reached it.
    """

    dynamics: str
    stepper: str
    steps: int | None
    cycles: int | None
    replicas: int
    readout: str
    values: Sequence[float | None] = field(repr=False)
    taus: float | None = None
    target: float | None = None
    success: float | None = None
    success_low: float | None = None
    success_high: float | None = None
    tts_seconds: float | None = None
    tts_steps: float | None = None
    tts_taus: float | None = None
    _end: Checkpoint = field(repr=False, compare=False)
    _solutions: Sequence[Callable[[], Any]] | None = field(default=None, repr=False, compare=False)
    _trace: Trace | None = field(default=None, repr=False, compare=False)

    @property
    def solutions(self) -> list[Any]:
        """Every replica's, in the order of the `values`. Each use decodes them anew."""
        if self._solutions is None:
            raise InputError(
                f"the solutions of {self.replicas:,} replicas take more than "
                f"{MOST_SOLUTION_BYTES / 1e6:g} MB, so only the best was kept; run fewer replicas"
            )
        return [decode() for decode in self._solutions]

    @property
    def trace(self) -> Trace | None:
        """The best replica's waveforms by name, if they were asked for."""
        return self._trace

    def _summary(self) -> list[str]:
        settings = self._list("dynamics", "stepper", "steps", "cycles", "replicas", "seed")
        sampled = ["each replica gave the best state that it sampled"] * (self.readout == "best")
        settings += "" if self.taus is None else f"; a run takes {self.taus:.6g} τ"
        return [*super()._summary(), settings, *sampled, *self._about_the_target()]

    def _about_the_target(self) -> Iterator[str]:
        if self.success is None:
            return
        side = "at least" if self.sense == "max" else "at most"
        yield (
            f"{round(self.success * self.replicas):,} of {self.replicas:,} replicas reach {side} "
            f"{self.target:.10g}: {self.success:.1%} "
            f"(95 % confidence: {self.success_low:.1%} to {self.success_high:.1%})"
        )
        if self.tts_seconds is not None:
            units = (self.tts_seconds, "s"), (self.tts_steps, "steps"), (self.tts_taus, "τ")
            amounts = ", ".join(f"{x:.3g} {unit}" for x, unit in units if x is not None)
            yield f"time to solution, at 99 % confidence: {amounts}"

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
    stepper, report = search.stepper, best.report
    memory = report.fabric.cached_scores() if isinstance(report, PagedReport) else {}
    # The replicas that tie with the best have its exact value, to the last digit.
    tied = search.values[best.first + best.lane]
    common: dict[str, Any] = {
        **answer_fields(stepper.source, answer),
        "seed": search.seed,
        "seconds": seconds,
        "warnings": warnings,
        "dynamics": stepper.dynamics,
        "steps": report.steps,
        "cycles": report.cycles,
        "replicas": len(search.values),
        "readout": stepper.readout,
        "taus": mean(search.taus) if search.taus else None,
        "values": [answer.value if value == tied else value for value in search.values],
        "_end": Checkpoint(stepper.by_name(best.state), best.gain, memory),
        "_solutions": search.solutions,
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


def with_target(result: SolveResult, target: float, steps: float) -> SolveResult:
    """One replica took so many `steps`, and an equal share of the result's seconds."""
    reached, tried = count_reaching(result.values, target, result.sense), result.replicas
    low, high = interval(reached, tried)
    each = {"tts_seconds": result.seconds / tried, "tts_steps": steps, "tts_taus": result.taus}
    costs: dict[str, Any] = {
        name: to_solution(x, reached / tried)
        for name, x in each.items()
        if reached and x is not None
    }
    return replace(
        result, target=target, success=reached / tried, success_low=low, success_high=high, **costs
    )


def _name_of(attention: Any) -> str:
    if isinstance(attention, str):
        return attention
    return str(getattr(attention, "__name__", type(attention).__name__))


def save(folder: Path, problem: Problem, best: BestReplica, result: SolveResult) -> None:
    from foveate.plots.answers import draw_answer  # matplotlib loads slowly
    from foveate.plots.broken import draw_broken
    from foveate.plots.energy import draw_energy
    from foveate.plots.focus import draw_attention
    from foveate.plots.trace import draw_trace

    with recorded(folder, "solve", outdates=(*SOLVE_PICTURES, *TRACE_FILES)) as scratch:
        contents = {"problem": problem, "seed": result.seed, "state": best.state, "gain": best.gain}
        storage.save(scratch, contents | {"memory": result._end.memory})
        draw_answer(scratch / ANSWER_PICTURE, problem.instance, result)
        if isinstance(best.report, PagedReport) and best.report.history is not None:
            draw_attention(scratch, best.report.fabric, best.report.history)
        elif best.report.broken:
            history = [(at, x[: result.replicas - best.first]) for at, x in best.report.broken]
            is_in_taus = best.report.taus is not None
            draw_broken(scratch / BROKEN_PICTURE, history, best.lane, is_in_taus=is_in_taus)
        else:
            draw_energy(scratch / "energy.png", best.trace, best.lane, result.stepper)
        if result.trace is not None:
            save_trace(scratch / TRACE_FILE, result.trace)
            title = f"The best replica: {result.dynamics} dynamics, {result.stepper} stepper"
            draw_trace(scratch / TRACE_PICTURE, result.trace, title)
        (scratch / records.RESULT).write_text(result.to_json())
