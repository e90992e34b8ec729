"""The number formats of a paged machine: doubles, or words of the machine's own widths."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from foveate_model.machines.machine import WEIGHT_RANGES, Words
from foveate_model.support.types import Bools, Floats, Ints

TANH, CLIPPED, LINEAR = range(3)
"""The shapes of g: the circuit's sigmoid, the digital array's, and a plain integrator."""

SATURATED = 20.0
"""A gain·u at which a sigmoid is at its rail, to the last bit."""

WAIT_BITS = 8
"""The sweeps since a neuron's last visit are counted in this many bits, and wrap round."""

_LONGEST_ARGUMENT = 11


class Grid(NamedTuple):
    """The values of one word: multiples of 1/`scale` up to ±`limit`. A scale of 0 is any double."""

    scale: float
    limit: float

    @property
    def fraction(self) -> int:
        """The bits after the point."""
        return round(math.log2(self.scale))

    @property
    def greatest_code(self) -> int:
        return round(self.limit * self.scale)

    @property
    def bits(self) -> int:
        """The width with a sign."""
        return self.greatest_code.bit_length() + 1


class Format(NamedTuple):
    """`state` also holds biases, `level` is the gain's word, and `argument` that of gain·u.

    `line` and `share` serve the weak membrane.
    """

    weight: Grid
    state: Grid
    output: Grid
    level: Grid
    noise: Grid
    score: Grid
    bid: Grid
    argument: Grid
    line: Grid
    share: Grid


DOUBLES = Format(*[Grid(0.0, np.inf)] * len(Format._fields))


def fixed_point(words: Words) -> Format:
    return Format(
        weight=_weight_grid(words.weight_bits, words.weight_range),
        state=_grid(words.state_bits, whole_bits=4),
        output=_grid(words.output_bits, whole_bits=2),
        level=_grid(words.state_bits, whole_bits=8),
        noise=_grid(11, whole_bits=3),
        # A score has no sign, which leaves one more bit.
        score=_grid(words.score_bits + 1, whole_bits=3),
        bid=_grid(words.score_bits + 3, whole_bits=5),
        argument=_grid(min(words.output_bits + 1, _LONGEST_ARGUMENT), whole_bits=3),
        line=_grid(8, whole_bits=2),
        share=_grid(24, whole_bits=8),
    )


def weight_range_for(largest: float, bits: int) -> float:
    """The least range whose word holds ±`largest` without saturating, or else the greatest."""
    holding = (x for x in WEIGHT_RANGES if not saturates(largest, _weight_grid(bits, x)).any())
    return next(holding, WEIGHT_RANGES[-1])


def _weight_grid(bits: int, reach: float) -> Grid:
    return _grid(bits, whole_bits=round(math.log2(reach)) + 1)


def _grid(bits: int, whole_bits: int) -> Grid:
    """The whole bits include the sign. The most negative code is left out, for symmetry."""
    scale = 2.0 ** (bits - whole_bits)
    return Grid(scale, (2 ** (bits - 1) - 1) / scale)


def quantised(values: ArrayLike, grid: Grid) -> Floats:
    """A copy, rounded to the nearest value of the word, halves upwards, and saturating."""
    copy = np.array(values, dtype=np.float64, ndmin=1)
    if grid.scale:
        copy = np.clip(np.floor(copy * grid.scale + 0.5) / grid.scale, -grid.limit, grid.limit)
    return copy


def saturates(values: ArrayLike, grid: Grid) -> Bools:
    """Whether each value is half a step or more beyond the word's limit."""
    is_beyond: Bools = np.abs(values) * grid.scale >= grid.greatest_code + 0.5
    return is_beyond


def codes(values: ArrayLike, grid: Grid) -> Ints:
    """The integers that stand for the quantised values."""
    return (quantised(values, grid) * grid.scale).astype(np.int64)


def outputs(u: Floats, gain: float, shape: int, numbers: Format) -> Floats:
    if shape != LINEAR:
        argument = quantised(gain * u, numbers.argument)
        u = np.clip(argument, -1, 1) if shape == CLIPPED else np.tanh(argument)
    return quantised(u, numbers.output)
