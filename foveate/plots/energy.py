"""The picture of how the objective fell in the best replica and in the others of its batch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from foveate_model.support.types import Floats


def draw_energy(path: Path, trace: Sequence[tuple[float, Floats]], best: int, stepper: str) -> None:
    percent = [100 * fraction for fraction, _ in trace]
    energies = np.array([values for _, values in trace])
    with np.errstate(invalid="ignore"):
        excess = energies - energies[-1, best]
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    if excess.shape[1] > 1:
        others = axes.plot(percent, np.delete(excess, best, axis=1), color="0.75", linewidth=1)
        others[0].set_label("others of its batch")
    axes.plot(percent, excess[:, best], marker=".", label="best replica")
    axes.set(
        title=f"The network's objective, with the {stepper} stepper",
        xlabel="share of the run (%)",
        ylabel="objective, less the best replica's last",
        xlim=(0, 101),
    )
    axes.legend()
    figure.savefig(path, dpi=120)
