"""Fitting a run to a budget of clocks, which leaves out loading."""

from dataclasses import replace

from foveate.build.design import Design, formulate_within
from foveate.build.jobs import RunOptions, plan_job
from foveate.build.prediction import predict
from foveate.build.streaming import plan_run
from foveate_model.machines.compatibility import refuse_options
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.machines.streaming.run import require_budget, sweeps_within
from foveate_model.network.schedule import MAX_CYCLES
from foveate_model.problems.formulations import Solvable
from foveate_model.support.quantities import require_count
from foveate_sim.paging.checkpoint import Checkpoint

_MOST_CLOCKS = 2**40 - 1
_MOST_VISITS = 2**24 - 1
_CLOSE_ENOUGH, _MOST_TRIALS = 0.99, 16


def fit_to_clocks(
    design: Design,
    problem: Solvable,
    run: RunOptions,
    clocks: int | None,
    start: Checkpoint | None = None,
) -> RunOptions:
    """The same run with the most visits or cycles that fit. With no `clocks`, as it is."""
    if clocks is None:
        return run
    clocks = require_count("the number of clocks", clocks, most=_MOST_CLOCKS)
    length = "visits" if design.machine.is_paged else "cycles"
    refuse_options("a run that clocks limit", "give only one", **{length: getattr(run, length)})
    if design.machine.is_paged:
        return replace(run, visits=_visits_within(design, problem, run, clocks))
    if isinstance(timetable := design.hardware, Timetable):
        idle, one = timetable.run_clocks(0), timetable.run_clocks(1)
        require_budget(clocks, one, "one cycle")
        return replace(run, cycles=min((clocks - idle) // (one - idle), MAX_CYCLES))
    shortest = plan_run(design, problem, cycles=1, start=start)
    return replace(run, cycles=sweeps_within(clocks, shortest, descends=start is not None))


def _visits_within(design: Design, problem: Solvable, run: RunOptions, clocks: int) -> int:
    """A visit's clocks depend on the data, so the model tries lengths until one nearly fills."""
    problem = formulate_within(problem, design.build.machine.neurons)

    def trial(visits: int) -> tuple[int, int]:
        job = plan_job(design, problem, **vars(replace(run, visits=visits)))
        return visits, predict(job).clocks

    (fitting, spent), beyond = trial(1), None
    require_budget(clocks, spent, "one visit")
    for _ in range(_MOST_TRIALS):
        if beyond is None:
            visits = min(max(fitting * clocks // spent, fitting + 1), _MOST_VISITS)
        else:
            span, share = beyond[0] - fitting, (clocks - spent) / (beyond[1] - spent)
            visits = fitting + min(max(int(span * share), 1), span - 1)
        if visits == fitting or spent >= _CLOSE_ENOUGH * clocks:
            break
        if (found := trial(visits))[1] > clocks:
            beyond = found
        else:
            fitting, spent = found
    return fitting
