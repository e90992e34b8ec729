"""The line phase of a machine that pages a line process, in the arithmetic of `paging`."""

from typing import NamedTuple

import numpy as np

from foveate_model.machines.words import Format
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.lanes import inlined, kernel
from foveate_sim.kernels.paging import NEGLIGIBLE_SCORE, Links, Worklist, invalidate, rounded


class LineArrays(NamedTuple):
    """`lines` lie as the entries of the `network`, and the constants are the mapping's."""

    network: Links
    data: Floats
    surface: Floats
    lines: Floats
    stiffness: float
    line_cost: float
    sharpness: float


@inlined
def _rest(process: LineArrays, i: int, k: int, gain: float, numbers: Format) -> float:
    """Where the line neuron on pixel i's link k comes to rest."""
    rise = abs(process.surface[process.network.columns[k]] - process.surface[i])
    strain = rounded(process.sharpness * rise, numbers.state)
    excess = rounded(strain * strain - 1, numbers.state)
    line: float = rounded(min(max((1 + gain * excess) / 2, 0.0), 1.0), numbers.line)
    return line


@inlined
def _reweigh(process: LineArrays, i: int, numbers: Format) -> None:
    """Make pixel i's field minus its resting place: the weighted mean of its datum and links."""
    network, intact, own = process.network, 0.0, 1.0
    for k in range(network.starts[i], network.starts[i + 1]):
        intact += 1 - process.lines[k]
    share = rounded(process.stiffness / (1 + process.stiffness * intact), numbers.share)
    for k in range(network.starts[i], network.starts[i + 1]):
        network.weights[k] = rounded((process.lines[k] - 1) * share, numbers.weight)
        own += network.weights[k]
    # The datum takes what the rounded weights leave, so that a flat image stays as it is.
    network.biases[i] = rounded(-process.data[i] * own, numbers.state)


@kernel
def settle(
    process: LineArrays, pixels: Ints, gain: float, numbers: Format, worklist: Worklist
) -> int:
    """Settle the line on each link of the `pixels`. Gives the number of lines that moved."""
    network, lines, moved = process.network, process.lines, 0
    for i in pixels:
        for k in range(network.starts[i], network.starts[i + 1]):
            j, line = np.int64(network.columns[k]), _rest(process, i, k, gain, numbers)
            if line != lines[k]:
                moved += 1
                for back in range(network.starts[j], network.starts[j + 1]):
                    if network.columns[back] == i:
                        lines[k] = lines[back] = line
                for end in (i, j):
                    _reweigh(process, end, numbers)
                    invalidate(worklist, end)
    return moved


@kernel
def score(process: LineArrays, pixels: Ints, gain: float, numbers: Format, scores: Floats) -> None:
    """Add μ·Δl² to each pixel's score, for the step Δl that each of its lines has yet to take."""
    for i in pixels:
        total = 0.0
        for k in range(process.network.starts[i], process.network.starts[i + 1]):
            total += (_rest(process, i, k, gain, numbers) - process.lines[k]) ** 2
        if process.line_cost * total >= NEGLIGIBLE_SCORE:
            scores[i] = rounded(scores[i] + process.line_cost * total, numbers.score)
