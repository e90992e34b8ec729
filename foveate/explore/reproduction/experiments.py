"""The paper's experiments over many seeded instances, each figure beside the paper's own."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import fmean, stdev

from foveate.explore.reproduction.plots import draw_thrashing, draw_traces
from foveate.explore.reproduction.trials import PERMUTATION, TSP, Setting, TourTrial, run_trial
from foveate.explore.workers import in_parallel, require_workers
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import Result
from foveate_model.network.noise import Noise
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Progress, no_progress

# At the paper's C = 0.2 most runs without attention end on no permutation, so both are shown.
_GENTLE_PERMUTATION = replace(PERMUTATION, self_excitation=0.1)
_HALVED = replace(TSP, benefit_share=0.5)
_FOCUS_SIZES = {400: "", 200: "", 120: "", 80: "about 80", 40: "difficulties", 20: "difficulties"}
_RHOS = {2.0: "", 1.0: "thrashes", 0.5: "does not", 0.2: "longer tours"}
_PAPER_COSTS = {
    "TSP, attention": (TSP, ("481 ± 64.5", "369 ± 22.1", "89.9 ± 5.86")),
    "TSP, none": (replace(TSP, attends=False), ("240 ± 26.4", "240 ± 26.4", "86.9 ± 8.09")),
    "permutation, attention": (PERMUTATION, ("51.2 ± 6.23", "146 ± 23.6", "23.6 ± 1.46")),
    "permutation, none": (
        replace(PERMUTATION, attends=False),
        ("81.3 ± 6.93", "81.3 ± 6.93", "23.9 ± 2.06"),
    ),
}

Trials = Mapping[Setting, Sequence[TourTrial]]


@dataclass(frozen=True)
class Statistic:
    """A mean over `runs` runs with its standard deviation, beside what the paper reports."""

    experiment: str
    name: str
    value: float | None
    deviation: float | None
    runs: int
    paper: str

    @property
    def measured(self) -> str:
        value = "–" if self.value is None else f"{self.value:.4g}"
        spread = "" if self.deviation is None else f" ± {float(format(self.deviation, '.2g')):g}"
        return value + spread

    def __str__(self) -> str:
        return f"  {self.name:<46}{self.measured:<18}{self.runs:>4}   {self.paper}".rstrip()


@dataclass(frozen=True, kw_only=True)
class ReproductionResult(Result):
    seed: int
    seeds: int
    instances: int
    figures: tuple[Statistic, ...]
    files: tuple[str, ...]
    _folder: Path

    def _summary(self) -> list[str]:
        lines = [f"{'':<48}{'measured':<18}runs   paper"]
        for experiment, figures in groupby(self.figures, key=lambda figure: figure.experiment):
            lines += [experiment, *map(str, figures)]
        return [*lines, "pictures " + ", ".join(str(self._folder / x) for x in self.files)]


def reproduce(
    folder: str | os.PathLike[str],
    *,
    instances: int,
    seed: int = 0,
    seeds: int = 1,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> ReproductionResult:
    """The main TSP comparison pools `instances` instances from each of so many `seeds`.

    The rest runs on a sixth of the first seed's.
    """
    started, seed = time.perf_counter(), Noise(seed).seed
    instances = require_count("the number of instances", instances, most=10_000)
    seeds = require_count("the number of seeds", seeds, most=10_000 // instances)
    require_workers(workers)
    counts = dict.fromkeys(_settings(), -(-instances // 6))
    counts |= dict.fromkeys((*_pair(TSP), _HALVED), seeds * instances)
    calls = [
        (setting, seed + k // instances, k % instances, k == 0)
        for setting, count in counts.items()
        for k in range(count)
    ]
    files = ("figure1.png", "figure2.png")
    require_replaceable(folder, "reproduce", files)
    with recorded(Path(folder), "reproduce") as scratch:
        trials: dict[Setting, list[TourTrial]] = defaultdict(list)
        for done, trial in enumerate(in_parallel(run_trial, calls, workers)):
            trials[calls[done][0]].append(trial)
            progress("reproducing", done / len(calls))

        draw_thrashing(
            scratch / "figure1.png", {rho: trials[replace(TSP, rho=rho)][0] for rho in (1.0, 0.5)}
        )
        panels = {
            "TSP, no attention": replace(TSP, attends=False),
            "TSP, attention with ρ = 0.2": replace(TSP, rho=0.2),
            "permutation (C = 0.1), no attention": replace(_GENTLE_PERMUTATION, attends=False),
            "permutation (C = 0.1), attention": _GENTLE_PERMUTATION,
        }
        draw_traces(scratch / "figure2.png", {title: trials[x][0] for title, x in panels.items()})
        figures = (
            *_tours(trials, "20-city TSP", TSP),
            *_tours(trials, "20-city TSP, with Â halved", _HALVED),
            *_differences(trials[TSP], trials[_HALVED]),
            *_permutations(trials),
            *_sweeps(trials),
            *_costs(trials),
        )
        result = ReproductionResult(
            seed=seed,
            seeds=seeds,
            seconds=time.perf_counter() - started,
            instances=instances,
            figures=figures,
            files=files,
            _folder=Path(folder),
        )
        (scratch / records.RESULT).write_text(result.to_json())
    return result


def _pair(setting: Setting) -> tuple[Setting, Setting]:
    return replace(setting, attends=False), setting


def _settings() -> Iterator[Setting]:
    for setting in (TSP, PERMUTATION, _GENTLE_PERMUTATION):
        yield from _pair(setting)
    yield from (replace(TSP, a=a) for a in _FOCUS_SIZES)
    yield from (replace(TSP, rho=rho) for rho in _RHOS)


def _mean(experiment: str, name: str, values: Sequence[float], paper: str = "") -> Statistic:
    mean, spread = fmean(values) if values else None, stdev(values) if len(values) > 1 else None
    return Statistic(experiment, name, mean, spread, len(values), paper)


def _valid(experiment: str, name: str, trials: Sequence[TourTrial], paper: str = "") -> Statistic:
    percent = 100 * len(_lengths(trials)) / len(trials)
    return Statistic(experiment, name, percent, None, len(trials), paper)


def _lengths(trials: Sequence[TourTrial]) -> list[float]:
    return [trial.length for trial in trials if trial.length is not None]


def _tours(trials: Trials, title: str, setting: Setting) -> Iterator[Statistic]:
    plain, attentive = trials[replace(TSP, attends=False)], trials[setting]
    pairs = [
        (a.length, b.length) for a, b in zip(plain, attentive, strict=True) if a.length and b.length
    ]
    yield _valid(title, "valid tours without attention, %", plain, "44 (4 of 9)")
    yield _valid(title, "valid tours with attention, %", attentive, "4 of those 4")
    yield _mean(title, "paired tours without attention", [a for a, _ in pairs], "4.13 ± 0.199")
    yield _mean(title, "paired tours with attention", [b for _, b in pairs], "4.28 ± 0.178")
    yield _mean(title, "lengthening by attention, %", [100 * (b / a - 1) for a, b in pairs], "3.6")
    yield _mean(title, "sum of the 400 rates", [trial.focus for trial in attentive], "about 80")
    yield _mean(
        title, "rates that end above 0.9", [trial.attended for trial in attentive], "about 80"
    )


def _differences(printed: Sequence[TourTrial], halved: Sequence[TourTrial]) -> Iterator[Statistic]:
    title = "What halving Â changes, instance by instance"
    pairs = [(a.length, b.length) for a, b in zip(printed, halved, strict=True)]
    changes = {
        "valid tours, points": [100.0 * (bool(b) - bool(a)) for a, b in pairs],
        "tour length, %": [100 * (b / a - 1) for a, b in pairs if a and b],
    }
    for name, values in changes.items():
        change = _mean(title, name, values)
        error = change.deviation and change.deviation / change.runs**0.5
        yield replace(change, deviation=None)
        yield Statistic(title, f"{name}: standard error", error, None, change.runs, "")


def _permutations(trials: Trials) -> Iterator[Statistic]:
    for setting in (PERMUTATION, _GENTLE_PERMUTATION):
        title = f"10×10 permutation, C = {setting.self_excitation}"
        plain, attentive = (trials[x] for x in _pair(setting))
        paper = "10 or fewer" if setting is PERMUTATION else ""
        yield _valid(title, "valid without attention, %", plain)
        yield _valid(title, "valid with attention, %", attentive)
        yield _mean(title, "sum of the 100 rates", [trial.focus for trial in attentive], paper)
        yield _mean(
            title, "rates that end above 0.9", [trial.attended for trial in attentive], paper
        )


def _sweeps(trials: Trials) -> Iterator[Statistic]:
    for a, paper in _FOCUS_SIZES.items():
        title, runs = "TSP against the size of the focus", trials[replace(TSP, a=a)]
        yield _valid(title, f"a = {a}: valid tours, %", runs)
        yield _mean(title, f"a = {a}: tour length", _lengths(runs))
        yield _mean(title, f"a = {a}: rates that end above 0.9", [x.attended for x in runs], paper)
    for rho, paper in _RHOS.items():
        title, runs = "Thrashing against ρ (figure 1)", trials[replace(TSP, rho=rho)]
        yield _mean(
            title, f"ρ = {rho:g}: crossings of ½ for each rate", [x.switches for x in runs], paper
        )
        yield _mean(title, f"ρ = {rho:g}: tour length", _lengths(runs))


def _costs(trials: Trials) -> Iterator[Statistic]:
    for row, (setting, papers) in _PAPER_COSTS.items():
        for k, column in enumerate(("controlled", "no control", "minimal")):
            costs = [trial.costs[k] for trial in trials[setting]]
            yield _mean(
                "Cost of eq. 11, in other units than the paper's",
                f"{row}: {column}",
                costs,
                papers[k],
            )
