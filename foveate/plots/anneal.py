"""The picture of a macro's runs: its settings, its states over the model's, and the error."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from foveate.plots.labels import MODEL_LINE
from foveate_model.support.types import Floats, Ints

_MOST_CELLS = 16


class AnnealTraces(NamedTuple):
    """Each has a row for each of ngspice's points. The states are in volts, a column a cell."""

    seconds: Floats
    gains: Ints
    noises: Ints
    circuit: Floats
    model: Floats
    errors: Floats


def draw_anneal(runs: Sequence[AnnealTraces], tolerance: float, file: Path, title: str) -> None:
    """Several runs are drawn one after another, without the time between them."""
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    settings, states, errors = figure.subplots(3, sharex=True, height_ratios=(1, 4, 1.5))
    start, cells = 0.0, max(run.circuit.shape[1] for run in runs)
    for run in runs:
        time = start + run.seconds * 1e9
        (gain,) = settings.step(time, run.gains, color="0.2", linewidth=0.9, where="post")
        (noise,) = settings.step(time, run.noises, color="tab:brown", linewidth=0.9, where="post")
        states.plot(time, run.model[:, :_MOST_CELLS] * 1e3, **MODEL_LINE)
        states.set_prop_cycle(None)
        states.plot(time, run.circuit[:, :_MOST_CELLS] * 1e3, linewidth=0.9)
        errors.plot(time, run.errors, color="tab:blue", linewidth=0.8)
        start = time[-1]
    settings.set(ylabel="code", ylim=(0, None))
    states.set_ylabel("u (mV)" + f"\n({_MOST_CELLS} of {cells})" * (cells > _MOST_CELLS))
    limit = errors.axhline(tolerance, color="tab:red", linestyle="--")
    errors.set(ylabel="largest error\n(of full swing)", ylim=(0, None), xlim=(0, start))
    errors.set_xlabel("time that the cells have run (ns)")
    figure.suptitle(title, parse_math=False)
    lines = gain, noise, Line2D([], [], linewidth=1), Line2D([], [], **MODEL_LINE), limit
    names = "gain", "size of the dither", "transistors", "model", "tolerance"
    figure.legend(lines, names, loc="outside lower center", ncols=len(names), frameon=False)
    figure.savefig(file, dpi=110)
