"""The size against which a shortfall from a problem's best value is measured."""

import numpy as np

from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats

_NEAR_ZERO = 0.01
_SAMPLES = 16
_SATURATING = 20.0


def value_scale(problem: Problem, best: float) -> float:
    """The size of `best`, unless that is near 0 for this problem, when no share of it could be met.

    An objective's value is taken at analog outputs, whose errors go with its whole range: the
    mean distance from `best` to a random answer. A decoded answer is scored exactly, and even a
    small loss may be a broken constraint, so it is allowed only the spread for one variable.
    """
    problem = problem.readout.original if problem.readout else problem
    answers = (problem.answer(_random_state(problem, Noise(k)), 1.0) for k in range(_SAMPLES))
    values = np.array([x.value for x in answers if x.value is not None], dtype=np.float64)
    if not values.size:
        return abs(best)
    if problem.instance is None:
        usual = np.abs(values - best).mean()
    else:
        usual = values.std() / max(problem.instance.variables, 1)
    return float(usual) if abs(best) < _NEAR_ZERO * usual else abs(best)


def _random_state(problem: Problem, noise: Noise) -> Floats:
    """Each spin or bit is at either end, and the other neurons are where a run starts them."""
    network = problem.network
    state, signs = network.initial_state(1.0, noise), np.sign(noise.sample(network.size, slot=0))
    for variable, place in network.slices.items():
        if variable.is_sigmoid:
            state[place] = signs[place] * _SATURATING / variable.own_gain(1.0)
    return state
