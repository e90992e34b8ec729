"""The picture of a macro's masks."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from foveate_spice.layout.routing import MacroLayout
from foveate_spice.layout.shapes import Layer

_LAYERS = {
    Layer.NWELL: ("n-well", "#f3e7b3", 1.0),
    Layer.DIFFUSION: ("diffusion", "#2e9e4f", 1.0),
    Layer.POLY: ("poly", "#d23b32", 0.8),
    Layer.MET1: ("metal 1", "#2f6fd0", 0.45),
    Layer.MET2: ("metal 2", "#9a4fc4", 0.4),
    Layer.MET3: ("metal 3", "#17a8b0", 0.45),
}
_INCHES, _CORNERS = 10, [[0, 1], [2, 1], [2, 3], [0, 3]]


def draw_layout(file: Path, layout: MacroLayout) -> None:
    boxes = defaultdict(list)
    placed = [(leaf.shapes, x, y) for leaf, x, y in layout.placements]
    for shapes, x, y in [*placed, (layout.shapes, 0, 0)]:
        for layer, left, bottom, right, top in (shape for shape in shapes if shape[0] in _LAYERS):
            boxes[layer].append((x + left, y + bottom, x + right, y + top))
    width, height = layout.width / 1000, layout.height / 1000
    scale = _INCHES / max(width, height)
    figure = Figure(figsize=(width * scale + 2.2, height * scale + 1), layout="constrained")
    axes, keys = figure.subplots(), []
    for layer, (name, colour, alpha) in _LAYERS.items():
        corners = np.array(boxes[layer])[:, _CORNERS] / 1000
        axes.add_collection(PolyCollection(list(corners), facecolors=colour, alpha=alpha, lw=0))
        keys.append(Patch(color=colour, alpha=alpha, label=name))
    axes.set(xlim=(0, width), ylim=(0, height), aspect="equal", xlabel="µm", ylabel="µm")
    axes.set_title(layout.name)
    figure.legend(handles=keys, loc="outside right upper", frameon=False)
    figure.savefig(file, dpi=130, bbox_inches="tight")
