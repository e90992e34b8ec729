"""The default schedule, dwell and length of a run on a machine with a fabric."""

from typing import NamedTuple

import numpy as np

from foveate_model.machines.machine import FabricMachine
from foveate_model.network.schedule import Schedule
from foveate_model.problems.problem import Problem
from foveate_model.structure import Pageable
from foveate_model.structure.quadratic import Quadratic

# For normalised rows; chosen on generated lattices, planar graphs and random graphs.
_ANNEALING = Schedule(50, gain=(2.4, 14), noise=(*np.linspace(0.9, 0.22, 49), 0))
_USUAL_NEURON_VISITS = 10_000_000
_FEWEST_SWEEPS = 25


class RunDefaults(NamedTuple):
    """A default run: its schedule, its `dwell` in τ, and how often it could visit each neuron."""

    schedule: Schedule
    dwell: float
    sweeps: int


def run_defaults(
    problem: Problem, structure: Pageable, machine: FabricMachine, stepper: str
) -> RunDefaults:
    if not isinstance(structure, Quadratic):
        # The gain is the lines', in units of their cost.
        return RunDefaults(Schedule(16, gain=(0.1, 10)), 4.0, 48)
    if stepper == "circuit":
        return RunDefaults(problem.schedule, 2.0, 2 * problem.schedule.cycles)
    if problem.instance and not problem.instance.is_frustrated:
        return RunDefaults(_ANNEALING, 4.0, _FEWEST_SWEEPS)
    sweeps = np.clip(_USUAL_NEURON_VISITS // max(len(structure.fields), 1), _FEWEST_SWEEPS, 500)
    return RunDefaults(_ANNEALING, machine.digital_dwell, int(sweeps))
