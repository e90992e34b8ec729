"""The interface of a machine: its cells and links, and the options and attention that it serves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self

from scipy.sparse import csr_array

from foveate_model.machines.axis import Axis
from foveate_model.machines.timing import Timing
from foveate_model.machines.words import Words
from foveate_model.network.mesh import Mesh
from foveate_model.structure import Pageable
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Ints

MAX_NEURONS = 1 << 20
MOST_WORDS = {"internal": 1 << 18, "external": 1 << 24}
PAGING_OPTIONS = frozenset({"attention", "score", "visits", "dwell", "init"})


class LogicEstimate(NamedTuple):
    """A machine's digital logic on an ECP5, roughly, from designs that were routed.

    It routes at `mhz` or more, and takes so many `luts`, and `luts_per_cell` more for each cell.
    """

    mhz: float
    luts: int
    luts_per_cell: int


@dataclass(frozen=True)
class Machine:
    """An array of physical neurons. Its `shape` is the numbers after the colon of its name."""

    kind: ClassVar[str]
    syntax: ClassVar[str]
    sizes: ClassVar[Mapping[str, int]] = {}
    """The name and the limit of each number of the shape."""
    options: ClassVar[frozenset[str]]
    """Those that it takes, of the options that some machine does not."""
    alternatives: ClassVar[Mapping[str, str]] = {"steps": "give visits"}
    """What to do instead of giving an option that it does not take."""
    steppers: ClassVar[tuple[str, ...]]
    """The simulator's ways to move its neurons, the fastest first."""
    attentions: ClassVar[tuple[str, ...]] = ()
    """The mechanisms that it runs on the simulator, the default first."""
    dynamics: ClassVar[tuple[str, ...]] = ("hopfield",)
    """Those that it runs, the default first. `own` is a user's function."""
    has_verilog: ClassVar[bool] = True
    logic: ClassVar[Mapping[str, LogicEstimate]] = {}
    """For each kind of array that it can have."""
    has_monitor: ClassVar[bool] = False
    """Whether it serves problems with clauses or constraints."""
    is_streaming: ClassVar[bool] = False
    """Whether it is all digital, and sweeps the whole problem with no visits."""

    shape: tuple[int, ...] = ()
    mesh: Mesh | None = field(default=None, kw_only=True)
    """The mesh that it pages over, if it numbers its neurons by their place in one."""

    def __post_init__(self) -> None:
        for (name, most), size in zip(self.sizes.items(), self.shape, strict=True):
            require_count(f"the {name} of {self}", size, most=most)

    def __str__(self) -> str:
        return f"{self.kind}:{'x'.join(map(str, self.shape))}" if self.shape else self.kind

    @classmethod
    def of_cells(cls, cells: int) -> Self:
        """The smallest square machine of this kind that has so many cells."""
        sides = len(cls.sizes)
        return cls(tuple(min(math.ceil(cells ** (1 / sides)), most) for most in cls.sizes.values()))

    @property
    def is_paged(self) -> bool:
        """Whether attention chooses the neurons that its cells hold."""
        return bool(self.attentions)

    @property
    def is_programmable(self) -> bool:
        """Whether it keeps the problem in memory, so that one build serves many."""
        return self.is_paged or self.is_streaming

    @property
    def cells(self) -> int:
        """The number of physical neurons, or 0 where the problem sets it."""
        return math.prod(self.shape) if self.shape else 0

    @property
    def axes(self) -> tuple[Axis, Axis]:
        """Its x and y axes over its mesh."""
        if self.mesh is None:
            raise InputError(f"{self} has no mesh; give a torus:WxH and the mesh it pages over")
        width, height = self.shape
        return (
            Axis(width, self.mesh.width, "x" in self.mesh.periodic),
            Axis(height, self.mesh.height, "y" in self.mesh.periodic),
        )


@dataclass(frozen=True)
class Pin:
    """A wire or a bus of the array's port. The fabric drives it, unless it is `from_array`."""

    name: str
    width: int
    meaning: str
    from_array: bool = False


class PinBit(NamedTuple):
    """One wire of a `Pin`."""

    pin: str
    bit: int


class Coupler(NamedTuple):
    """A link by which `cell` hears `source`, with the weight in `slot`, while `join` is high."""

    cell: int
    slot: int
    source: int
    join: PinBit | None = None


@dataclass(frozen=True, kw_only=True)
class FabricMachine(Machine, ABC):
    """A machine whose digital fabric pages a problem from its memory through the cells.

    Parsed from its name it has no capacity. `holding` and `with_capacity` give it one.
    """

    options = PAGING_OPTIONS.union(
        {"memory", "stalls"}, (x.name for x in (*fields(Words), *fields(Timing)))
    )
    steppers = ("coarse", "circuit")
    fabric_attentions: ClassVar[tuple[str, ...]]
    """The mechanisms that its Verilog has, the default first. One's place is its register code."""
    most_cells: ClassVar[int]
    """Of a machine that is built, and not only simulated."""
    steps_in_parallel: ClassVar[bool]
    """Whether many cells of a digital array step in one turn, so that every slot has a change to
    add after it. Otherwise one cell steps, and one slot has."""
    digital_dwell: ClassVar[float]
    """A digital array's usual dwell, in steps."""
    cosim_sweeps: ClassVar[int]
    """The most sweeps of a usual co-simulation, since Verilog runs far slower than the model."""
    cosim_share: ClassVar[float]
    """The share of the model's usual sweeps that is run where ngspice simulates the array. On
    generated images and random graphs, more gained next to nothing."""

    words: Words = field(default_factory=Words)
    timing: Timing = field(default_factory=Timing)

    @property
    def couplers(self) -> int:
        """The number of links in the `wiring`."""
        return sum(1 for _ in self.wiring())

    @abstractmethod
    def holding(self, structure: Pageable) -> tuple[Self, csr_array]:
        """The same with just the capacity for that network, and the couplings as it stores them.

        Raises `Unrecognised`, with the reason, if it cannot hold the network.
        """

    @abstractmethod
    def with_capacity(self, needed: Self | None, **options: Any) -> Self:
        """The same with the capacity that the options give, or else the one needed or usual."""

    @abstractmethod
    def most_neurons(self, memory: str, **options: Any) -> int:
        """No problem with more can fit, whatever capacity these options leave open."""

    @abstractmethod
    def require_buildable(self) -> None:
        """Refuse a capacity that the fabric cannot index."""

    @abstractmethod
    def require_room(self, needed: Self) -> None:
        """Refuse a problem that needs more than its capacity, with the option to change."""

    @abstractmethod
    def cells_for(self, needed: Self) -> Ints | None:
        """The cell of each neuron, if the array can hold all of that capacity at once."""

    @abstractmethod
    def wiring(self) -> Iterator[Coupler]:
        """The array's links, cell by cell."""

    @abstractmethod
    def enables(self, cell: int) -> tuple[PinBit, ...]:
        """The wires of the `switch_pins` that must all be high for this cell to run."""

    @property
    @abstractmethod
    def turns(self) -> int:
        """The groups of cells that step one after another in a digital array."""

    @property
    @abstractmethod
    def capacity(self) -> str:
        """In words, such as "mesh of 8x8"."""

    @property
    @abstractmethod
    def neurons(self) -> int:
        """The most that its memory holds."""

    @property
    @abstractmethod
    def memory_words(self) -> int:
        """The depth of its problem memory."""

    @property
    @abstractmethod
    def slots(self) -> int:
        """The links of one cell."""

    @property
    @abstractmethod
    def switch_pins(self) -> tuple[Pin, ...]:
        """The pins that say which cells, and which links between them, are in use."""
