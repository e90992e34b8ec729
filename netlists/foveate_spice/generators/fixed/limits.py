"""The largest circuits that are worth giving to ngspice. Its LU steps grow faster than the mesh."""

import numpy as np

from foveate_model.language import graph
from foveate_model.language.operations import Linear
from foveate_model.problems.instance import Instance
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError

MAX_NEURONS = 5_000
MAX_CONNECTIONS = 1_000_000
MAX_NEURON_TAUS = 500_000
MAX_PHASES = 20_000


def require_small_instance(solvable: object) -> None:
    """Refuse what can be told before formulating, which takes long."""
    if isinstance(solvable, Instance):
        _require_few_neurons(solvable.variables)


def _require_few_neurons(count: int) -> None:
    if count > MAX_NEURONS:
        raise InputError(
            f"the network has {count:,} neurons, and a deck takes {MAX_NEURONS:,}; "
            "use `foveate solve`, or a smaller problem"
        )


def require_simulable(problem: Problem) -> None:
    network, schedule = problem.network, problem.schedule
    _require_few_neurons(network.size)
    for stage in network.stages:
        roots = (x for m in stage.motions for x in (m.gradient, m.gate, m.rate) if x is not None)
        maps = [node.operation for node in graph.walk(roots) if isinstance(node.operation, Linear)]
        connections = max((x.matrix.size * x.before * x.after for x in maps), default=0)
        if connections > MAX_CONNECTIONS:
            raise InputError(
                f"{stage}: a matrix needs {connections:,} resistors, and a deck takes "
                f"{MAX_CONNECTIONS:,}; use `foveate solve`, or a smaller problem"
            )
    phases = schedule.cycles * len(network.cycle)
    duration = schedule.cycles * sum(stage.phase.duration for stage in network.cycle)
    # A clock edge or a jump in the noise costs about as many points as a τ does.
    length = max(duration, phases, duration / schedule.noise_hold if np.any(schedule.noise) else 0)
    most = min(MAX_PHASES, MAX_NEURON_TAUS // max(network.size, 1))
    if length > most:
        raise InputError(
            f"the run has {length:,.0f} τ, phases or noise samples, and a deck of {network.size:,} "
            f"neurons takes {most:,}; lower --cycles"
        )
