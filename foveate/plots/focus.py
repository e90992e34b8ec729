"""The pictures of a paged run: which neurons were visited, and the answer against its cost."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from PIL import Image

from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats, Ints
from foveate_sim.paging.fabric_model import FabricModel
from foveate_sim.paging.history import Frame, VisitHistory

_SIDE = 512  # pixels, about
_MOST_PIXELS = 2**20
_FRAME_MS, _LAST_FRAME_MS = 150, 1500
_WIDEST_LINEAR = 30
_GREYS = 128
_TINT = np.array([255, 110, 0])


def draw_attention(folder: Path, fabric: FabricModel, history: VisitHistory) -> None:
    """Write `energy.png`, `attention.png` and `attention.gif`."""
    _draw_cost(folder / "energy.png", fabric.problem, history.frames)
    layout = _layout(fabric)
    if layout.size:
        stride = math.ceil(math.sqrt(layout.size / _MOST_PIXELS))
        layout = layout[::stride, ::stride]
        _draw_counts(folder / "attention.png", np.append(history.counts, np.nan)[layout])
        _animate(folder / "attention.gif", fabric, layout, history.frames)


def _layout(fabric: FabricModel) -> Ints:
    """The neuron at each place of a picture, or −1: the mesh, the one matrix, or else rows."""
    size, mesh = len(fabric.u), fabric.machine.mesh
    if mesh is not None:
        return np.arange(size).reshape(mesh.height, mesh.width)
    largest = max(fabric.variables.values(), key=np.size)
    if largest.ndim == 2:
        return largest
    width = max(math.ceil(math.sqrt(size)), 1)
    return np.append(np.arange(size), np.full(-size % width, -1)).reshape(-1, width)


def _draw_cost(path: Path, problem: Problem, frames: list[Frame]) -> None:
    """Most of the gain comes early, so shortfalls of a wide range get a logarithmic scale."""
    answers = [problem.answer(frame.state.astype(float), frame.gain).value for frame in frames]
    feasible = [value for value in answers if value is not None]
    best = (max if problem.sense == "max" else min)(feasible, default=math.nan)
    shortfalls = np.abs(np.array(answers, dtype=float) - best)
    costs = [frame.cost for frame in frames]
    spent = {
        "updates and score refreshes": [cost.updates + cost.scores for cost in costs],
        "words moved": [cost.words for cost in costs],
    }
    figure = Figure(figsize=(9, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (label, counts) in zip(panels, spent.items(), strict=True):
        axes.plot(counts, shortfalls, marker=".", clip_on=False)
        axes.set(xlabel=label, xlim=(0, 1.02 * max(counts[-1], 1)))
        axes.xaxis.set(major_locator=_whole_ticks(), major_formatter=EngFormatter(sep=""))
    gaps = shortfalls[shortfalls > 0]
    if gaps.size and gaps.max() > _WIDEST_LINEAR * gaps.min():
        least = max(gaps.min(), 1e-4 * gaps.max())
        panels[0].set_yscale("symlog", linthresh=10 ** math.floor(math.log10(least)), linscale=0.5)
    panels[0].set(
        ylabel="shortfall of the answer in memory", ylim=(0, 1.3 * gaps.max(initial=0) or 1)
    )
    found = f"the best value drawn is {best:.10g}" if feasible else "none drawn is feasible"
    figure.suptitle(f"What the answer cost, over {costs[-1].visits:,} visits: {found}")
    figure.savefig(path, dpi=120)


def _draw_counts(path: Path, counts: Floats) -> None:
    figure = Figure(figsize=(7, 5), layout="compressed")
    axes = figure.subplots()
    shown = axes.imshow(counts, cmap="inferno", vmin=0, vmax=max(np.nanmax(counts), 1))
    figure.colorbar(shown, label="visits", ticks=_whole_ticks())
    axes.set(title="Where attention went", xticks=[], yticks=[])
    figure.savefig(path, dpi=110, bbox_inches="tight")


def _whole_ticks() -> MaxNLocator:
    return MaxNLocator(6, integer=True, steps=[1, 2, 5, 10])


def _shades(fabric: FabricModel, frame: Frame) -> Floats:
    """The output of each neuron that attention sees, from black at 0 to white at 1."""
    shades = []
    for x, place in fabric.problem.network.slices.items():
        if x.name in fabric.variables:
            v = x.output(frame.state[place].astype(float), frame.gain)
            shades.append((1 + v) / 2 if x.kind == "spin" else np.clip(v, 0, 1))
    return np.concatenate(shades)


def _animate(path: Path, fabric: FabricModel, layout: Ints, frames: list[Frame]) -> None:
    """The outputs in grey, over the image if there is one, with the focus in orange."""
    greys = np.linspace(0, 255, _GREYS)[:, None].repeat(3, axis=1)
    palette = np.vstack([greys, 0.4 * greys + 0.6 * _TINT]).astype(np.uint8).tobytes()
    zoom = max(_SIDE // max(layout.shape), 1)
    instance, pictures = fabric.problem.instance, []
    background = instance.background() if instance else None
    for frame in frames:
        shades = np.append(_shades(fabric, frame), 0.5)[layout]
        if background is not None:
            shades = (shades + background[layout]) / 2
        codes = np.round(shades * (_GREYS - 1)) + _GREYS * np.isin(layout, frame.focus)
        picture = Image.fromarray(codes.astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1))
        picture.putpalette(palette)
        pictures.append(picture)
    durations = [_FRAME_MS] * (len(pictures) - 1) + [_LAST_FRAME_MS]
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=durations, loop=0)
