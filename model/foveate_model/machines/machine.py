"""The description of a machine that all back ends share: sizes, word widths and clock timing."""

import math
from dataclasses import dataclass, field
from typing import Self

from foveate_model.network.mesh import Mesh, parse_shape
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_positive

MAX_NEURONS = 1 << 20
MAX_TORUS_SIDE = 1 << 10
MAX_WORD_BITS = 32
MAX_FACTOR_BITS = 16  # so that a double holds any product, and any sum of products, exactly
MAX_CLOCKS = 1 << 24
WEIGHT_RANGES = tuple(2.0**power for power in range(-8, 4))

DEFAULT_MESH = "128x128"

# For each kind of machine, the name and the limit of each number after its colon.
_SIZES: dict[str, dict[str, int]] = {
    "full": {},
    "virtual": {"number of neurons": MAX_NEURONS},
    "torus": {"width": MAX_TORUS_SIDE, "height": MAX_TORUS_SIDE},
    "crossbar": {"number of neurons": MAX_NEURONS},
}


def index_bits(count: int) -> int:
    """The width of a word that numbers `count` things. Verilog has no empty words."""
    return max(1, (count - 1).bit_length())


@dataclass(frozen=True, kw_only=True)
class Words:
    """The widths of the fabric's numbers. A weight's word reaches a step short of its range."""

    score_bits: int = 12
    weight_bits: int = 8
    state_bits: int = 16
    output_bits: int = 8
    weight_range: float = 2.0

    def __post_init__(self) -> None:
        require_count("the number of score bits", self.score_bits, most=MAX_WORD_BITS)
        for word in ("weight", "state", "output"):
            bits = getattr(self, f"{word}_bits")
            require_count(f"the number of {word} bits", bits, least=2, most=MAX_FACTOR_BITS)
        reach = require_positive("the range of a weight", self.weight_range)
        if reach not in WEIGHT_RANGES:
            nearest = min(WEIGHT_RANGES, key=lambda x: abs(math.log(reach) - math.log(x)))
            raise InputError(
                f"the range of a weight is {self.weight_range!r}; give a power of two from "
                f"{WEIGHT_RANGES[0]} to {WEIGHT_RANGES[-1]:g}, such as {nearest:g}"
            )
        object.__setattr__(self, "weight_range", reach)


@dataclass(frozen=True, kw_only=True)
class Timing:
    """In fabric clocks: one τ of an analog array, the gap between phases, and the converters.

    A DAC settles in `dac_clocks`, and an ADC answers in `adc_clocks`. There are so many
    `converters` of each kind.
    """

    tau_clocks: int = 64
    dead_clocks: int = 2
    dac_clocks: int = 4
    adc_clocks: int = 4
    converters: int = 1

    def __post_init__(self) -> None:
        for span in ("tau", "dead", "dac", "adc"):
            clocks = getattr(self, f"{span}_clocks")
            require_count(f"the number of {span} clocks", clocks, most=MAX_CLOCKS)
        require_count("the number of converters", self.converters)


@dataclass(frozen=True)
class Axis:
    """One direction of a torus: a ring of `cells` under a line of `neurons`.

    Neuron n always lives in cell n mod `cells`. The window is the run of neurons that the cells
    hold, and its origin is the first of them.
    """

    cells: int
    neurons: int
    periodic: bool

    @property
    def span(self) -> int:
        """The window's length. Cells beyond it are surplus."""
        return min(self.cells, self.neurons)

    @property
    def seamless(self) -> bool:
        """Whether the ring of cells is exactly the ring of neurons."""
        return self.periodic and self.neurons == self.cells

    @property
    def wraps(self) -> bool:
        """Whether the window can lie across the mesh's edge with no two neurons in one cell."""
        return self.periodic and self.neurons > self.cells and self.neurons % self.cells == 0

    @property
    def last_origin(self) -> int:
        return self.neurons - (1 if self.wraps else self.span)

    @property
    def cell_bits(self) -> int:
        return index_bits(self.cells)

    @property
    def neuron_bits(self) -> int:
        return index_bits(self.neurons)


@dataclass(frozen=True)
class Machine:
    """An array of physical neurons and the fabric that serves it.

    `shape` is () for `full`, (N,) for `virtual` and `crossbar`, and (W, H) for `torus`.
    """

    kind: str
    shape: tuple[int, ...] = ()
    mesh: Mesh | None = field(default=None, kw_only=True)
    words: Words = field(default=Words(), kw_only=True)
    timing: Timing = field(default=Timing(), kw_only=True)

    def __post_init__(self) -> None:
        sizes = _SIZES.get(self.kind)
        if sizes is None or len(sizes) != len(self.shape):
            raise _no_such_machine(str(self))
        for (name, most), size in zip(sizes.items(), self.shape, strict=True):
            require_count(f"the {name} of {self}", size, most=most)
        if self.mesh is not None and self.kind != "torus":
            raise InputError(f"{self} does not page over a mesh; drop the mesh or use torus:WxH")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `full`, `virtual:N`, `torus:WxH` or `crossbar:N`."""
        name, colon, size = text.partition(":")
        kind = name.strip().lower()
        shape = parse_shape(size) if colon else ()
        if shape is None or kind not in _SIZES or len(shape) != len(_SIZES[kind]):
            raise _no_such_machine(text)
        return cls(kind, shape)

    def __str__(self) -> str:
        return f"{self.kind}:{'x'.join(map(str, self.shape))}" if self.shape else self.kind

    @property
    def neurons(self) -> int | None:
        """The number of physical neurons, or None where the problem sets it."""
        return math.prod(self.shape) if self.shape else None

    @property
    def axes(self) -> tuple[Axis, Axis]:
        """The x and y axes of a torus over its mesh."""
        if self.mesh is None:
            raise InputError(f"{self} has no mesh; give a torus:WxH and the mesh it pages over")
        width, height = self.shape
        return (
            Axis(width, self.mesh.width, "x" in self.mesh.periodic),
            Axis(height, self.mesh.height, "y" in self.mesh.periodic),
        )


def _no_such_machine(text: str) -> InputError:
    return InputError(
        f"{text!r} is not a machine; write full, virtual:N, torus:WxH or crossbar:N, "
        "such as torus:8x8"
    )
