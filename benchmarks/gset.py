"""Max-Cut on the G-set by the default solver, beside two simulated annealers, on one thread."""

from collections.abc import Iterator
from statistics import geometric_mean, median

import numpy as np

from benchmarks.annealers import ANNEALERS, in_one_second
from benchmarks.frame import Figure, instance, median_solve, published, solve, solves
from foveate_model.problems.maxcut import MaxCut

# The cuts of release 1, or higher ones.
IN_A_SECOND = {"G1": 11624, "G11": 564, "G14": 3063, "G22": 13358, "G43": 6660}
IN_A_SECOND |= {"G55": 10290, "G70": 9585, "G81": 14010}
IN_TEN_SECONDS = {"G22": 13359, "G81": 14040}
TIMES_TO_SOLUTION = {"G11": 0.03, "G1": 0.1, "G22": 5.0}
TIME_LIMITS = 0.002 * 1.25 ** np.arange(32)


def measure() -> Iterator[Figure]:
    best_known = {name: published("maxcut/G")[f"maxcut/{name}.txt"][1] for name in IN_A_SECOND}
    graphs = {name: instance(f"maxcut/{name}.txt") for name in IN_A_SECOND}
    speedups = []
    for name, graph in graphs.items():
        dynamics = solve(graph, steps=1, replicas=1).dynamics
        peers = {annealer: in_one_second(annealer, graph) for annealer in ANNEALERS}
        better = max(peers.values(), key=lambda x: (x.cut, -x.seconds))
        seconds = _time_to_reach(graph, better.cut)
        speedups.append(min(better.seconds, 1.0) / seconds)
        measured = f"{seconds * 1e3:.1f} ms, {speedups[-1]:.1f} times sooner"
        peer = ", ".join(f"{key}: {x.cut:g} in {x.seconds:.2f} s" for key, x in peers.items())
        yield Figure(f"{name}, the peer's cut", measured, peer, "10 times", speedups[-1] >= 10)
        yield _cut(f"{name}, {dynamics}", graph, 1, IN_A_SECOND[name], best_known[name])
    mean = geometric_mean(speedups) if all(speedups) else 0.0
    yield Figure("geometric mean", f"{mean:.1f} times sooner", target="30", met=mean >= 30)
    for name, least in IN_TEN_SECONDS.items():
        yield _cut(name, graphs[name], 10, least, best_known[name])
    for name, most in TIMES_TO_SOLUTION.items():
        yield _time_to_solution(name, graphs[name], best_known[name], most)


def _cut(work: str, graph: MaxCut, time: float, least: float, best: float) -> Figure:
    cut, _ = median_solve(graph, time=time)
    measured = f"{cut:g}, {cut / best:.2%} of {best:g}"
    return Figure(f"{work}, --time {time}", measured, target=f"{least}", met=cut >= least)


def _time_to_solution(name: str, graph: MaxCut, best: float, most: float) -> Figure:
    runs = solves(graph, time=max(1, 2 * most), target=best)
    seconds = median(run.tts_seconds or np.inf for run in runs)
    success = median(run.success or 0 for run in runs)
    measured = f"{seconds:.3g} s, with {success:.2%} of runs of {runs[0].steps:,} steps"
    return Figure(f"{name}, time to solution", measured, target=f"{most} s", met=seconds <= most)


def _time_to_reach(graph: MaxCut, goal: float) -> float:
    """The median seconds under the first time limit at which the median cut is as good."""
    for limit in TIME_LIMITS:
        cut, seconds = median_solve(graph, time=float(limit))
        if cut >= goal:
            return seconds
    return np.inf
