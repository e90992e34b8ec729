"""Solve a problem on the behavioural simulator."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from threadpoolctl import ThreadpoolController

from foveate.plots.names import SOLVE_PICTURES, USUAL_PICTURES
from foveate.runs.provenance import require_replaceable
from foveate.solver.latent import SpreadingResult, is_latent, solve_latent
from foveate.solver.memory import require_memory
from foveate.solver.results import TRACE_FILES, SolveResult, save, search_result, with_target
from foveate.solver.resuming import read_checkpoint
from foveate.solver.success import require_target
from foveate.solver.traces import record_trace
from foveate_model.dynamics import DynamicsChoice, parse_dynamics
from foveate_model.machines import DESIGN_OPTIONS, parse_machine
from foveate_model.machines.compatibility import require_dynamics, require_monitor, require_options
from foveate_model.machines.machine import Machine
from foveate_model.network.network import forceless_terms
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import MAX_CYCLES, skipped_levels
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.instance import Instance
from foveate_model.problems.problem import Problem
from foveate_model.storage import RUN_FILE
from foveate_model.support.errors import explaining_memory
from foveate_model.support.quantities import (
    require_between,
    require_choice,
    require_count,
    require_dwell,
)
from foveate_model.support.settings import require_known
from foveate_model.support.types import Progress, no_progress
from foveate_sim.attention import choose_attention
from foveate_sim.paging.fabric_model import Score
from foveate_sim.paging.plans import plan
from foveate_sim.paging.scene import Attention
from foveate_sim.paging.stepper import PagedStepper
from foveate_sim.solvers.search import BestReplica, Search, thread_count
from foveate_sim.solvers.steppers import STEPPER_NAMES, choose_stepper
from foveate_sim.solvers.steppers.base import MAX_REPLICAS, MAX_STEPS, Stepper
from foveate_sim.solvers.stopwatch import stopwatch

if TYPE_CHECKING:
    from foveate.build.design import Design

_LIBRARY_THREADS = ThreadpoolController()

# What a time limit keeps back for ranking and scoring: shares of the set-up's time and of its own.
_SET_UP_RESERVE = 0.25
_TIME_RESERVE = 0.02
_MOST_CYCLES_A_SECOND = 100_000


@explaining_memory()
def solve(
    problem: Solvable,
    *,
    machine: "str | Design" = "full",
    attention: str | Attention | None = None,
    score: str | None = None,
    visits: int | None = None,
    dwell: float | None = None,
    init: SolveResult | str | os.PathLike[str] | None = None,
    seed: int = 0,
    time: float | None = None,
    threads: int | None = None,
    stepper: str | None = None,
    steps: int | None = None,
    cycles: int | None = None,
    replicas: int | None = None,
    dynamics: DynamicsChoice | None = None,
    target: float | None = None,
    trace: bool = False,
    folder: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
    clocks: int | None = None,
    **options: Any,
) -> SolveResult | SpreadingResult:
    """Run replicas of the problem's network, and decode the state that each reached.

    A quadratic problem may take another `dynamics` than Hopfield's, and by default its structure
    picks one. With a `target` value, the result has the share of replicas that reach it, and the
    time to solution. With `trace`, it has the best replica's waveforms.

    The `stepper` is "coarse", "circuit" or "reference"; by default the first that serves. With a
    `time` in seconds, the run grows or shrinks to fill it, and `steps`, `cycles` and `replicas`
    are upper limits. `threads` defaults to one for each core, and does not change the answer.

    A paged `machine` makes `visits` of `dwell` τ each, to the foci that its `attention` chooses by
    the "step" or the "rate" `score`. With `init`, an earlier result or its result.json, it resumes
    from that answer. docs/attention.md has the rest.

    With a streaming machine, a `Design` or any of its `options`, that design's bit-exact model runs
    and predicts its clocks. So it does with `clocks`, which the run is then the longest to fit.
    """
    seed, threads = Noise(seed).seed, thread_count(threads)
    time = None if time is None else require_between("the time", time, 1e-9, 1e9)
    steps = _optional_count("steps", steps, MAX_STEPS)
    cycles = _optional_count("cycles", cycles, MAX_CYCLES)
    replicas = _optional_count("replicas", replicas, MAX_REPLICAS)
    visits = _optional_count("visits", visits, MAX_STEPS)
    dwell = None if dwell is None else require_dwell("the dwell", dwell)
    named = getattr(machine, "machine", machine)  # that of a Design, whose module loads slowly
    target, hardware = require_target(target), parse_machine(str(named))
    require_known("option", options, [*signature(solve).parameters, *DESIGN_OPTIONS])
    options = {name: x for name, x in options.items() if x is not None}
    is_built = hardware.is_streaming or named is not machine or bool(options) or clocks is not None
    rule = None if dynamics is None else parse_dynamics(dynamics)
    given: dict[str, Any]
    given = {"score": score, "visits": visits, "dwell": dwell, "init": init, "steps": steps}
    if is_latent(problem, attention):
        given |= {"time": time, "stepper": stepper, "cycles": cycles, "replicas": replicas}
        given |= {"dynamics": dynamics, "target": target, "trace": trace or None}
        given |= {"clocks": clocks, "design": named is not machine or None, **options}
        return solve_latent(problem, hardware, attention, seed, folder, progress, **given)
    require_options(hardware, attention=attention, **given)
    if stepper is not None:
        require_choice("the stepper", stepper, STEPPER_NAMES)
    if rule is not None:
        require_dynamics(hardware, rule)
    require_monitor(hardware, problem)
    require_memory(
        problem, hardware, stepper or _leanest(problem, hardware, cycles), attention, rule
    )
    pictures = SOLVE_PICTURES if hardware.is_paged else USUAL_PICTURES
    require_replaceable(folder, "solve", (*pictures, RUN_FILE, *TRACE_FILES * bool(trace)))
    score = require_choice("the score", "step" if score is None else score, get_args(Score))

    # BLAS would start threads of its own, which on these small products only get in the way.
    with _LIBRARY_THREADS.limit(limits=1), stopwatch() as clock:
        traced = folder is not None
        chosen: Stepper
        if is_built:
            from foveate.solver.designs import DesignModel  # Amaranth loads slowly

            given |= {"attention": attention, "cycles": cycles, "seed": seed, "stepper": stepper}
            model = DesignModel(problem, machine, options | {"dynamics": rule}, clocks, **given)
            chosen, length = model.stepper, model.length
        elif hardware.is_paged:
            problem = formulate(problem)
            attention = hardware.attentions[0] if attention is None else attention
            mechanism = choose_attention(attention, hardware)
            run = plan(problem, hardware, stepper, cast(Score, score))
            require_memory(problem, hardware, run.stepper, attention)
            if init is not None:
                run = run.descending(read_checkpoint(init, problem))
            schedule = replace(run.schedule, cycles=cycles or run.schedule.cycles)
            run = replace(run, schedule=schedule, dwell=dwell or run.dwell)
            chosen = PagedStepper(run, mechanism, traced=traced, timed=time is not None)
            traced, length = False, visits  # it keeps a history of its own
        else:
            chosen = choose_stepper(problem, stepper, rule, steps=steps, cycles=cycles)
            require_memory(problem, hardware, chosen.name, None, rule)
            length = cycles if chosen.follows_schedule else steps
        search = Search(chosen, seed, threads, traced=traced, progress=progress)
        # Whoever counts the replicas wants each one's own answer.
        search.stops_early = replicas is None and target is None
        best = _run(search, clock, time, length, replicas)
        answer = chosen.answer(best.state, best.gain)
        seconds = clock()

    warnings = _warnings(search, best, seconds, time, length)
    result = search_result(search, best, answer, seconds, tuple(warnings), attention, score)
    if is_built:
        result = model.result(result, best.report, best.lane)
    if target is not None:
        steps_each = search.steps_taken / result.replicas or best.length
        result = with_target(result, target, steps_each)
    if trace and search.was_stopped:
        result = replace(result, warnings=(*result.warnings, "a run that was stopped has no trace"))
    elif trace:
        result = replace(result, _trace=record_trace(search, best, progress))
    if folder is not None:
        save(Path(folder), chosen.problem, best, result)
    return result


def _leanest(problem: Solvable, machine: Machine, cycles: int | None) -> str:
    """Of the steppers that the default may turn out to be, the one that needs least memory."""
    instance = problem.instance if isinstance(problem, Problem) else problem
    if not isinstance(instance, Instance):
        return "reference"
    return machine.steppers[0] if cycles is None else "circuit"


def _run(
    search: Search,
    clock: Callable[[], float],
    time: float | None,
    length: int | None,
    replicas: int | None,
) -> BestReplica:
    """The usual run, or one that fills what the set-up has left of the `time`."""
    stepper = search.stepper
    if time is None:
        length = length or stepper.usual_length
        if stepper.is_anytime and search.stops_early:
            return search.run_in_step(length, stepper.usual_replicas(length))
        return search.run(length, replicas or stepper.usual_replicas(length))
    deadline = time * (1 - _TIME_RESERVE) - clock() * _SET_UP_RESERVE
    if stepper.is_anytime and length is None:
        return search.run_in_step(
            stepper.useful_length, replicas, lambda: clock() / max(deadline, 1e-9)
        )
    length = length or stepper.useful_length
    if stepper.follows_schedule:
        # The table of a schedule that could never fit would itself take seconds to make.
        length = min(length, math.ceil(time) * _MOST_CYCLES_A_SECOND)
    return search.run_within(clock, deadline, length, replicas)


def _warnings(
    search: Search, best: BestReplica, seconds: float, time: float | None, length: int | None
) -> Iterator[str]:
    stepper = search.stepper
    if isinstance(stepper.source, Problem):
        yield from forceless_terms(stepper.source.network)
    if search.was_stopped:
        yield (
            f"not even one cycle or visit fits in {time:g} s, so it was stopped partway and cannot "
            "be replayed; allow it more time, or shorten the dwell or the phases"
        )
    elif time is not None and seconds > time:
        yield f"the run took {seconds:.3g} s, not {time:g} s; allow it more time"
    yield from best.report.warnings
    if stepper.follows_schedule:
        if best.length < (length or stepper.problem.schedule.cycles):
            yield f"the schedule was squeezed into {best.length} cycles; allow it more time"
        yield from skipped_levels(stepper.problem.schedule, best.length)


def _optional_count(what: str, value: int | None, most: int) -> int | None:
    return None if value is None else require_count(f"the number of {what}", value, most=most)
