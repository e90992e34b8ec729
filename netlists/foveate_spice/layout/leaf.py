"""A leaf cell's geometry, drawn from its transistors.

They stand in one row, NMOS and then PMOS, with parallel copies above one another. Each terminal is
a vertical strip of local interconnect, and each net a horizontal track of metal 1 over them. A port
has its track to itself, so that the router may lengthen it. The margins let any two leaves abut.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from foveate_spice.ir.circuit import Circuit, Element
from foveate_spice.layout.shapes import LI, MET1, Layer, Rectangle, bounds, cut, square
from foveate_spice.layout.tracks import left_edge, spread
from foveate_spice.tech.sky130.transistors import BODIES, size_of

# The PDK's design rules, with their names.
_DIFFUSION_SPACE = 270  # diff/tap.3
_WELL_OVERLAP = 180  # diff/tap.8 and 10
_WELL_TO_NMOS = 340  # diff/tap.9
_WELL_WIDTH = 840  # nwell.1
_WELL_MARGIN = 635  # half of nwell.2a
_IMPLANT_OVERLAP = 125  # nsd.5a and psd.5a
_POLY_OVERHANG = 130  # poly.8
_NITRIDE_OVERLAP = 100  # licon.15
_CONTACT_PITCH = 340  # licon.1 and 2
# These reach from the centre of a contact.
_CONTACT_TO_GATE = 140  # licon.11
_CONTACT_TO_EDGE = 145  # licon.5c
_POLY_CONTACT_TO_DIFFUSION = 325  # licon.9
_POLY_PAD = 330  # licon.8a
_TAP = 410  # licon.7

_TRACK_MARGIN = LI.overhang + LI.space // 2 - MET1.pitch // 2
"""So that a strip that ends on the outermost track clears those of the next leaf."""
_BASELINE = _WELL_MARGIN + _WELL_OVERLAP
_IMPLANTS = {"n": Layer.N_IMPLANT, "p": Layer.P_IMPLANT}


@dataclass(frozen=True)
class LeafLayout:
    """`nets` has the x of one of each net's contacts, and the y of its track. Ports are first."""

    name: str
    width: int
    height: int
    shapes: list[Rectangle]
    nets: dict[str, tuple[int, int]]


def is_leaf(cell: Circuit) -> bool:
    return all(element.letter == "M" for element in cell.elements)


@cache
def draw_leaf(cell: Circuit) -> LeafLayout:
    row = _Row()
    for kind, add in (("n", row.add_nmos), ("p", row.add_pmos)):
        if transistors := [x for x in cell.elements if size_of(x)[0].kind == kind]:
            add(transistors)
    spans = {net: (min(xs), max(xs)) for net, xs in row.strips.items()}
    ports = {net: track for track, net in enumerate(cell.ports)}
    inner = left_edge({net: x for net, x in spans.items() if net not in ports}, MET1)
    tracks = ports | {net: len(ports) + track for net, track in inner.items()}
    count = max(tracks.values()) + 1
    height = max(row.height, count * MET1.pitch + 2 * _TRACK_MARGIN)
    room = height - 2 * _TRACK_MARGIN
    ys = {net: _TRACK_MARGIN + spread(track, count, room) for net, track in tracks.items()}
    shapes = row.shapes
    for net, strips in row.strips.items():
        shapes.append(MET1.horizontal(ys[net], *strips))
        for x, contacts in strips.items():
            shapes += [LI.vertical(x, ys[net], *contacts), cut(Layer.MCON, x, ys[net])]
            shapes += [cut(Layer.LICON, x, y) for y in contacts]
    anchors = {net: (spans[net][0], ys[net]) for net in tracks}
    return LeafLayout(cell.name, row.width, height, shapes, anchors)


