"""What a built machine, or its bit-exact model, answers and counts."""

from collections.abc import Mapping
from dataclasses import dataclass

from foveate.build.jobs import PlannedJob
from foveate.runs.results import AnswerResult, answer_fields, cost
from foveate_hdl.host.quantisation import quantisation_warnings
from foveate_model.machines.streaming.run import GAIN, StreamingRun
from foveate_model.problems.instance import INFEASIBLE
from foveate_model.support.types import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class FabricResult(AnswerResult):
    """A machine's own answer and counters. The other fields replay the run.

    Only a paged machine has `attention`, `visits` and `dwell`.
    """

    clocks: int
    machine: str
    array: str
    attention: str | None = None
    visits: int | None = None
    dwell: float | None = None
    cycles: int

    def _summary(self) -> list[str]:
        run = ("machine", "array", "attention", "visits", "dwell", "cycles", "seed")
        counts = {**self.cost, "clocks": self.clocks}
        return [
            *super()._summary(),
            ", ".join(f"{name} {x}" for name in run if (x := getattr(self, name)) is not None),
            "cost: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()),
        ]


def fabric_result(
    job: PlannedJob, state: Floats | None, counters: Mapping[str, int], seconds: float
) -> FabricResult:
    """A machine that has hung leaves no `state`."""
    problem = job.mapping.problem
    answer = INFEASIBLE if state is None else problem.answer(state, job.last_gain)
    return FabricResult(
        **answer_fields(problem, answer),
        seed=job.noise.seed,
        seconds=seconds,
        cost={name: counters.get(name, 0) for name in ("updates", "scores", "visits", "words")},
        warnings=(*quantisation_warnings(job), *job.shortfalls()),
        clocks=counters.get("clocks", 0),
        machine=str(job.build.machine),
        array=job.build.array,
        attention=job.mechanism,
        visits=job.visits,
        dwell=job.dwell,
        cycles=job.ticks,
    )


def streaming_result(
    run: StreamingRun, states: Ints | None, counters: Mapping[str, int], seconds: float
) -> FabricResult:
    """A visit is one row's update. A machine that has hung leaves no `states`."""
    answer = INFEASIBLE if states is None else run.problem.answer(run.state(states), GAIN)
    updates, visits, sweeps, clocks = (
        counters.get(name, 0) for name in ("updates", "visits", "sweeps", "clocks")
    )
    return FabricResult(
        **answer_fields(run.problem, answer),
        seed=run.noise.seed,
        seconds=seconds,
        cost=cost(updates=updates, visits=visits) | {"sweeps": sweeps},
        warnings=tuple(run.program.warnings()),
        clocks=clocks,
        machine=str(run.machine),
        array="digital",
        cycles=run.sweeps,
    )
