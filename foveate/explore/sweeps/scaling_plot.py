"""The picture of a sweep's time to solution against the size of its problems."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median_high

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from foveate.explore.sweeps.result import Row
from foveate.explore.sweeps.styles import Style, kind_label, styles_for

_UNITS = {"tts_taus": "in τ", "tts_steps": "in steps", "tts_seconds": "in seconds of hardware"}
_MOST_LINES, _MOST_TICKS = 12, 8


def scaling(rows: Sequence[Row], designs: Sequence[Row]) -> Figure:
    """Each of the `rows` is for one design and one problem.

    There is a line for each machine and dynamics: its design with the quickest hardest problem.
    """
    quickest: dict[str, int] = {}
    for design in sorted(designs, key=lambda row: (row["tts_seconds"], -row["quality"])):
        quickest.setdefault(kind_label(design), design["design"])
    shown = sorted(list(quickest.items())[:_MOST_LINES], key=lambda item: item[1])
    figure = Figure(figsize=(10.5, 4.6), layout="constrained")
    panels, handles = figure.subplots(1, len(_UNITS), sharex=True), []
    styles = styles_for(designs)
    for label, number in shown:
        style = {**styles[label], "ls": "-"}
        own = [row for row in rows if row["design"] == number]
        for axes, column in zip(panels, _UNITS, strict=True):
            _draw_line(axes, own, column, style)
        handles.append(Line2D([], [], label=f"{label} (design {number})", **style))
    sizes = sorted({row["size"] for row in rows} - {0}) or [1]
    ticks = sizes[:: math.ceil(len(sizes) / _MOST_TICKS)]
    for axes, unit in zip(panels, _UNITS.values(), strict=True):
        axes.set(
            xscale="log", xlim=(sizes[0] / 1.3, sizes[-1] * 1.3), xlabel="variables", title=unit
        )
        axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.grid(alpha=0.25)
        if math.isfinite(axes.dataLim.y0):
            axes.set_yscale("log")
        else:
            axes.set_yticks([])
    handles.append(Line2D([], [], label="no run succeeds", marker="^", color="0.4", ls=""))
    figure.legend(handles=handles, loc="outside lower center", ncols=3, fontsize="small")
    figure.suptitle("Time to solution at 99 % confidence: the median problem of each size")
    return figure


def _draw_line(axes: Axes, rows: Sequence[Row], column: str, style: Style) -> None:
    by_size = defaultdict(list)
    for row in rows:
        if row[column] is not None and row["size"]:
            by_size[row["size"]].append(row[column])
    medians = {size: median_high(times) for size, times in sorted(by_size.items())}
    if solved := {size: time for size, time in medians.items() if 0 < time < math.inf}:
        axes.plot(list(solved), list(solved.values()), **style)
    for size in (size for size, time in medians.items() if time == math.inf):
        top = axes.get_xaxis_transform()
        axes.add_artist(Line2D([size], [0.97], marker="^", color=style["color"], transform=top))
