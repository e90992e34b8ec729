"""A design's figures, from its runs: quality, yield, and the time and energy to a solution."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from foveate.explore.chip_models import RunRecord
from foveate.explore.sweeps.candidate import SEEDS_PER_CHIP
from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.grid import Entry
from foveate.explore.sweeps.points import SweepPoint
from foveate.explore.sweeps.result import MACRO_COLUMNS, Row
from foveate.explore.sweeps.spec import Spec
from foveate.solver.success import interval, to_solution


@dataclass(frozen=True)
class ScoredRun:
    """A point's `run`, or else the `error` that it failed with. Then its `quality` is 0."""

    point: SweepPoint
    run: RunRecord | None
    error: str | None
    quality: float


def run_row(spec: Spec, entry: Entry, outcome: ScoredRun) -> Row:
    point, run = outcome.point, outcome.run
    return {
        "weight_range": entry.candidate.options.get("weight_range"),
        "problem": point.case.name,
        "size": point.case.size,
        "chip": point.chip,
        "seed": entry.candidate.chip_model.replaying_seed(point.chip, point.seed, SEEDS_PER_CHIP),
        "visits": run and run.visits,
        "value": run and run.value,
        "quality": outcome.quality,
        "success": _succeeds(spec, outcome),
        "run_seconds": run and run.seconds,
        "clocks": run and run.clocks,
        "run_joules": run and spec.energy.joules(entry.resources, run),
        "error": outcome.error,
    }


def problem_rows(spec: Spec, entry: Entry, outcomes: Sequence[ScoredRun]) -> list[Row]:
    by_problem = defaultdict(list)
    for outcome in outcomes:
        by_problem[outcome.point.case].append(outcome)
    return [_solution(spec, entry, case, own) for case, own in by_problem.items()]


def design_row(
    spec: Spec, entry: Entry, outcomes: Sequence[ScoredRun], by_problem: Sequence[Row]
) -> Row:
    hardest = dict(max(by_problem, key=lambda row: (row["tts_seconds"], -row["success"])))
    name = hardest.pop("problem")
    passed, goal = _passing_chips(spec, outcomes), spec.goal
    low, high = interval(passed, spec.chips)
    share, joules = passed / spec.chips, max(row["ets_joules"] for row in by_problem)
    return {
        "quality": fmean(outcome.quality for outcome in outcomes),
        "yield": share,
        "yield_low": low,
        "yield_high": high,
        "hardest_problem": name,
        **hardest,
        "ets_joules": joules,
        "area_mm2": spec.area.mm2(entry.resources),
        **entry.resources.columns(),
        "measured": " ".join(MACRO_COLUMNS) if entry.resources.macro else None,
        "zeroed_weights": max((x.run.zeroed_weights for x in outcomes if x.run), default=None),
        "failed": sum(outcome.run is None for outcome in outcomes),
        "meets_goal": share >= goal.least_yield
        and goal.overrun(hardest["tts_seconds"], joules) == 1,
    }


def _succeeds(spec: Spec, outcome: ScoredRun) -> bool:
    return spec.goal.is_reached(outcome.quality)


def _passing_chips(spec: Spec, outcomes: Sequence[ScoredRun]) -> int:
    """The number of chips on which at least half the runs succeed, for every problem."""
    wins = Counter((x.point.chip, x.point.case.name) for x in outcomes if _succeeds(spec, x))
    return sum(
        all(2 * wins[chip, case.name] >= len(spec.seeds) for case in spec.cases)
        for chip in range(spec.chips)
    )


def _solution(spec: Spec, entry: Entry, case: Case, outcomes: Sequence[ScoredRun]) -> Row:
    """The success rate on one problem, and the time and energy that it takes to solve."""
    wins, runs = sum(_succeeds(spec, x) for x in outcomes), [x.run for x in outcomes if x.run]
    success, (low, high) = wins / len(outcomes), interval(wins, len(outcomes))

    def mean(values: list[float]) -> float:
        return fmean(values) if values else math.inf

    def in_all(amounts: list[float | None]) -> float | None:
        known = [amount for amount in amounts if amount is not None]
        return to_solution(mean(known), success) if known else None

    seconds = mean([run.seconds for run in runs])
    joules = mean([spec.energy.joules(entry.resources, run) for run in runs])
    return {
        "problem": case.name,
        "size": case.size,
        "success": success,
        "success_low": low,
        "success_high": high,
        "clocks": mean([run.clocks for run in runs]),
        "run_seconds": seconds,
        "dwell_seconds": mean([run.dwell_seconds for run in runs]),
        "tts_seconds": to_solution(seconds, success),
        "tts_seconds_high": to_solution(seconds, low),
        "tts_taus": in_all([run.taus for run in runs]),
        "tts_steps": in_all([run.steps for run in runs]),
        "ets_joules": to_solution(joules, success),
    }
