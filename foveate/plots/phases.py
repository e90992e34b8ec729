"""The picture of a fabric's clock phases: the first visits, and the clocks of them all."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from foveate_model.support.types import Ints

_FIRST_VISITS = 4
_MOST_STEPS = 300


def draw_phases(file: BinaryIO, clocks: Mapping[str, Ints]) -> None:
    """`clocks` has each phase's length in each visit, in the order in which they run."""
    lengths = np.array(list(clocks.values()))
    figure = Figure(figsize=(9, 5.2), layout="constrained")
    first, whole = figure.subplots(2)

    shown = lengths[:, :_FIRST_VISITS]
    edges = np.append(0, shown.T.cumsum())
    running = np.arange(shown.size) % len(clocks)
    for phase in range(len(clocks)):
        first.stairs(0.7 * (running == phase) - phase, edges, baseline=-phase, fill=True)
        first.axhline(-phase, color=f"C{phase}", linewidth=0.8)
    first.set_yticks(0.35 - np.arange(len(clocks)), list(clocks))
    first.set(xlabel="clocks within the first visits' phases", xlim=(0, max(edges[-1], 1)))

    visits = lengths.shape[1]
    starts = np.arange(0, visits, -(-visits // _MOST_STEPS))
    bounds = np.append(starts, visits)
    means = np.add.reduceat(lengths, starts, axis=1) / np.diff(bounds)
    for tops, own in zip(means.cumsum(axis=0), means, strict=True):
        whole.stairs(tops, bounds + 0.5, baseline=tops - own, fill=True)
    label = "clocks" if len(starts) == visits else f"clocks, mean of {bounds[1]} visits"
    whole.set(xlabel="visit", ylabel=label, xlim=(0.5, visits + 0.5))
    whole.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    first.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.savefig(file, format="png", dpi=110)
