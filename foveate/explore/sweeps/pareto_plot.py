"""The picture of a sweep's Pareto front of area, time and energy, with one CPU core beside it."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, Formatter, LogLocator, NullFormatter, StrMethodFormatter

from foveate.explore.sweeps.result import Row
from foveate.explore.sweeps.styles import RING, Style, kind_label, styles_for

_ACROSS = {"area_mm2": "area in mm² (estimated)", "ets_joules": "energy to a solution (estimated)"}
_CPU: Style = {"marker": "*", "color": "black", "markersize": 13, "ls": ""}
_MOST_KINDS, _MOST_NUMBERED = 24, 20


def pareto(designs: Sequence[Row], centre: Row, cpu: Row) -> Figure:
    """A design that never reaches the goal's quality has no time, and is left out."""
    timed = [row for row in designs if math.isfinite(row["tts_seconds"])]
    styles, kinds = styles_for(designs), set(map(kind_label, timed))
    figure = Figure(figsize=(10.5, 5.6), layout="constrained")
    panels = figure.subplots(1, len(_ACROSS), sharey=True)
    for axes, (column, label) in zip(panels, _ACROSS.items(), strict=True):
        for row in timed:
            faint: Style = {} if row["pareto"] else {"fillstyle": "none", "alpha": 0.6}
            _mark(axes, row, column, {**styles[kind_label(row)], **faint})
        for row in [row for row in timed if row["pareto"]][:_MOST_NUMBERED]:
            place = row[column], row["tts_seconds"]
            axes.annotate(str(row["design"]), place, (8, 4), textcoords="offset points", size=8)
        _mark(axes, centre, column, RING)
        _mark(axes, cpu, column, _CPU)
        axes.set_xlabel(label)
        if math.isfinite(axes.dataLim.x0):
            axes.set(xscale="log", yscale="log")
            axes.margins(0.1)
        axes.grid(alpha=0.25)
    _label(panels[0].xaxis, StrMethodFormatter("{x:g}"))
    _label(panels[1].xaxis, EngFormatter("J"))
    _label(panels[0].yaxis, EngFormatter("s"))
    panels[0].set_ylabel("time to a solution (estimated; the CPU's is measured)")
    legend = dict([item for item in styles.items() if item[0] in kinds][:_MOST_KINDS])
    legend |= {"one CPU core": _CPU, "choice" if centre["meets_goal"] else "nearest miss": RING}
    handles = [Line2D([], [], label=label, **style) for label, style in legend.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, fontsize="small")
    figure.suptitle(
        "The Pareto front, filled and numbered: designs of the goal's yield that no other beats\n"
        "in area, time and energy at once"
    )
    return figure


def _label(axis: Axis, formatter: Formatter) -> None:
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log" and high < 100 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(formatter)
    axis.set_minor_formatter(NullFormatter())


def _mark(axes: Axes, row: Row, column: str, style: Style) -> None:
    if 0 < row["tts_seconds"] < math.inf and row[column] > 0:
        axes.plot(row[column], row["tts_seconds"], **style)
