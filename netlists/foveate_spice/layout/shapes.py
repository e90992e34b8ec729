"""SKY130's mask layers, and rectangles on them. Lengths are whole nanometres."""

from enum import Enum
from typing import NamedTuple


class Layer(Enum):
    """With its layer and datatype in a GDS file."""

    NWELL = 64, 20
    DIFFUSION = 65, 20
    TAP = 65, 44
    N_IMPLANT = 93, 44
    P_IMPLANT = 94, 20
    POLY = 66, 20
    NITRIDE_CUT = 95, 20
    LICON = 66, 44
    LI = 67, 20
    MCON = 67, 44
    MET1 = 68, 20
    VIA1 = 68, 44
    MET2 = 69, 20
    VIA2 = 69, 44
    MET3 = 70, 20
    MET3_PIN = 70, 16
    MET1_LABEL = 68, 5
    MET3_LABEL = 70, 5
    BOUNDARY = 235, 4


class Rectangle(NamedTuple):
    layer: Layer
    left: int
    bottom: int
    right: int
    top: int

    @property
    def centre(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.bottom + self.top) // 2

    def grown(self, margin: int, layer: Layer) -> "Rectangle":
        left, bottom, right, top = self[1:]
        return Rectangle(layer, left - margin, bottom - margin, right + margin, top + margin)


class WireRules(NamedTuple):
    """A layer's wires are as wide as a via needs, and run `overhang` past the last via's centre."""

    layer: Layer
    width: int
    space: int
    overhang: int

    @property
    def pitch(self) -> int:
        return self.width + self.space

    def horizontal(self, y: int, *xs: int) -> Rectangle:
        half = self.width // 2
        return Rectangle(
            self.layer, min(xs) - self.overhang, y - half, max(xs) + self.overhang, y + half
        )

    def vertical(self, x: int, *ys: int) -> Rectangle:
        _, bottom, left, top, right = self.horizontal(x, *ys)
        return Rectangle(self.layer, left, bottom, right, top)


LI = WireRules(Layer.LI, width=170, space=190, overhang=165)
"""Its space is that of two contacts to metal 1, which may lie side by side."""
MET1 = WireRules(Layer.MET1, width=260, space=140, overhang=160)
MET2 = WireRules(Layer.MET2, width=280, space=140, overhang=185)
MET3 = WireRules(Layer.MET3, width=330, space=300, overhang=165)

GRID = 5
CUT_SIDES = {Layer.LICON: 170, Layer.MCON: 170, Layer.VIA1: 150, Layer.VIA2: 200}


def square(layer: Layer, x: int, y: int, side: int) -> Rectangle:
    return Rectangle(layer, x, y, x, y).grown(side // 2, layer)


def cut(layer: Layer, x: int, y: int) -> Rectangle:
    """A contact or a via."""
    return square(layer, x, y, CUT_SIDES[layer])


def bounds(layer: Layer, shapes: list[Rectangle]) -> Rectangle:
    _, lefts, bottoms, rights, tops = zip(*shapes, strict=True)
    return Rectangle(layer, min(lefts), min(bottoms), max(rights), max(tops))
