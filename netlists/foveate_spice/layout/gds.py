"""A layout as a GDS file."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import gdstk

from foveate_spice.layout.routing import MacroLayout
from foveate_spice.layout.shapes import Layer, Rectangle

_TIMESTAMP = datetime(2000, 1, 1)
"""A fixed one, so that the same design gives the same bytes."""


def write_gds(layout: MacroLayout, file: Path) -> None:
    """The leaves' names begin with the top's, so that they clash with no other macro's."""
    library = gdstk.Library(layout.name, unit=1e-6, precision=1e-9)
    top, cells = library.new_cell(layout.name), {}
    for leaf, x, y in layout.placements:
        if leaf.name not in cells:
            cells[leaf.name] = library.new_cell(f"{layout.name}_{leaf.name}")
            _draw(cells[leaf.name], leaf.shapes)
        top.add(gdstk.Reference(cells[leaf.name], _microns(x, y)))
    _draw(top, [*layout.shapes, Rectangle(Layer.BOUNDARY, 0, 0, layout.width, layout.height)])
    for net, pin in layout.pins.items():
        _draw(top, [pin._replace(layer=Layer.MET3_PIN)])
        _label(top, net, Layer.MET3_LABEL, *pin.centre)
    for net, point in layout.labels.items():
        _label(top, net, Layer.MET1_LABEL, *point)
    library.write_gds(file, timestamp=_TIMESTAMP)


def _microns(x: int, y: int) -> tuple[float, float]:
    return x / 1000, y / 1000


def _draw(cell: gdstk.Cell, shapes: Iterable[Rectangle]) -> None:
    for layer, left, bottom, right, top in shapes:
        cell.add(gdstk.rectangle(_microns(left, bottom), _microns(right, top), *layer.value))


def _label(cell: gdstk.Cell, text: str, layer: Layer, x: int, y: int) -> None:
    number, texttype = layer.value
    cell.add(gdstk.Label(text, _microns(x, y), magnification=0.2, layer=number, texttype=texttype))
