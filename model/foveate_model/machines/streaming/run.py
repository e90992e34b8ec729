"""A run on a streaming machine: all that its model and its host start from."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foveate_model.machines.streaming.machine import FINISH_CLOCKS, START_CLOCKS, StreamingMachine
from foveate_model.machines.streaming.program import EMPTY, StreamingProgram
from foveate_model.machines.streaming.rules import HOPFIELD
from foveate_model.machines.streaming.ticks import Tick
from foveate_model.machines.streaming.words import RAIL
from foveate_model.machines.words import SATURATED
from foveate_model.network.noise import Noise, mix
from foveate_model.network.schedule import MAX_CYCLES
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools, Floats, Ints

GAIN = 1.0
"""That at which `StreamingRun.state` gives the network's state."""

_SETTLED = "settled_digests"
_USUAL_LINKS = 100_000_000
_FEWEST_SWEEPS, _IMAGE_SWEEPS, _MOST_SWEEPS = 25, 128, 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamingRun:
    """`states` are the first codes, by row. A descent begins with the rows that are `stale`."""

    problem: Problem
    machine: StreamingMachine[Any]
    program: StreamingProgram
    ticks: Sequence[Tick]
    noise: Noise
    states: Ints
    stale: Bools

    @property
    def sweeps(self) -> int:
        return sum(tick.sweeps for tick in self.ticks)

    @property
    def seeds(self) -> Ints:
        """The first word of each random generator."""
        return self.noise.generators(self.machine.generators).astype(np.int64)

    @property
    def most_clocks(self) -> int:
        return _most_clocks(self.machine, self.program, self.ticks)

    def state(self, states: Ints) -> Floats:
        """The corner of the network's state that these codes are read as."""
        program = self.program
        spins = self.machine.rule.spins(states.ravel()[program.places], program.quadratic)
        return np.where(spins, SATURATED, -SATURATED) / GAIN


def anneal(
    problem: Problem,
    machine: StreamingMachine[Any],
    program: StreamingProgram,
    sweeps: int,
    noise: Noise,
) -> StreamingRun:
    """A run of so many sweeps, from a random start."""
    words = noise.generators(machine.generators + len(program.places))[machine.generators :]
    return StreamingRun(
        problem=problem,
        machine=machine,
        program=program,
        ticks=machine.ticks(program, _count(sweeps), _is_frustrated(problem)),
        noise=noise,
        states=program.placed(machine.rule.start(words.astype(np.int64))),
        stale=np.ones(len(program.neurons), dtype=np.bool_),
    )


def descent(
    run: StreamingRun, spins: Bools, memory: Mapping[str, Any], sweeps: int | None
) -> StreamingRun:
    """The same problem's run from earlier `spins`, with no noise, until nothing changes.

    With the earlier run's `memory`, only the rows that were edited or unsettled begin as stale.
    """
    program, machine = run.program, run.machine
    if not machine.skips_rows:
        raise InputError(f"{machine.rule.name} cannot resume a run; drop init, or use hopfield")
    digests, earlier = _digests(program), np.asarray(memory.get(_SETTLED, ()))
    is_stale = digests != earlier if earlier.shape == digests.shape else np.ones_like(spins)
    return replace(
        run,
        ticks=[run.ticks[-1]._replace(sweeps=_count(_MOST_SWEEPS if sweeps is None else sweeps))],
        states=np.where(
            program.neurons == EMPTY, RAIL // 2, HOPFIELD.at_rails(spins)[program.neurons]
        ),
        stale=np.any(program.placed(is_stale.astype(np.int64)), axis=1),
    )


def settled_memory(program: StreamingProgram, stale: Bools) -> dict[str, Ints]:
    """What a later `descent` needs to know of a run that ended with these rows stale."""
    is_stale = stale[program.places // program.neurons.shape[1]]
    return {_SETTLED: _digests(program) + is_stale}


def _digests(program: StreamingProgram) -> Ints:
    """An even number for each neuron, which changes with its weights or its bias."""
    keys = mix(np.arange(len(program.biases)) + 1).astype(np.int64)
    digests: Ints = 2 * (program.weights @ keys + program.biases)
    return digests


def usual_sweeps(problem: Problem, program: StreamingProgram) -> int:
    most = _MOST_SWEEPS if _is_frustrated(problem) else _IMAGE_SWEEPS
    work = program.weights.nnz + program.neurons.size
    return min(max(_USUAL_LINKS // work, _FEWEST_SWEEPS), most)


def sweeps_within(clocks: int, shortest: StreamingRun, *, descends: bool) -> int:
    """The longest anneal, or descent, that is sure to end within so many clocks."""
    machine, program = shortest.machine, shortest.program

    def taken(sweeps: int) -> int:
        if descends:
            return _most_clocks(machine, program, [shortest.ticks[-1]._replace(sweeps=sweeps)])
        return _most_clocks(machine, program, machine.ticks(program, sweeps, True))

    require_budget(clocks, taken(1), "one sweep")
    most = min(clocks // program.sweep_clocks, MAX_CYCLES)
    return bisect_right(range(1, most + 1), clocks, key=taken)


def require_budget(clocks: int, least: int, what: str) -> None:
    if clocks < least:
        raise InputError(f"{clocks:,} clocks are too few for {what}; give {least:,} or more")


def _most_clocks(
    machine: StreamingMachine[Any], program: StreamingProgram, ticks: Sequence[Tick]
) -> int:
    return START_CLOCKS + sum(machine.most_clocks(program, tick) for tick in ticks) + FINISH_CLOCKS


def _count(sweeps: int) -> int:
    return require_count("the number of cycles", sweeps, most=MAX_CYCLES)


def _is_frustrated(problem: Problem) -> bool:
    return problem.instance is None or problem.instance.is_frustrated
