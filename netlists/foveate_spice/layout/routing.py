"""Placing a circuit's leaf cells in vertical lanes, and wiring them.

In each lane that it visits, a net has one vertical wire of metal 2. One horizontal trunk of metal 3
joins those, and a port's trunk runs on to the left edge. A lane widens if its wires need the room,
so every circuit can be routed.

A *shielded* net is one of a differential pair, and its trunk lies between two of ground. In a lane,
such nets lie between the wires of the two supplies, and the two of a pair are equally long.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, permutations
from statistics import median_low
from typing import NamedTuple

from foveate_spice.ir.circuit import Circuit, Element
from foveate_spice.ir.flatten import flattened
from foveate_spice.layout.leaf import LeafLayout, draw_leaf, is_leaf
from foveate_spice.layout.shapes import MET1, MET2, MET3, Layer, Rectangle, cut
from foveate_spice.layout.tracks import Spans, side_by_side, spread

_LANE_MARGIN = MET3.pitch // 2 - MET2.pitch // 2
"""Beside a lane's wires, so that the trunks of two lanes can end on the same track."""
_PIN_LENGTH = 1000
_GROUND, _SUPPLY = "vss", "vdd"


class _Shielding(NamedTuple):
    """A shielded net's `group`, and its `partner` in its pair."""

    group: int
    partner: str


_Shielded = Mapping[str, _Shielding]


class PlacedLeaf(NamedTuple):
    leaf: LeafLayout
    x: int
    y: int


@dataclass
class MacroLayout:
    """`pins` has each port's metal, and `labels` a point on the metal 1 of every other net."""

    name: str
    width: int = _PIN_LENGTH
    height: int = 0
    placements: list[PlacedLeaf] = field(default_factory=list)
    shapes: list[Rectangle] = field(default_factory=list)
    pins: dict[str, Rectangle] = field(default_factory=dict)
    labels: dict[str, tuple[int, int]] = field(default_factory=dict)


@dataclass
class _Lane:
    """A stack of leaves. `terminals` has the points of each net, from the lane's own left edge."""

    leaves: list[tuple[LeafLayout, int]] = field(default_factory=list)
    terminals: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))

    def stack(self, instances: Sequence[Element], y: int) -> int:
        """Add leaves from the height `y` upwards, and give the height that they reach."""
        for instance in instances:
            leaf = _leaf_of(instance)
            self.leaves.append((leaf, y))
            inner = [f"{instance.name}_{net}" for net in leaf.nets][len(instance.nets) :]
            for net, (x, rise) in zip([*instance.nets, *inner], leaf.nets.values(), strict=True):
                self.terminals[net].append((x, y + rise))
            y += leaf.height
        return y


def place_and_route(
    top: Circuit, floorplan: Sequence[Sequence[Element]], pairs: Sequence[Sequence[Sequence[str]]]
) -> MacroLayout:
    """Each column of the `floorplan` lists instances from the bottom up, and takes two lanes.

    The `pairs` of nets to shield come in groups, which keep their order in a lane.
    """
    shielded = {
        net: _Shielding(group, partner)
        for group, members in enumerate(pairs)
        for pair in members
        for net, partner in permutations(pair)
    }
    layout, lanes = MacroLayout(top.name), list[_Lane]()
    for column in floorplan:
        pair, y = (_Lane(), _Lane()), 0
        for block in column:
            halves = _halved(list(flattened(block, is_leaf)))
            y = max(lane.stack(half, y) for lane, half in zip(pair, halves, strict=True))
        lanes += pair
        layout.height = max(layout.height, y)

    trunks = _trunks(lanes, top.ports, shielded)
    crossings: dict[str, list[int]] = defaultdict(list)
    ground_xs: dict[str, list[int]] = defaultdict(list)
    for lane in lanes:
        xs = _add_lane(layout, lane, trunks, shielded)
        for net, x in xs.items():
            crossings[net].append(x)
            if net in shielded:
                ground_xs[net].append(xs[_GROUND])
    for net, y in trunks.items():
        trunk = MET3.horizontal(y, *crossings[net])
        if net in top.ports:
            trunk = trunk._replace(left=0)
            layout.pins[net] = trunk._replace(right=_PIN_LENGTH)
            del layout.labels[net]
        _add_trunk(layout, trunk, crossings[net])
        for side in _shield_offsets(net, shielded):
            shield = MET3.horizontal(y + side * MET3.pitch, *ground_xs[net], *crossings[net])
            _add_trunk(layout, shield, ground_xs[net])
    return layout


