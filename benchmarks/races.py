"""Each machine's time to a goal beside the solver's, at the clock rate that it must route at."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from statistics import median
from typing import Any

from benchmarks.frame import Figure, solves
from benchmarks.streaming import GOALS, SEEDS, Goal
from foveate.build.jobs import plan_job
from foveate.build.streaming import plan_run
from foveate_hdl.fabric.streaming.datapath import STATES
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.dynamics.hopfield import Hopfield
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import Stepper
from foveate_sim.solvers.steppers.ising import ISING_STEPPERS

STREAMING_MHZ = 80.0
_PAGED = (
    (Goal("torus:8x8", "maxcut/G11.txt", 0.02, options={"array": "digital"}), 75.0),
    (Goal("crossbar:16", "maxcut/G1.txt", 0.02, options={"array": "digital"}), 75.0),
)
_WRITE_CLOCKS, _READ_CLOCKS = 5, 11  # of a Wishbone master that never pauses
_LONGEST, _BISECTIONS = 1 << 17, 3
_FEW_SEEDS = range(5)

Trials = Sequence[tuple[Any, float]]
"""The value and the cost of a run with each seed."""


def measure() -> Iterator[Figure]:
    for goal, mhz in (*((goal, STREAMING_MHZ) for goal in GOALS), *_PAGED):
        yield race(goal, mhz)


def race(goal: Goal, mhz: float, times_sooner: float | None = None) -> Figure:
    """Loading includes reading the states back. Neither side's time has the host's set-up."""
    sweeps, clocks = _shortest(goal, partial(_machine_trials, goal))
    alone, loaded = (x / mhz / 1e3 for x in (clocks, clocks + _loading_clocks(goal, sweeps)))
    milliseconds, dynamics = _quickest_solver(goal.file, goal.gap)
    measured = f"{clocks:,.0f} clocks: {alone:.3g} ms at {mhz:.4g} MHz, {loaded:.3g} with loading"
    peer = (
        f"the solver's {dynamics}: {milliseconds:.3g} ms, which is {milliseconds / alone:.3g} "
        f"and {milliseconds / loaded:.3g} times those"
    )
    work = f"{goal}, to {goal.gap:.2%}"
    if times_sooner is None:
        return Figure(work, measured, peer)
    met = milliseconds >= times_sooner * alone
    return Figure(work, measured, peer, f"{times_sooner:g} times", met)


def _shortest(
    goal: Goal, trials: Callable[[int], Trials], most: float = math.inf
) -> tuple[int, float]:
    """The length and median cost of the shortest run whose median value meets the goal.

    The cost is infinite if a run that costs more than `most` still falls short.
    """

    @cache
    def outcome(length: int) -> tuple[bool, float]:
        values, costs = zip(*trials(length), strict=True)
        return median(map(goal.shortfall, values)) <= goal.gap, median(costs)

    enough = 2
    while not outcome(enough)[0]:
        if outcome(enough)[1] > most or enough >= _LONGEST:
            return enough, math.inf
        enough *= 2
    short = enough // 2
    for _ in range(_BISECTIONS):
        middle = (short + enough + 1) // 2
        short, enough = (short, middle) if outcome(middle)[0] else (middle, enough)
    return enough, outcome(enough)[1]


def _machine_trials(goal: Goal, sweeps: int) -> Trials:
    design, results = goal.design, list[Any]()
    if design.machine.is_streaming:
        results += solves(goal.problem, SEEDS, machine=design, cycles=sweeps)
    else:
        visits = design.build.visits_in(sweeps, goal.problem.network.size)
        results += solves(goal.problem, _FEW_SEEDS, machine=design, visits=visits)
    return [(x.value, x.clocks) for x in results]


def _loading_clocks(goal: Goal, sweeps: int) -> int:
    if goal.design.machine.is_streaming:
        contents = StreamingJob(plan_run(goal.design, goal.problem, cycles=sweeps)).contents()
        reads = len(contents[STATES][0])
    else:
        contents, reads = plan_job(goal.design, goal.problem).contents(), goal.problem.network.size
    return _WRITE_CLOCKS * sum(len(words) for _, words in contents.values()) + _READ_CLOCKS * reads


@cache
def _quickest_solver(file: str, gap: float) -> tuple[float, str]:
    """The milliseconds of the quickest dynamics on one core, and its name."""
    goal, found = Goal("full", file, gap), (math.inf, "")
    rules = [Hopfield(), *(kind() for kind in ISING_STEPPERS)]
    usual = choose_stepper(goal.problem, None)  # first, so that its time cuts the others short
    for stepper in (usual, *(choose_stepper(goal.problem, "coarse", rule) for rule in rules)):
        _solver_trials(stepper, 1)  # compiles its kernel
        _, milliseconds = _shortest(goal, partial(_solver_trials, stepper), found[0])
        found = min(found, (milliseconds, stepper.dynamics))
    return found


def _solver_trials(stepper: Stepper, steps: int) -> Trials:
    """The best replica of one batch, and the processor's milliseconds for its steps alone."""
    trials = []
    for seed in _FEW_SEEDS:
        batch = stepper.start(seed, 0, steps)
        started = time.thread_time()
        for _ in batch.advance():
            pass
        seconds = time.thread_time() - started
        state = batch.state(int(batch.costs().argmin()))
        trials.append((stepper.answer(state, batch.gain).value, 1e3 * seconds))
    return trials
