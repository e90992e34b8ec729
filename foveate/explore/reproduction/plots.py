"""The two figures of the 1987 paper, drawn from new runs."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from foveate.explore.reproduction.trials import SAMPLE_SPACING, TourTrial


def draw_thrashing(path: Path, trials: Mapping[float, TourTrial]) -> None:
    """Figure 1: the first city's neurons in the plane of output and rate, for each ρ."""
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    for axes, (rho, trial) in zip(figure.subplots(1, 2, sharey=True), trials.items(), strict=True):
        if trial.traces is not None:
            axes.plot(*trial.traces[:, :, 0], linewidth=0.8)
        title = f"ρ = {rho:g}: {trial.switches:.2f} crossings of ½ for each rate"
        axes.set(title=title, xlabel="output V", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    figure.axes[0].set_ylabel("rate r")
    figure.savefig(path, dpi=110)


def draw_traces(path: Path, trials: Mapping[str, TourTrial]) -> None:
    """Figure 2: every output against time, until all have settled."""
    figure = Figure(figsize=(10, 6), layout="constrained")
    for axes, (title, trial) in zip(
        figure.subplots(2, 2, sharey=True).flat, trials.items(), strict=True
    ):
        if trial.traces is not None:
            outputs = trial.traces[0].reshape(trial.traces.shape[1], -1)
            unsettled = np.flatnonzero(np.abs(outputs - outputs[-1]).max(axis=1) > 0.02)
            outputs = outputs[: 20 + unsettled.max(initial=0) * 5 // 4]
            axes.plot(SAMPLE_SPACING * np.arange(len(outputs)), outputs, linewidth=0.6)
        axes.set(title=title, xlabel="time (τ)", ylabel="output V")
    figure.savefig(path, dpi=110)
