"""The closed loop's picture: its first visits in full, and the window and the error throughout."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foveate.verify.circuits.waveform_plot import MODEL
from foveate_model.network.mesh import Mesh

_SWITCHES = ("select", "run", "load")
_MOST_CELLS = 16

Visit = Mapping[str, Any]


def draw_loop(
    path: Path,
    title: str,
    visits: Sequence[Visit],
    *,
    neurons: int,
    mesh: Mesh | None,
    first_neurons: Sequence[int],
    errors: Sequence[float],
    tolerance: float,
) -> None:
    """`visits` are those of `Findings.pictured`, and the other sequences have every visit."""
    figure = Figure(figsize=(11, 11), layout="constrained")
    figure.suptitle(title, parse_math=False)
    grid = figure.add_gridspec(6, 2 * len(visits), height_ratios=[1.1, 0.8, 1.6, 1.2, 1.5, 1.3])
    clocks = figure.add_subplot(grid[1, :])
    states, outputs = (figure.add_subplot(grid[row, :], sharex=clocks) for row in (2, 3))
    cells = np.shape(visits[0]["u"])[1]
    shown = np.linspace(0, cells - 1, min(cells, _MOST_CELLS), dtype=int)
    for place, visit in enumerate(visits):
        columns = slice(2 * place, 2 * place + 2)
        _draw_focus(figure.add_subplot(grid[0, columns]), visit, place + 1, neurons, mesh)
        _draw_switches(clocks, visit, place + 1)
        _draw_run(figure.add_subplot(grid[4, columns]), visit, place + 1, shown)
    times = np.concatenate([visit["clocks"] for visit in visits])
    for axes, name in ((states, "u"), (outputs, "v")):
        axes.plot(times, np.concatenate([x[name] for x in visits])[:, shown], linewidth=0.8)
        axes.set_ylabel(f"{name} of {len(shown)} cells")
    # The host's loading of the problem comes first, and shows nothing.
    begins = min(visits[0]["load"] + visits[0]["run"])[0] - 0.01 * (times[-1] - times[0])
    outputs.set(xlabel="the fabric's clock", xlim=(begins, times[-1]))

    numbers = np.arange(len(first_neurons)) + 1
    moves = figure.add_subplot(grid[5, : len(visits)], xlabel="visit")
    if mesh is None:
        moves.plot(numbers, first_neurons, ".", markersize=3)
        moves.set_ylabel("neuron in cell 0")
    else:
        y, x = np.divmod(first_neurons, mesh.width)
        moves.step(numbers, np.transpose([x, y]), where="mid", linewidth=0.9, label=["x", "y"])
        moves.set_ylabel("window's origin")
        moves.legend(ncols=2, fontsize="small", loc="lower right", bbox_to_anchor=(1, 1))
    error = figure.add_subplot(grid[5, len(visits) :], xlabel="visit", yscale="log")
    error.plot(np.arange(len(errors)) + 1, errors, ".", markersize=3)
    error.axhline(tolerance, color="tab:red", linestyle="--", label="tolerance")
    error.set_ylabel("error, of full swing")
    error.legend(fontsize="small", loc="lower right", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=100)


def _draw_focus(axes: Axes, visit: Visit, number: int, neurons: int, mesh: Mesh | None) -> None:
    """Neurons that form no mesh are laid out in rows."""
    width = mesh.width if mesh else int(np.ceil(np.sqrt(2 * neurons)))
    places = np.arange(-(-neurons // width) * width)
    is_held = np.where(places < neurons, np.isin(places, visit["neurons"]), np.nan)
    axes.imshow(is_held.reshape(-1, width), cmap="Blues", vmin=-0.2, vmax=1.3)
    axes.set_title(f"focus of visit {number}", fontsize="medium")
    axes.set_axis_off()


def _draw_switches(axes: Axes, visit: Visit, number: int) -> None:
    for level, name in enumerate(_SWITCHES):
        pulses = [(rise, fall - rise) for rise, fall in visit[name]]
        axes.broken_barh(pulses, (level - 0.35, 0.7), color="0.25", linewidth=0.3)
    axes.text(visit["run"][0][1], 1, f" {number}", va="center", clip_on=True)
    axes.set_yticks(range(len(_SWITCHES)), _SWITCHES)


def _draw_run(axes: Axes, visit: Visit, number: int, shown: Any) -> None:
    times, (span,) = visit["model_clocks"], visit["run"]
    axes.plot(times, np.array(visit["model"])[:, shown], **MODEL)
    axes.plot(visit["clocks"], np.array(visit["u"])[:, shown], linewidth=0.8)
    axes.set_xlim(*span)
    axes.set_title(f"run {number}: u, over the model's", fontsize="medium")
