"""The interface of a streaming machine."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from foveate_model.machines.machine import Machine
from foveate_model.machines.streaming.program import StreamingProgram
from foveate_model.machines.streaming.rules import HOPFIELD, CellRule
from foveate_model.machines.streaming.ticks import Tick
from foveate_model.machines.streaming.words import (
    LEAST_WEIGHT_BITS,
    MOST_WEIGHT_BITS,
    CellArithmetic,
)
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.quantities import require_count

MOST_CELLS = 1024
START_CLOCKS, FINISH_CLOCKS = 8, 12
"""A run's clocks before its first sweep, and after its last while the pipeline empties."""

P = TypeVar("P", bound=StreamingProgram)


@dataclass(frozen=True, kw_only=True)
class StreamingMachine(Machine, ABC, Generic[P]):
    """A digital machine that keeps the whole problem on the chip, and sweeps through it.

    Parsed from its name it has no capacity. `built_for` gives it one, and its words.
    """

    options: ClassVar[frozenset[str]] = frozenset({"weight_bits"})
    alternatives = dict.fromkeys(("steps", "visits"), "give cycles or clocks")
    steppers = ("coarse",)
    is_streaming = True

    rule: CellRule = HOPFIELD
    weight_bits: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        bits = self.weight_bits
        require_count(
            "the number of weight bits", bits, least=LEAST_WEIGHT_BITS, most=MOST_WEIGHT_BITS
        )

    @property
    def description(self) -> str:
        words = ", ".join(
            f"{bits} {name.replace('_', ' ')}"
            for name, bits in self.keywords.items()
            if name.endswith("_bits")
        )
        return f"{self} over a {self.capacity}; {self.rule.name}, {words}"

    def require_suits(self, quadratic: Quadratic) -> None:
        """Raise `Unrecognised`, with the reason, if no capacity would hold the problem."""

    @abstractmethod
    def built_for(self, quadratic: Quadratic | None, **options: Any) -> Self:
        """With the capacity and words that the options give, or else those needed or usual."""

    @abstractmethod
    def compile(self, quadratic: Quadratic) -> P:
        """Lay the problem out. One beyond the capacity is refused, with the option to change."""

    @abstractmethod
    def ticks(self, program: P, sweeps: int, is_frustrated: bool) -> list[Tick]:
        """The schedule of an anneal of so many sweeps, scaled from the problem's weights."""

    def most_clocks(self, program: P, tick: Tick) -> int:
        """The clocks of a tick, if it skips nothing."""
        return tick.sweeps * program.sweep_clocks

    @property
    @abstractmethod
    def keywords(self) -> dict[str, Any]:
        """The options of `built_for` that make it again."""

    @property
    @abstractmethod
    def capacity(self) -> str:
        """In words, such as "mesh of 8x8"."""

    @property
    @abstractmethod
    def most_neurons(self) -> int:
        """No problem with more fits, whatever the capacity."""

    @property
    @abstractmethod
    def rows(self) -> int:
        """The depth of its state memory."""

    @property
    @abstractmethod
    def row_width(self) -> int:
        """The neurons that it updates on one clock."""

    @property
    @abstractmethod
    def couplers(self) -> int:
        """The links that it reads on one clock."""

    @property
    @abstractmethod
    def level_bits(self) -> dict[str, int]:
        """The width of each of a tick's levels, from the lowest bit of their word."""

    @property
    @abstractmethod
    def arithmetic(self) -> CellArithmetic: ...

    @property
    def generators(self) -> int:
        return self.rule.generators(self.row_width)

    @property
    def skips_rows(self) -> bool:
        """Whether a descent skips the rows near which nothing changed."""
        return False
