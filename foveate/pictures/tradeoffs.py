"""The picture of a sweep: quality, yield and time against each setting that it varies."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

Row = Mapping[str, Any]

_MEASURES = {
    "quality": "mean quality",
    "yield": "yield, with its 95 % interval",
    "tts_seconds": "hardware time to a solution",
}
_MOST_COLUMNS = 8
_SPREAD = 0.3


def draw_tradeoffs(
    path: Path, designs: Sequence[Row], settings: Sequence[str], centre: Row, goal: Row
) -> None:
    """Each column varies one setting, and keeps the others as near the `centre`'s as it can."""
    others = [name for name in settings if name not in ("machine", "array")]
    varied = [x for x in others if len({row[x] for row in designs} - {None}) > 1]
    columns = ["cells", *varied][:_MOST_COLUMNS]
    figure = Figure(figsize=(max(3.2 * len(columns) + 0.8, 6.5), 8.4), layout="constrained")
    grid = figure.subplots(len(_MEASURES), len(columns), sharex="col", sharey="row", squeeze=False)
    colours = {x: f"C{k}" for k, x in enumerate(dict.fromkeys(map(_machine, designs)))}
    for name, column in zip(columns, grid.T, strict=True):
        values = {row[name] for row in designs} - {None}
        places = {value: place for place, value in enumerate(sorted(values))}
        lines, marked = _lines(designs, name, others, centre), None
        for number, (line, rows) in enumerate(lines.items()):
            # Side by side, so that no interval hides another.
            shift = _SPREAD * ((number + 0.5) / len(lines) - 0.5)
            shifted = [places[row[name]] + shift for row in rows]
            marked = shifted[rows.index(centre)] if centre in rows else marked
            for measure, axes in zip(_MEASURES, column, strict=True):
                _plot(axes, measure, rows, shifted, line, colours)
        for measure, axes in zip(_MEASURES, column, strict=True):
            _mark(axes, measure, centre, marked, goal)
        labels = [f"{x:g}" if isinstance(x, float) else str(x) for x in places]
        column[-1].set_xticks(range(len(places)), labels, parse_math=False)
        column[-1].set(xlabel="cells in the array" if name == "cells" else name.replace("_", " "))
        column[-1].set_xlim(-0.4, len(places) - 0.6)
    for (measure, label), axes in zip(_MEASURES.items(), grid[:, 0], strict=True):
        axes.set_ylabel(label)
        if measure != "tts_seconds":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        elif any(math.isfinite(row[measure]) for row in designs):
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter(EngFormatter("s"))
            axes.yaxis.set_minor_formatter(NullFormatter())
    found = [zip(*axes.get_legend_handles_labels(), strict=True) for axes in grid[0]]
    legend = {label: handle for pairs in found for handle, label in pairs}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2 + len(columns))
    which = "choice" if centre["meets"] else "nearest miss"
    figure.suptitle(f"One setting at a time, about the {which}: {_machine(centre)}")
    figure.savefig(path, dpi=110)


def _machine(row: Row) -> str:
    return f"{row['array']} {row['machine']}"


def _lines(
    designs: Sequence[Row], name: str, settings: Sequence[str], centre: Row
) -> dict[str, list[Row]]:
    """A line for each machine; or, against size, for each kind of machine."""

    def distance(row: Row) -> tuple[int, bool]:
        differences = sum(row[other] != centre[other] for other in settings if other != name)
        return differences, row != centre

    lines: dict[str, dict[Any, Row]] = defaultdict(dict)
    for row in sorted(designs, key=distance):
        if row[name] is not None:
            line = _machine(row).partition(":")[0] if name == "cells" else _machine(row)
            lines[line].setdefault(row[name], row)
    return {line: [rows[x] for x in sorted(rows)] for line, rows in lines.items()}


def _plot(
    axes: Axes,
    measure: str,
    rows: Sequence[Row],
    places: Sequence[float],
    line: str,
    colours: Mapping[str, str],
) -> None:
    values = [row[measure] if math.isfinite(row[measure]) else math.nan for row in rows]
    axes.plot(places, values, color=colours.get(line, "0.6"), linewidth=1.2)
    for row, place, value in zip(rows, places, values, strict=True):
        colour = colours[_machine(row)]
        axes.plot(place, value, "o", color=colour, markersize=5, label=_machine(row))
        if measure == "yield":
            axes.vlines(place, row["yield_low"], row["yield_high"], colour, alpha=0.25, linewidth=5)


def _mark(axes: Axes, measure: str, centre: Row, place: float | None, goal: Row) -> None:
    axes.grid(alpha=0.25)
    if (wanted := goal[measure.removeprefix("tts_")]) is not None:
        axes.axhline(wanted, color="black", linestyle=":", linewidth=1, label="goal")
    if place is not None and math.isfinite(centre[measure]):
        label = "choice" if centre["meets"] else "nearest miss"
        axes.plot(place, centre[measure], "ko", fillstyle="none", markersize=13, label=label)
