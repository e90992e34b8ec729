"""The picture of a colouring, or of a set of vertices."""

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from foveate.plots.labels import legible
from foveate_model.problems.pictures import GraphPicture
from foveate_model.support.types import Floats

_MOST_LABELS, _MOST_SPRINGS, _MOST_EDGES, _LONGEST_LABEL = 60, 400, 20_000, 12
_FAULT_COLOUR = "#d00000"


def draw_graph(figure: Figure, picture: GraphPicture) -> None:
    edges, groups, faults, names = picture
    figure.set_size_inches(6.5, 6.5)
    axes, points, count = figure.subplots(), _places(picture), len(groups)
    shown = edges[:: len(edges) // _MOST_EDGES + 1]
    alpha = float(np.clip(8 / np.sqrt(len(shown) + 1), 0.03, 0.8))
    axes.add_collection(LineCollection(list(points[shown]), colors="0.35", alpha=alpha, lw=0.7))
    if len(faults):
        lines = list(points[faults[:_MOST_EDGES]])
        axes.add_collection(LineCollection(lines, colors=_FAULT_COLOUR, lw=2.2, label="broken"))
        axes.legend(loc="upper right")
    size = float(np.clip(12_000 / count, 4, 330))
    colours, rim = _palette(int(groups.max()))[groups], 0.6 * (count <= _MOST_SPRINGS)
    axes.scatter(
        points[:, 0], points[:, 1], s=size, c=colours, zorder=3, edgecolors="0.2", linewidths=rim
    )
    labelled = points if count <= _MOST_LABELS else ()
    for name, (x, y) in zip(names, labelled, strict=False):
        label = legible(str(name))[:_LONGEST_LABEL]
        axes.text(x, y, label, ha="center", va="center", fontsize=7.5, parse_math=False)
    axes.set_aspect("equal")
    axes.set_axis_off()


def _places(picture: GraphPicture) -> Floats:
    """By springs; or for a large graph round a circle, group by group."""
    count = len(picture.groups)
    if count > _MOST_SPRINGS:
        angles = 2 * np.pi * np.argsort(np.argsort(picture.groups, kind="stable")) / count
        return np.column_stack([np.cos(angles), np.sin(angles)])
    graph = nx.empty_graph(count)
    graph.add_edges_from(picture.edges.tolist())
    places = nx.spring_layout(graph, k=1.5 / np.sqrt(count), iterations=40, seed=0)
    return np.array([places[vertex] for vertex in range(count)])


def _palette(groups: int) -> Floats:
    """White for group 0, and then light colours, on which a label shows."""
    if groups <= 12:
        colours = colormaps["Set3"]([4, 3, 6, 11, 9, 0, 5, 2, 7, 8, 10, 1][:groups])
    else:
        colours = (colormaps["hsv"](np.arange(groups) / groups) + 1) / 2
    return np.vstack([np.ones(4), colours.reshape(-1, 4)])
