"""The markers and colours that a sweep's pictures share."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any

from foveate.explore.sweeps.result import Row, machine_label
from foveate_model.problems.problem import HOPFIELD

Style = Mapping[str, Any]

RING: Style = {"color": "black", "marker": "o", "fillstyle": "none", "markersize": 13, "ls": ""}
"""Round the choice, or the nearest miss."""


def kind_label(row: Row) -> str:
    """A design's machine, and its dynamics if that is not the usual one."""
    label, dynamics = machine_label(row), row["dynamics"]
    return label if dynamics == HOPFIELD else f"{label}, {dynamics}"


def styles_for(designs: Sequence[Row]) -> dict[str, Style]:
    """A marker and a colour for each machine's label, and then for each further kind's."""
    labels = *map(machine_label, designs), *map(kind_label, designs)
    looks = cycle(product("osD^v", range(10)))
    return {
        label: {"marker": marker, "color": f"C{colour}", "markersize": 5, "ls": ""}
        for label, (marker, colour) in zip(dict.fromkeys(labels), looks, strict=False)
    }
