"""The picture of one replica's waveforms: a panel for each name."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from foveate.plots.labels import legible
from foveate_model.support.types import Floats

_MOST_PANELS, _MOST_LINES, _LONGEST_NAME = 8, 60, 16


def draw_trace(path: Path, trace: Mapping[str, Floats], title: str) -> None:
    """A level that never changes is left out."""
    (axis, along), *others = trace.items()
    shown = [(name, x) for name, x in others if x.ndim > 1 or name == "value" or np.ptp(x)]
    shown = shown[:_MOST_PANELS]
    heights = [2.0 if x.ndim > 1 else 1.1 for _, x in shown]
    figure = Figure(figsize=(8, 0.9 + sum(heights)), layout="constrained")
    panels = figure.subplots(len(shown), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (name, samples) in zip(panels, shown, strict=True):
        lines = samples.reshape(len(along), samples.size // len(along))
        drawn = lines[:, :: -(-lines.shape[1] // _MOST_LINES) or 1]
        if drawn.size:
            axes.plot(along, drawn, linewidth=0.7 if samples.ndim > 1 else 1.5)
        some = f"\n{drawn.shape[1]} of {lines.shape[1]:,}" * (drawn.size < lines.size)
        axes.set_ylabel(legible(name)[:_LONGEST_NAME] + some, parse_math=False)
    panels[-1].set(xlabel="time (τ)" if axis == "time" else axis, xlim=(0, along[-1]))
    panels[0].set_title(legible(title), parse_math=False)
    figure.savefig(path, dpi=120)
