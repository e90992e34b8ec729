"""A sequencer's pins, as panels for the picture of the circuit that they drive."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from foveate.plots.labels import legible
from foveate.verify.circuits.waveform_plot import Panel, colour_of
from foveate_model.language.variable import Variable
from foveate_model.machines.sequencing.timetable import Levels, Timetable
from foveate_model.support.types import Floats
from foveate_spice.ir.waveforms import Change

_MOST_LABELS = 12
_LONGEST_LABEL = 24
_LOW = (0.95, 0.95, 0.95, 1.0)

Row = tuple[Variable, Sequence[int], Sequence[bool]]
"""The neurons that a pin stands for, and whether it is high after each change."""


def sequencer_panels(timetable: Timetable, changes: Sequence[Change], period: float) -> list[Panel]:
    """The winners, the clamp enables and the levels that move. A clock lasts `period` seconds."""
    restoration, (clocks, states) = timetable.restoration, zip(*changes, strict=True)
    edges = np.array([*clocks, max(clocks[-1], timetable.run_clocks(timetable.cycles))]) * period
    edges *= 1e3
    winners: list[Row] = [
        (variable, [entry], [bool(max(x["winners"], 0) >> channel & 1) for x in states])
        for variable, channels in restoration.channels.items()
        for entry, channel in enumerate(channels)
    ]
    enables: list[Row] = [
        (gate.motion.variable, gate.entries, [x[gate.node] == 1 for x in states])
        for gate in restoration.enables
    ]
    panels = [
        Panel(0.6 + 0.12 * min(len(rows), _MOST_LABELS), partial(_draw_rows, name, edges, rows))
        for name, rows in (("winners", winners), ("clamp\nenables", enables))
        if rows
    ]
    for pin, levels in timetable.dacs.items():
        if np.ptp(codes := np.array([x[pin] for x in states])):
            panels.append(
                Panel(0.8, partial(_draw_level, pin, edges, replace(levels, codes=codes)))
            )
    return panels


def _draw_rows(name: str, edges: Floats, rows: Sequence[Row], axes: Axes) -> None:
    colours = to_rgba_array([colour_of(variable, entries[0]) for variable, entries, _ in rows])
    is_high, borders = np.array([levels for *_, levels in rows]), np.arange(len(rows) + 1) - 0.5
    axes.pcolormesh(edges, borders, np.where(is_high[..., None], colours[:, None], _LOW))
    if len(rows) <= _MOST_LABELS:
        axes.hlines(borders, edges[0], edges[-1], color="white", linewidth=1.5)
    stride = -(-len(rows) // _MOST_LABELS)
    labels = [
        legible(variable.label(first))[:_LONGEST_LABEL] + "…" * bool(others)
        for variable, (first, *others), _ in rows[::stride]
    ]
    axes.set_yticks(range(0, len(rows), stride), labels, fontsize="small", parse_math=False)
    axes.set(ylabel=name, ylim=(borders[-1], borders[0]))


def _draw_level(pin: str, edges: Floats, levels: Levels, axes: Axes) -> None:
    axes.stairs(levels.values, edges, baseline=None, color="0.2")
    axes.set_ylabel(pin)
