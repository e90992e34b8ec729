"""The number formats of a paged machine: doubles, or words of the machine's own widths."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_positive
from foveate_model.support.types import Bools, Floats, Ints

TANH, CLIPPED, LINEAR = range(3)
"""The shapes of g: the circuit's sigmoid, the digital array's, and a plain integrator."""

SATURATED = 20.0
"""A gain·u at which a sigmoid is at its rail, to the last bit."""

WAIT_BITS = 8
"""The sweeps since a neuron's last visit are counted in this many bits, and wrap round."""

MAX_WORD_BITS = 32
MAX_FACTOR_BITS = 16  # so that a double holds any product, and any sum of products, exactly
WEIGHT_RANGES = tuple(2.0**power for power in range(-8, 4))

_LONGEST_ARGUMENT = 11


def index_bits(count: int) -> int:
    """The width of a word that numbers `count` things. Verilog has no empty words."""
    return max(1, (count - 1).bit_length())


@dataclass(frozen=True, kw_only=True)
class Words:
    """The widths of the fabric's numbers. A weight's word reaches a step short of its range."""

    score_bits: int = 12
    weight_bits: int = 8
    state_bits: int = 16
    output_bits: int = 8
    weight_range: float = 2.0

    def __post_init__(self) -> None:
        require_count("the number of score bits", self.score_bits, most=MAX_WORD_BITS)
        for word in ("weight", "state", "output"):
            bits = getattr(self, f"{word}_bits")
            require_count(f"the number of {word} bits", bits, least=2, most=MAX_FACTOR_BITS)
        reach = require_positive("the range of a weight", self.weight_range)
        if reach not in WEIGHT_RANGES:
            nearest = min(WEIGHT_RANGES, key=lambda x: abs(math.log(reach) - math.log(x)))
            raise InputError(
                f"the range of a weight is {self.weight_range!r}; give a power of two from "
                f"{WEIGHT_RANGES[0]} to {WEIGHT_RANGES[-1]:g}, such as {nearest:g}"
            )
        object.__setattr__(self, "weight_range", reach)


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
    """The grid of each of a machine's words.

    `state` also holds biases, `level` the gain and `argument` gain·u. `line` and `share` serve a
    line phase.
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