class _Row:
    """The devices so far. `strips` has the heights of the contacts, for each net and each x."""

    def __init__(self) -> None:
        self.width = self.height = 0
        self.shapes: list[Rectangle] = []
        self.strips: dict[str, dict[int, list[int]]] = defaultdict(dict)

    def add_nmos(self, transistors: list[Element]) -> None:
        tap = self._add_tap(_WELL_TO_NMOS, "n")
        active = self._add_transistors(tap.right + _DIFFUSION_SPACE, transistors, "n")
        self.width, self.height = active.right + _WELL_TO_NMOS, active.top + _WELL_TO_NMOS

    def add_pmos(self, transistors: list[Element]) -> None:
        left = max(self.width, _WELL_MARGIN) + _WELL_OVERLAP
        active = self._add_transistors(left, transistors, "p")
        tap = self._add_tap(active.right + _DIFFUSION_SPACE, "p")
        well = bounds(Layer.NWELL, [active, tap]).grown(_WELL_OVERLAP, Layer.NWELL)
        well = well._replace(top=max(well.top, well.bottom + _WELL_WIDTH))
        self.shapes.append(well)
        self.width = well.right + _WELL_MARGIN
        self.height = max(self.height, well.top + _WELL_MARGIN)

    def _add_tap(self, left: int, kind: str) -> Rectangle:
        """The contact to the body of this kind of transistor, which has the opposite implant."""
        x, y = left + _TAP // 2, _BASELINE + _TAP // 2
        tap = square(Layer.TAP, x, y, _TAP)
        self.shapes += [tap, tap.grown(_IMPLANT_OVERLAP, _IMPLANTS["p" if kind == "n" else "n"])]
        self.strips[BODIES[kind]][x] = [y]
        return tap

    def _add_transistors(self, left: int, transistors: list[Element], kind: str) -> Rectangle:
        """Draw them from `left` onwards, and give the bounds of their diffusion."""
        first, diffusions = len(self.shapes), []
        for chain in _chains(transistors):
            diffusions += self._add_chain(left, chain)
            left = diffusions[-1].right + _DIFFUSION_SPACE
        active = bounds(Layer.DIFFUSION, diffusions)
        pads = bounds(Layer.POLY, self.shapes[first:])
        contacts = cut(Layer.LICON, 0, _BASELINE - _POLY_CONTACT_TO_DIFFUSION)
        contacts = contacts._replace(left=pads.left, right=pads.right)
        self.shapes += [*diffusions, active.grown(_IMPLANT_OVERLAP, _IMPLANTS[kind])]
        self.shapes.append(contacts.grown(_NITRIDE_OVERLAP, Layer.NITRIDE_CUT))
        return active

    def _add_chain(self, left: int, chain: "_Chain") -> list[Rectangle]:
        size, copies = size_of(chain[0][1])
        width = round(size.width * 1000)
        bottoms = [_BASELINE + copy * (width + _DIFFUSION_SPACE) for copy in range(copies)]
        offsets = range(_CONTACT_TO_EDGE, width - _CONTACT_TO_EDGE + 1, _CONTACT_PITCH)
        contacts = [bottom + offset for bottom in bottoms for offset in offsets]
        x, pad_y = left + _CONTACT_TO_EDGE, _BASELINE - _POLY_CONTACT_TO_DIFFUSION
        self.strips[chain[0][0]][x] = contacts
        for _, transistor, right_net in chain:
            half = round(size_of(transistor)[0].length * 500)
            step = max(half + _CONTACT_TO_GATE, LI.pitch)
            gate, x = x + step, x + 2 * step
            pad = square(Layer.POLY, gate, pad_y, _POLY_PAD)
            top = bottoms[-1] + width + _POLY_OVERHANG
            self.shapes += [pad, Rectangle(Layer.POLY, gate - half, pad.bottom, gate + half, top)]
            self.strips[transistor.nets[1]][gate] = [pad_y]
            self.strips[right_net][x] = contacts
        return [
            Rectangle(Layer.DIFFUSION, left, y, x + _CONTACT_TO_EDGE, y + width) for y in bottoms
        ]


_Chain = list[tuple[str, Element, str]]
"""Transistors that share one strip of diffusion, each between the nets to its left and right."""


def _chains(transistors: list[Element]) -> list[_Chain]:
    """Join those of one width and number, greedily and at either end, wherever a net is common."""

    def outline(transistor: Element) -> tuple[float, int]:
        size, copies = size_of(transistor)
        return size.width, copies

    chains = []
    for _, group in groupby(sorted(transistors, key=outline), key=outline):
        left_over = list(group)
        while left_over:
            first = left_over.pop(0)
            chain = [(first.nets[0], first, first.nets[2])]
            for _ in range(2):
                while joined := next((x for x in left_over if chain[-1][2] in _ends(x)), None):
                    left_over.remove(joined)
                    near, far = _ends(joined)
                    chain.append(
                        (near, joined, far) if near == chain[-1][2] else (far, joined, near)
                    )
                chain = [(right, x, left) for left, x, right in reversed(chain)]
            chains.append(chain)
    return chains


def _ends(transistor: Element) -> tuple[str, str]:
    drain, _, source, _ = transistor.nets
    return drain, source
