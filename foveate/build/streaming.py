"""Planning a problem's run on a streaming machine."""

from functools import lru_cache
from typing import Any

from foveate.build.design import Design, formulate_within
from foveate_model.machines.compatibility import require_quadratic
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.machines.streaming.program import StreamingProgram
from foveate_model.machines.streaming.run import GAIN, StreamingRun, anneal, descent, usual_sweeps
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.problem import Problem
from foveate_sim.paging.checkpoint import Checkpoint

_PROGRAMS_KEPT = 4


def plan_run(
    design: Design,
    problem: Solvable,
    *,
    cycles: int | None = None,
    seed: int = 0,
    replica: int = 0,
    start: Checkpoint | None = None,
) -> StreamingRun:
    """An anneal of so many `cycles`, which are sweeps; or from a `start`, a descent of as many."""
    machine = design.hardware
    assert isinstance(machine, StreamingMachine)
    problem = formulate_within(problem, machine.most_neurons)
    program = _compiled(machine, problem)
    sweeps = usual_sweeps(problem, program) if cycles is None else cycles
    run = anneal(problem, machine, program, sweeps, Noise(seed, replica))
    if start is None:
        return run
    return descent(run, start.state(problem.network, GAIN) > 0, start.memory, cycles)


@lru_cache(maxsize=_PROGRAMS_KEPT)
def _compiled(machine: StreamingMachine[Any], problem: Problem) -> StreamingProgram:
    """Further seeds and lengths share it."""
    program: StreamingProgram = machine.compile(require_quadratic(machine, problem))
    return program
