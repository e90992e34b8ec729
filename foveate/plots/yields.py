"""The plot of yield: the share of the chips that reach each value."""

from collections.abc import Mapping, Sequence
from typing import BinaryIO

import numpy as np
from matplotlib.figure import Figure

from foveate_model.problems.instance import Sense

# Each is thinner than the last, so that curves which coincide all show.
_WIDTHS = (7.0, 3.5, 1.5)
_COLOURS = ("0.78", "tab:orange", "tab:blue")


def draw_yields(
    file: BinaryIO, lots: Mapping[str, Sequence[float | None]], target: float, sense: Sense
) -> None:
    """A chip whose value is None found no feasible answer, and reaches nothing."""
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    sign = 1 if sense == "max" else -1
    merits = {name: np.sort([sign * x for x in lot if x is not None]) for name, lot in lots.items()}
    everything = np.concatenate([[sign * target], *merits.values()])
    margin = 0.08 * (np.ptp(everything) or abs(target) or 1)
    ends = everything.min() - margin, everything.max() + margin
    for (name, lot), width, colour in zip(lots.items(), _WIDTHS, _COLOURS, strict=False):
        levels = np.union1d(merits[name], ends)
        reached = len(merits[name]) - np.searchsorted(merits[name], levels)
        shares = 100 * reached / len(lot)
        axes.step(sign * levels, shares, where="pre", linewidth=width, color=colour, label=name)
    axes.axvline(target, color="tab:red", linestyle="--", linewidth=1, label="target")
    axes.set(
        xlabel=f"value ({sense}imising; better to the right)",
        ylabel="chips that reach it (%)",
        xlim=(sign * ends[0], sign * ends[1]),
        ylim=(-3, 103),
    )
    axes.grid(color="0.92")
    figure.legend(loc="outside upper center", ncols=len(lots) + 1, frameon=False)
    figure.savefig(file, format="png", dpi=120)
