"""A rectangular grid of neurons, each linked to its four neighbours."""

import re
from dataclasses import dataclass
from typing import Self

from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count

MAX_MESH_SIDE = 1 << 16

DIRECTIONS = {"west": (-1, 0), "east": (1, 0), "north": (0, -1), "south": (0, 1)}
"""The steps along x and y to a neuron's neighbours, in the order of a torus's links."""


@dataclass(frozen=True)
class Mesh:
    """The grid of virtual neurons that a torus pages over. `periodic` names the axes that wrap."""

    width: int
    height: int
    periodic: str = ""

    def __post_init__(self) -> None:
        if self.periodic not in ("", "x", "y", "xy"):
            raise InputError(f"the periodic axes are {self.periodic!r}; give x, y or xy")
        for axis, side, length in (("x", "width", self.width), ("y", "height", self.height)):
            require_count(f"the mesh's {side}", length, most=MAX_MESH_SIDE)
            if length == 1 and axis in self.periodic:
                raise InputError(
                    f"a periodic {side} of 1 would link each neuron to itself; leave {axis} open"
                )

    @classmethod
    def parse(cls, text: str, periodic: str = "") -> Self:
        """Read `WxH`."""
        shape = parse_shape(str(text))
        if shape is None or len(shape) != 2:
            raise InputError(f"the mesh {text!r} is not a size; write WxH, such as 128x128")
        return cls(shape[0], shape[1], periodic.lower())

    def __str__(self) -> str:
        edges = f"periodic in {' and '.join(self.periodic)}" if self.periodic else "open"
        return f"{self.width}x{self.height} mesh, {edges}"


def parse_shape(text: str) -> tuple[int, ...] | None:
    sizes = [size.strip() for size in re.split("[xX×]", text)]
    if all(re.fullmatch("-?[0-9]{1,30}", size) for size in sizes):
        return tuple(map(int, sizes))
    return None
