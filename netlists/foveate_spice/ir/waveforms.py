"""Signals over time: a source's corners, and the changes of digital pins that they come from."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

Waveform = list[tuple[float, float]]
"""The corners of a piecewise linear source, as seconds and volts or amperes."""

Change = tuple[int, Mapping[str, int]]
"""A clock, and the pins' values from then on."""


def steps(levels: Iterable[float], edges: Iterable[tuple[float, float]]) -> Waveform:
    """From the first level to each next one, between the start and the end of its edge."""
    levels = list(levels)
    corners = [(0.0, levels[0])]
    for (start, end), (before, after) in zip(edges, pairwise(levels), strict=True):
        if after != before:
            corners += [(start, before), (end, after)]
    return corners
