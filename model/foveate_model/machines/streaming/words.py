"""The numbers of a streaming machine, and the rounding of a problem's weights to them."""

from typing import NamedTuple

import numpy as np

from foveate_model.support.types import Floats

RAIL = 15
"""A Hopfield neuron's code k, from −8 to 7, stands for the odd number 2k + 1, so ±15 is ±1."""
LEAST_WEIGHT_BITS, MOST_WEIGHT_BITS = 2, 12

NOISE_BITS, NOISE_FRACTION = 7, 5
"""A sample's size is the tick's level times a random number, over 2⁵."""
RANDOM_BITS, SIZES, SIGNS = 4, 2, 24
"""A generator's word has the random numbers of two sizes, and then a sign for each of 24 cells."""
ANGLE_BITS = 5
"""Of the angle at which Cosm's perturbation begins."""

MOST_TICKS = 256
SWEEP_BITS = 24

_TOLERANCE = 1e-6


class CellArithmetic(NamedTuple):
    """Where the points lie: a cell's sum has so many `fraction` bits, and a tick's carry has
    `carry_fraction`. A neuron's gain is the tick's times its own scale, over 2^`scale_fraction`.
    """

    fraction: int
    carry_fraction: int = 0
    scale_fraction: int = 0


def greatest(bits: int) -> int:
    """The greatest code of a signed word."""
    return (1 << bits - 1) - 1


def whole_steps(weights: Floats, bits: int) -> int | None:
    """The fewest steps from 0 to the largest weight that meet all, if the word has so many."""
    sizes = np.unique(np.abs(weights[weights != 0]))
    if len(sizes):
        sizes = np.unique(np.round(sizes / sizes[-1], 12))
    for steps in range(max(len(sizes), 1), greatest(bits) + 1):
        if np.allclose(steps * sizes, np.maximum(np.round(steps * sizes), 1), 0, _TOLERANCE):
            return steps
    return None


def bits_to_hold(weights: Floats, most: int) -> int:
    """The narrowest word that holds the weights exactly, or else the `most`."""
    steps = whole_steps(weights, most)
    return most if steps is None else steps.bit_length() + 1


def noise_level(amplitude: float) -> int:
    """The level of uniform noise that reaches ±`amplitude`, where a rail is 1."""
    level: int = round(amplitude * RAIL * 2**NOISE_FRACTION / (2**RANDOM_BITS - 1))
    return min(level, 2**NOISE_BITS - 1)
