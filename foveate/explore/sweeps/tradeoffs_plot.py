"""The picture of a sweep: quality, yield and time against each setting that it varies."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator, PercentFormatter

from foveate.explore.sweeps.result import IN_LABEL, Row, machine_label
from foveate.explore.sweeps.styles import RING, Style, styles_for

_MEASURES = {
    "quality": "mean quality",
    "yield": "yield, with its 95 % interval",
    "tts_seconds": "hardware time to a solution",
}
_MOST_COLUMNS, _MOST_LABELS, _MOST_IN_LEGEND = 8, 12, 40
_LETTERS_ACROSS, _LONGEST_LABEL = 38, 20
_SPREAD = 0.3
_GOAL: Style = {"color": "black", "linestyle": ":", "linewidth": 1}


def tradeoffs(designs: Sequence[Row], settings: Sequence[str], centre: Row, goal: Row) -> Figure:
    """Each column varies one setting, and keeps the others as near the `centre`'s as it can."""
    others = [name for name in settings if name not in IN_LABEL]
    wanted = ["cells", *(name for name in others if _is_varied(designs, name))]
    columns = wanted[:_MOST_COLUMNS]
    width = max(3.2 * len(columns) + 0.8, 7.2)
    figure = Figure(figsize=(width, 8.4), layout="constrained")
    grid = figure.subplots(len(_MEASURES), len(columns), sharex="col", sharey="row", squeeze=False)
    machines = set(map(machine_label, designs))
    styles = {label: style for label, style in styles_for(designs).items() if label in machines}
    for name, column in zip(columns, grid.T, strict=True):
        _draw_column(column, name, _lines(designs, name, others, centre), styles, centre)
    for (measure, label), row in zip(_MEASURES.items(), grid, strict=True):
        row[0].set_ylabel(label)
        for axes in row:
            axes.grid(alpha=0.25)
            if (level := goal[measure.removeprefix("tts_")]) is not None:
                axes.axhline(level, **_GOAL)
    for axes in grid[:-1, 0]:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _scale_times(grid[-1])

    which = "choice" if centre["meets_goal"] else "nearest miss"
    legend = dict(list(styles.items())[:_MOST_IN_LEGEND]) | {"goal": _GOAL, which: RING}
    handles = [Line2D([], [], label=label, **style) for label, style in legend.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=int(width / 2.2))
    title = f"One setting at a time, about the {which}: {machine_label(centre)}"
    if left_out := wanted[_MOST_COLUMNS:]:
        title += f"\nnot shown: {', '.join(left_out).replace('_', ' ')}"
    figure.suptitle(title)
    return figure


def _is_varied(designs: Sequence[Row], name: str) -> bool:
    """Whether it varies on any one machine: that two machines differ in it shows nothing."""
    values = {(machine_label(row), row[name]) for row in designs}
    return len(values) > len({machine for machine, _ in values})


def _lines(
    designs: Sequence[Row], name: str, settings: Sequence[str], centre: Row
) -> list[list[Row]]:
    """A line for each machine; or, against size, for each kind of machine."""

    def distance(row: Row) -> tuple[int, bool]:
        differences = sum(row[other] != centre[other] for other in settings if other != name)
        return differences, row != centre

    nearest: dict[tuple[str, Any], Row] = {}
    for row in sorted(designs, key=distance):
        if row[name] is not None:
            nearest.setdefault((machine_label(row), row[name]), row)
    lines = defaultdict(list)
    for row in sorted(nearest.values(), key=lambda row: (row[name], row["design"])):
        label = machine_label(row)
        lines[label.partition(":")[0] if name == "cells" else label].append(row)
    return list(lines.values())


def _draw_column(
    column: Sequence[Axes],
    name: str,
    lines: Sequence[Sequence[Row]],
    styles: Mapping[str, Style],
    centre: Row,
) -> None:
    values = sorted({row[name] for rows in lines for row in rows})
    places = {value: place for place, value in enumerate(values)}
    for number, rows in enumerate(lines):
        # Side by side, so that no interval hides another.
        shift = _SPREAD * ((number + 0.5) / len(lines) - 0.5)
        across = [places[row[name]] + shift for row in rows]
        looks = [styles[machine_label(row)] for row in rows]
        for measure, axes in zip(_MEASURES, column, strict=True):
            heights = [row[measure] if math.isfinite(row[measure]) else math.nan for row in rows]
            if name == "cells":
                axes.plot(across, heights, color="0.6", linewidth=1.2)
                for place, height, look in zip(across, heights, looks, strict=True):
                    axes.plot(place, height, **look)
            else:
                axes.plot(across, heights, **{**looks[0], "ls": "-", "linewidth": 1.2})
            if centre in rows:
                axes.plot(across[at := rows.index(centre)], heights[at], **RING)
            if measure == "yield":
                lows, highs = ([row[end] for row in rows] for end in ("yield_low", "yield_high"))
                colours = [look["color"] for look in looks]
                axes.vlines(across, lows, highs, colors=colours, alpha=0.25, linewidth=5)
    _label(column[-1], name, values)


def _label(axes: Axes, name: str, values: Sequence[Any]) -> None:
    shown = range(0, len(values), math.ceil(len(values) / _MOST_LABELS))
    labels = [f"{x:g}" if isinstance(x, float) else str(x) for x in values[:: shown.step]]
    labels = [x if len(x) <= _LONGEST_LABEL else f"…{x[1 - _LONGEST_LABEL :]}" for x in labels]
    is_crowded = len(labels) * (max(map(len, labels)) + 1) > _LETTERS_ACROSS
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if is_crowded else {}
    axes.set_xticks(shown, labels, parse_math=False, **slant)
    axes.set_xlabel("cells in the array" if name == "cells" else name.replace("_", " "))
    axes.set_xlim(-0.4, len(values) - 0.6)


def _scale_times(row: Sequence[Axes]) -> None:
    """The more decades the times span, the fewer marks each one gets."""
    axes = row[0]
    times = [
        y for x in row for line in x.lines for y in np.ravel(line.get_ydata()).tolist() if y > 0
    ]
    if not times:
        axes.set_yticks([])
        axes.text(
            0.5, 0.5, "none reaches the goal's quality", ha="center", transform=axes.transAxes
        )
        return
    low, high = min(times) / 1.5, max(times) * 1.5
    axes.set(yscale="log", ylim=(low, high))
    marks = (1, 1.5, 2, 3, 5, 7) if high < 10 * low else (1, 2, 5) if high < 1e3 * low else (1,)
    axes.yaxis.set_major_locator(LogLocator(subs=marks, numticks=10))
    axes.yaxis.set_major_formatter(EngFormatter("s"))
    axes.yaxis.set_minor_locator(NullLocator())
