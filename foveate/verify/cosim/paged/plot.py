"""The picture of a paged machine's loop: its first visits, and every visit's focus and error."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foveate.plots.labels import MODEL_LINE
from foveate.verify.arrays.spice_array import SpiceArray
from foveate.verify.arrays.visit_check import VisitCheck
from foveate_model.machines.mapping import MachineMapping
from foveate_model.support.types import Floats, Ints
from foveate_spice.run.array_visits import VisitWaveforms

_MOST_CELLS = 16
_MOST_POINTS = 600


def draw_loop(
    circuit: SpiceArray, mapping: MachineMapping, first_neurons: list[int], path: Path, title: str
) -> None:
    """`first_neurons` has the neuron in cell 0 on every visit."""
    visits, errors, mesh = circuit.first_visits, circuit.check.errors, mapping.machine.mesh
    figure = Figure(figsize=(11, 11), layout="constrained")
    figure.suptitle(title, parse_math=False)
    grid = figure.add_gridspec(6, 2 * len(visits), height_ratios=[1.1, 0.8, 1.6, 1.2, 1.5, 1.3])
    clocks = figure.add_subplot(grid[1, :])
    states, outputs = (figure.add_subplot(grid[row, :], sharex=clocks) for row in (2, 3))
    shown = _spread(visits[0][1].model.shape[1], _MOST_CELLS)
    for place, (neurons, visit) in enumerate(visits):
        columns = slice(2 * place, 2 * place + 2)
        _draw_focus(figure.add_subplot(grid[0, columns]), neurons, place + 1, mapping)
        _draw_switches(clocks, visit.recording, place + 1)
        _draw_run(figure.add_subplot(grid[4, columns]), visit, place + 1, shown)
    recordings = [visit.recording for _, visit in visits]
    times = np.concatenate([_thinned(x.clocks) for x in recordings])
    for axes, name in ((states, "u"), (outputs, "v")):
        values = np.concatenate([_thinned(getattr(x, name)) for x in recordings])
        axes.plot(times, values[:, shown], linewidth=0.8)
        axes.set_ylabel(f"{name} of {len(shown)} cells")
    # The host's loading of the problem comes first, and shows nothing.
    script = recordings[0].script
    begins = min([*script.loads.values(), script.run]).rise - 0.01 * (times[-1] - times[0])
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
    error.axhline(circuit.check.tolerance, color="tab:red", linestyle="--", label="tolerance")
    error.set_ylabel("error, of full swing")
    error.legend(fontsize="small", loc="lower right", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=100)


def _spread(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most), dtype=int)


def _thinned(values: Floats) -> Floats:
    return values[_spread(len(values), _MOST_POINTS)]


def _draw_focus(axes: Axes, neurons: Ints, number: int, mapping: MachineMapping) -> None:
    """Neurons that form no mesh are laid out in rows."""
    size, mesh = mapping.size, mapping.machine.mesh
    width = mesh.width if mesh else int(np.ceil(np.sqrt(2 * size)))
    places = np.arange(-(-size // width) * width)
    is_held = np.where(places < size, np.isin(places, neurons), np.nan)
    axes.imshow(is_held.reshape(-1, width), cmap="Blues", vmin=-0.2, vmax=1.3)
    axes.set_title(f"focus of visit {number}", fontsize="medium")
    axes.set_axis_off()


def _draw_switches(axes: Axes, recording: VisitWaveforms, number: int) -> None:
    script = recording.script
    switches: dict[str, Any] = {
        "select": script.readings,
        "run": [script.run],
        "load": script.loads.values(),
    }
    for level, pulses in enumerate(switches.values()):
        bars = [(pulse.rise, pulse.fall - pulse.rise) for pulse in pulses]
        axes.broken_barh(bars, (level - 0.35, 0.7), color="0.25", linewidth=0.3)
    axes.text(script.run.fall, 1, f" {number}", va="center", clip_on=True)
    axes.set_yticks(range(len(switches)), list(switches))


def _draw_run(axes: Axes, visit: VisitCheck, number: int, shown: Ints) -> None:
    recording = visit.recording
    axes.plot(recording.clocks[visit.running], visit.model[:, shown], **MODEL_LINE)
    axes.plot(_thinned(recording.clocks), _thinned(recording.u)[:, shown], linewidth=0.8)
    axes.set_xlim(*recording.script.run)
    axes.set_title(f"run {number}: u, over the model's", fontsize="medium")
