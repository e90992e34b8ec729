"""A sequencer's pins, as panels for the picture of the circuit that they drive."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from foveate.pictures.waveforms import Panel
from foveate_model.sequencing.gates import Gate
from foveate_model.sequencing.nodes import GAIN_NODE
from foveate_model.sequencing.timetable import Levels, Timetable
from foveate_model.types import Floats
from foveate_spice.sequenced.converters import Change

_MOST_LABELS = 12
_LONGEST_LABEL = 24


def sequencer_panels(timetable: Timetable, changes: Sequence[Change], period: float) -> list[Panel]:
    """The winners, the clamp enables and the levels. One clock lasts `period` seconds."""
    restoration, states = timetable.restoration, [pins for _, pins in changes]
    # The last change stays in force to the picture's edge.
    edges = np.array([*(x for x, _ in changes), changes[-1][0] + timetable.dead_clocks])
    edges = edges * period * 1e3
    panels = []
    if restoration.width:
        labels = [x.label(k) for x in restoration.channels for k in range(x.size)]
        bits = [[max(x["winners"], 0) >> k & 1 for x in states] for k in range(restoration.width)]
        panels.append(_raster("winners", labels, edges, bits, "Oranges"))
    if gates := restoration.enables:
        bits = [[x[gate.node] == 1 for x in states] for gate in gates]
        panels.append(_raster("clamp enables", list(map(_label, gates)), edges, bits, "Blues"))
    dacs = {GAIN_NODE: timetable.gain} | (
        {"noise": timetable.noise.levels} if timetable.noise else {}
    )
    for pin, levels in dacs.items():
        if np.ptp(codes := [x[pin] for x in states]):
            panels.append(
                Panel(
                    0.8, partial(_draw_level, pin, edges, Levels(np.array(codes), levels.exponent))
                )
            )
    return panels


def _label(gate: Gate) -> str:
    return gate.motion.variable.label(gate.entries[0]) + "…" * (len(gate.entries) > 1)


def _raster(
    name: str, labels: Sequence[str], edges: Floats, bits: Sequence[Sequence[int]], colours: str
) -> Panel:
    def draw(axes: Axes) -> None:
        rows = np.arange(len(labels) + 1) - 0.5
        axes.pcolormesh(edges, rows, np.array(bits, dtype=float), cmap=colours, vmin=0, vmax=1.5)
        if len(labels) <= _MOST_LABELS:
            axes.hlines(rows, edges[0], edges[-1], color="white", linewidth=1.5)
        shown = range(0, len(labels), -(-len(labels) // _MOST_LABELS))
        names = [labels[k][:_LONGEST_LABEL] for k in shown]
        axes.set_yticks(shown, names, fontsize="small", parse_math=False)
        axes.set(ylabel=name.replace(" ", "\n"), ylim=(rows[-1], rows[0]))

    return Panel(0.3 + 0.14 * min(max(len(labels), 3), _MOST_LABELS), draw)


def _draw_level(pin: str, edges: Floats, levels: Levels, axes: Axes) -> None:
    axes.stairs(levels.values, edges, baseline=None, color="0.2")
    axes.set_ylabel(pin)
