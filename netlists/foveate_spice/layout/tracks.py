"""Sharing parallel tracks among wires."""

from collections.abc import Iterable, Mapping

from foveate_spice.layout.shapes import GRID, WireRules

Spans = Mapping[str, tuple[int, int]]
"""Where each net's wire starts and ends."""


def left_edge(spans: Spans, wire: WireRules) -> dict[str, int]:
    """Each net's track, by the left-edge algorithm, which uses the fewest."""
    clearance = 2 * wire.overhang + wire.space
    ends: list[int] = []
    tracks = {}
    for net, (start, end) in sorted(spans.items(), key=lambda item: item[1]):
        track = next((k for k, last in enumerate(ends) if last + clearance <= start), len(ends))
        ends[track : track + 1] = [end]
        tracks[net] = track
    return tracks


def side_by_side(groups: Iterable[Spans], wire: WireRules) -> dict[str, int]:
    """Each net's track, if every group has tracks of its own after those of the group before."""
    tracks: dict[str, int] = {}
    for spans in groups:
        first = max(tracks.values(), default=-1) + 1
        tracks |= {net: first + track for net, track in left_edge(spans, wire).items()}
    return tracks


def spread(track: int, tracks: int, room: int) -> int:
    """The centre of one of so many tracks, which lie as far apart as the room allows."""
    pitch = room // tracks // (2 * GRID) * 2 * GRID
    return pitch // 2 + track * pitch
