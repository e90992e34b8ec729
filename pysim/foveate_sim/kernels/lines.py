"""The line phase of a torus that pages the weak membrane, in the arithmetic of `paging`."""

from typing import NamedTuple

import numpy as np

from foveate_model.machines.words import Format
from foveate_model.support.types import Bools, Floats, Ints
from foveate_sim.kernels.lanes import inlined, kernel
from foveate_sim.kernels.paging import Links, rounded, spoil


class LineArrays(NamedTuple):
    """`lines` lie as the entries of the `network`, and the constants are `Fit.line_constants`."""

    network: Links
    data: Floats
    surface: Floats
    lines: Floats
    stiffness: float
    line_cost: float
    sharpness: float


@inlined
def _rest(membrane: LineArrays, i: int, k: int, gain: float, numbers: Format) -> float:
    """Where the line neuron on pixel i's link k comes to rest."""
    rise = abs(membrane.surface[membrane.network.columns[k]] - membrane.surface[i])
    strain = rounded(membrane.sharpness * rise, numbers.state)
    excess = rounded(strain * strain - 1, numbers.state)
    line: float = rounded(min(max((1 + gain * excess) / 2, 0.0), 1.0), numbers.line)
    return line


@inlined
def _reweigh(membrane: LineArrays, i: int, numbers: Format) -> None:
    """Make pixel i's field minus its resting place: the weighted mean of its datum and links."""
    network, intact, own = membrane.network, 0.0, 1.0
    for k in range(network.starts[i], network.starts[i + 1]):
        intact += 1 - membrane.lines[k]
    share = rounded(membrane.stiffness / (1 + membrane.stiffness * intact), numbers.share)
    for k in range(network.starts[i], network.starts[i + 1]):
        network.weights[k] = rounded((membrane.lines[k] - 1) * share, numbers.weight)
        own += network.weights[k]
    # The datum takes what the rounded weights leave, so that a flat image stays as it is.
    network.biases[i] = rounded(-membrane.data[i] * own, numbers.state)


@kernel
def settle(
    membrane: LineArrays, pixels: Ints, gain: float, numbers: Format, is_stale: Bools, spoilt: Ints
) -> tuple[int, int]:
    """Settle the line on each link of the `pixels`. Gives the scores spoilt and lines moved."""
    network, lines, count, moved = membrane.network, membrane.lines, 0, 0
    for i in pixels:
        for k in range(network.starts[i], network.starts[i + 1]):
            j, line = np.int64(network.columns[k]), _rest(membrane, i, k, gain, numbers)
            if line != lines[k]:
                moved += 1
                for back in range(network.starts[j], network.starts[j + 1]):
                    if network.columns[back] == i:
                        lines[k] = lines[back] = line
                for end in (i, j):
                    _reweigh(membrane, end, numbers)
                    count = spoil(end, is_stale, spoilt, count)
    return count, moved


@kernel
def score(
    membrane: LineArrays, pixels: Ints, gain: float, numbers: Format, least: float, scores: Floats
) -> None:
    """Add μ·Δl² to each pixel's score, for the step Δl that each of its lines has yet to take."""
    for i in pixels:
        total = 0.0
        for k in range(membrane.network.starts[i], membrane.network.starts[i + 1]):
            total += (_rest(membrane, i, k, gain, numbers) - membrane.lines[k]) ** 2
        if membrane.line_cost * total >= least:
            scores[i] = rounded(scores[i] + membrane.line_cost * total, numbers.score)
