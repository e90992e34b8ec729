"""The CPU core that a sweep's designs are compared with: the default solver's measured time."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from statistics import median
from typing import NamedTuple, Self

from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.result import Row
from foveate.explore.sweeps.spec import Spec
from foveate.solver.success import to_solution
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import Stepper

_LENGTHS, _ENOUGH_REPLICAS, _MOST_SECONDS = 6, 128, 0.5


class BatchTrial(NamedTuple):
    """At one length of run: the processor's `seconds` for a batch, and some replicas' values."""

    seconds: float
    values: list[float | None]


@dataclass(frozen=True)
class CpuRuns:
    """The `trials` of a `dynamics` at several lengths, on batches of so many `lanes`."""

    dynamics: str
    lanes: int
    trials: list[BatchTrial]

    @classmethod
    def of(cls, case: Case) -> Self:
        stepper = choose_stepper(case.problem, None)
        return cls(stepper.dynamics, stepper.lanes, list(_trials(stepper)))

    def to_solution(self, case: Case, best: float, spec: Spec) -> float:
        """At the length that is quickest. A batch succeeds if any of its replicas does."""
        times = [math.inf]
        for seconds, values in self.trials:
            share = sum(spec.goal.is_reached(case.quality(x, best)) for x in values) / len(values)
            times.append(to_solution(seconds, 1 - (1 - share) ** self.lanes))
        return min(times)


def cpu_row(spec: Spec, runs: Mapping[Case, CpuRuns], best: Mapping[Case, float | None]) -> Row:
    """As a design's row, on the problem that takes longest."""
    times = {
        case: math.inf if (value := best[case]) is None else own.to_solution(case, value, spec)
        for case, own in runs.items()
    }
    hardest = max(times, key=times.__getitem__)
    return {
        "dynamics": runs[hardest].dynamics,
        "hardest_problem": hardest.name,
        "tts_seconds": times[hardest],
        "ets_joules": times[hardest] * spec.energy.cpu_watts if spec.energy.cpu_watts else 0.0,
        "area_mm2": spec.area.cpu_mm2,
        "measured": "tts_seconds",
    }


def _trials(stepper: Stepper) -> Iterator[BatchTrial]:
    """Each is four times as long as the last, up to the usual length or a slow one."""
    lengths = {max(stepper.usual_length >> 2 * k, 1) for k in range(_LENGTHS)}
    _batch(stepper, 0, 1)  # loads its kernel
    for length in sorted(lengths):
        seconds, values = list[float](), list[float | None]()
        for first in count(0, stepper.lanes):
            trial = _batch(stepper, first, length)
            seconds.append(trial.seconds)
            values += trial.values
            if len(values) >= _ENOUGH_REPLICAS or sum(seconds) > _MOST_SECONDS:
                break
        yield BatchTrial(median(seconds), values)
        if seconds[0] > _MOST_SECONDS:
            return


def _batch(stepper: Stepper, first: int, length: int) -> BatchTrial:
    """Like a design's time, it leaves out the set-up and the reading of the answer."""
    batch, started = stepper.start(0, first, length), time.thread_time()
    for _ in batch.advance():
        pass
    seconds = time.thread_time() - started
    return BatchTrial(seconds, batch.answers(batch.costs()).values)
