"""Functions and ramps for lanes of single precision, which give the same bits on any CPU."""

import numpy as np

from foveate_model.support.types import Floats
from foveate_sim.kernels.lanes import Lanes, Singles, clip, inlined, load, view

Span = tuple[int, int, int]
"""The steps that one call of a kernel takes: from the first up to the second, of so many in all."""

# Adding this rounds to a whole number, and leaves that number in the low bits.
_ROUNDER = 1.5 * 2**23


@inlined
def absolute(x: Lanes) -> Lanes:
    return view(view(x, np.uint32) & 0x7FFFFFFF, np.float32)


@inlined
def exp(x: Lanes) -> Lanes:
    """eˣ = 2ᵏ·eʳ. x is clipped to ±30, so no product of two is subnormal."""
    x = clip(x, -30.0, 30.0)
    shifted = x * np.log2(np.e) + _ROUNDER
    r = x - (shifted - _ROUNDER) * np.log(2.0)
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return view(view(series, np.uint32) + (view(shifted, np.uint32) << 23), np.float32)


@inlined
def logistic(x: Lanes) -> Lanes:
    return 1 / (1 + exp(0 - x))


@inlined
def tanh(x: Lanes) -> Lanes:
    return 2 * logistic(2 * x) - 1


@inlined
def sin(x: Lanes) -> Lanes:
    """sin(kπ + r) = (−1)ᵏ·sin r."""
    shifted = x * (1 / np.pi) + _ROUNDER
    r = x - (shifted - _ROUNDER) * np.pi
    q = r * r
    tail = 1 / 120 + q * (-1 / 5040 + q * (1 / 362880 + q * (-1 / 39916800)))
    series = r * (1 + q * (-1 / 6 + q * tail))
    return view(view(series, np.uint32) ^ (view(shifted, np.uint32) << 31), np.float32)


@inlined
def cos(x: Lanes) -> Lanes:
    return sin(x + np.pi / 2)


@inlined
def interpolate(knots: Singles, progress: float) -> Lanes:
    """The broken line through evenly spaced knots, at a progress from 0 to 1."""
    position = progress * (len(knots) - 1)
    left = min(int(position), len(knots) - 2)
    return load(knots, left) + (position - left) * (load(knots, left + 1) - load(knots, left))


@inlined
def share_done(step: int, steps: int) -> float:
    """From 0 at the first step to 1 at the last, as a `Schedule` spreads its values."""
    return step / (steps - 1) if steps > 1 else 1.0


@inlined
def ramp(knots: Floats, step: int, steps: int) -> float:
    """One level for all lanes, on the broken line through two or more evenly spaced knots."""
    position = share_done(step, steps) * (len(knots) - 1)
    left = min(int(position), len(knots) - 2)
    level: float = knots[left] + (position - left) * (knots[left + 1] - knots[left])
    return level