def _add_trunk(layout: MacroLayout, trunk: Rectangle, vias: Sequence[int]) -> None:
    y = (trunk.bottom + trunk.top) // 2
    layout.shapes += [trunk, *(cut(Layer.VIA2, x, y) for x in vias)]
    layout.height = max(layout.height, y + MET3.pitch // 2)


def _shield_offsets(net: str, shielded: _Shielded) -> tuple[int, ...]:
    """The tracks of a trunk's shields, counted from its own."""
    return (-1, 1) if net in shielded else ()


def _leaf_of(instance: Element) -> LeafLayout:
    assert isinstance(instance.value, Circuit)
    return draw_leaf(instance.value)


def _halved(leaves: list[Element]) -> tuple[list[Element], list[Element]]:
    """Cut a block's leaves, in their order, where the two stacks are most nearly equal."""
    heights = [0, *accumulate(_leaf_of(leaf).height for leaf in leaves)]
    middle = min(range(len(heights)), key=lambda k: abs(2 * heights[k] - heights[-1]))
    return leaves[:middle], leaves[middle:]


def _trunks(lanes: list[_Lane], ports: Sequence[str], shielded: _Shielded) -> dict[str, int]:
    """The height of each trunk: the free track nearest to the median of the net's terminals."""
    visited: dict[str, list[int]] = defaultdict(list, {port: [0] for port in ports})
    heights: dict[str, list[int]] = defaultdict(list)
    for number, lane in enumerate(lanes, 1):
        for net, terminals in lane.terminals.items():
            visited[net].append(number)
            heights[net] += [y for _, y in terminals]
    spans = {net: range(x[0], x[-1] + 1) for net, x in visited.items() if len(x) > 1}
    taken: dict[int, set[int]] = defaultdict(set)
    trunks = {}
    # A detour costs a net one more wire in each of its lanes, so those with most go first.
    for net in sorted(spans, key=lambda net: -len(visited[net])):
        best = median_low(heights[net]) // MET3.pitch
        nearby = (best + side * distance for distance in count() for side in (1, -1))
        sides = 0, *_shield_offsets(net, shielded)
        for track in nearby:
            if all(track + x >= 0 and taken[track + x].isdisjoint(spans[net]) for x in sides):
                break
        for side in sides:
            taken[track + side].update(spans[net])
        trunks[net] = MET3.pitch // 2 + track * MET3.pitch
    return trunks


def _add_lane(
    layout: MacroLayout, lane: _Lane, trunks: dict[str, int], shielded: _Shielded
) -> dict[str, int]:
    """Add a lane at the layout's right, and give the x of each net's vertical wire in it."""
    left, stops = layout.width, {}
    for net, terminals in lane.terminals.items():
        x, y = terminals[0]
        layout.labels.setdefault(net, (left + x, y))
        ys = [y for _, y in terminals] + ([trunks[net]] if net in trunks else [])
        if len(ys) > 1:
            stops[net] = min(ys), max(ys)
    groups = _wire_groups(stops, trunks, shielded)
    stops = {net: span for group in groups for net, span in group.items()}
    tracks = side_by_side(groups, MET2)
    needed = max(tracks.values()) + 1
    room = max(needed * MET2.pitch, *(leaf.width - 2 * _LANE_MARGIN for leaf, _ in lane.leaves))
    xs = {net: left + _LANE_MARGIN + spread(track, needed, room) for net, track in tracks.items()}
    for net, x in xs.items():
        layout.shapes.append(MET2.vertical(x, *stops[net]))
        for anchor, y in lane.terminals[net]:
            layout.shapes += [MET1.horizontal(y, left + anchor, x), cut(Layer.VIA1, x, y)]
    layout.placements += [PlacedLeaf(leaf, left, y) for leaf, y in lane.leaves]
    layout.width += room + 2 * _LANE_MARGIN
    return xs


def _wire_groups(spans: Spans, trunks: Mapping[str, int], shielded: _Shielded) -> list[Spans]:
    """A lane's wires from left to right, with the shielded ones and the supplies lengthened."""
    groups: dict[int, dict[str, tuple[int, int]]] = defaultdict(dict)
    covered: list[int] = []
    for net in (net for net in spans if net in shielded):
        group, partner = shielded[net]
        ys = *spans[net], *spans.get(partner, ())
        groups[group][net] = min(ys), max(ys)
        covered += ys
        if net in trunks:
            covered += (trunks[net] + side * MET3.pitch for side in _shield_offsets(net, shielded))
    if not groups:
        return [spans]
    ground, supply = (
        {rail: (min(*spans[rail], *covered), max(*spans[rail], *covered))}
        for rail in (_GROUND, _SUPPLY)
    )
    others = {net: x for net, x in spans.items() if net not in (*shielded, _GROUND, _SUPPLY)}
    return [ground, *(groups[group] for group in sorted(groups)), supply, others]
