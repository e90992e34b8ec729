"""The picture of how many constraints a run broke as it went."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter, SymmetricalLogLocator

from foveate_model.problems.constrained.monitor import History


def draw_broken(path: Path, history: History, best: int, *, is_in_taus: bool) -> None:
    along, counts = np.array([at for at, _ in history]), np.array([x for _, x in history])
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    if counts.shape[1] > 1:
        others = axes.plot(along, np.delete(counts, best, axis=1), color="0.8", linewidth=0.8)
        others[0].set_label("others of its batch")
    marker = "." if len(along) < 100 else ""
    axes.plot(along, counts[:, best], marker=marker, linewidth=1.2, label="best replica")
    axes.set_yscale("symlog", linthresh=2, linscale=0.5)
    axes.set_xscale("log" if along[-1] > 100 * along[0] else "linear")
    axes.yaxis.set_major_locator(SymmetricalLogLocator(subs=(1, 2, 5), linthresh=1, base=10))
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.set(
        title="Broken constraints, sampled as the network ran",
        xlabel="time (τ)" if is_in_taus else "step",
        ylabel="broken constraints",
        ylim=(-0.1, 1.5 * counts.max() + 1),
    )
    axes.legend()
    figure.savefig(path, dpi=120)
