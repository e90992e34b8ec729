"""Sweep points: single runs, each of which can be made on any worker and is stored by itself."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from foveate.explore.chip_models import RunRecord
from foveate.explore.sweeps.candidate import Candidate
from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.spec import Spec
from foveate.solver.solving import solve
from foveate_model.problems.problem import constrained_instance


@dataclass(frozen=True, slots=True)
class SweepPoint:
    """One run. With no `candidate` it is the ideal simulator's, which gives a reference value."""

    case: Case
    candidate: Candidate | None = None
    chip: int = 0
    seed: int = 0

    @property
    def key(self) -> str:
        """A hash of all that decides the outcome, and not of the point's place in a sweep."""
        design = self.candidate and self.candidate.identity
        facts = json.dumps([self.case.digest, design, self.chip, self.seed])
        return hashlib.sha256(facts.encode()).hexdigest()


def points_of(spec: Spec, candidate: Candidate) -> Iterator[SweepPoint]:
    for chip in range(spec.chips):
        for case in spec.cases:
            for seed in spec.seeds:
                yield SweepPoint(case, candidate, chip, seed)


def all_points(spec: Spec, candidates: Sequence[Candidate]) -> Iterator[SweepPoint]:
    yield from (SweepPoint(case) for case in spec.cases if case.best is None)
    for candidate in candidates:
        yield from points_of(spec, candidate)


def batches(points: Iterable[SweepPoint]) -> Iterator[list[list[SweepPoint]]]:
    """The points that cost no more together than alone, grouped by the chips that they build.

    They must be in `all_points`' order.
    """

    def chips(point: SweepPoint) -> tuple[str, int] | None:
        own = point.candidate
        return None if own is None else (own.identity, point.chip // own.chip_model.chips_at_once)

    for _, neighbours in groupby(points, chips):
        together = defaultdict(list)
        for point in neighbours:
            together[point.case, point.seed].append(point)
        yield list(together.values())


def run_batch(points: Sequence[SweepPoint]) -> list[RunRecord]:
    case, candidate, seed = points[0].case, points[0].candidate, points[0].seed
    if candidate is None:
        # A stored problem no longer tells that its network is its instance's own.
        problem = case.problem
        result = solve(constrained_instance(problem.instance) or problem, threads=1)
        return [RunRecord(value=result.value if result.feasible else None)]
    return candidate.run(case, [point.chip for point in points], seed)
