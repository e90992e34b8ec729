"""The `crossbar` machine: N cells, each linked to every other, under any sparse network."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.machine import (
    MAX_NEURONS,
    MOST_WORDS,
    Coupler,
    FabricMachine,
    LogicEstimate,
    Pin,
    PinBit,
)
from foveate_model.structure import Pageable, Unrecognised
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Ints

DEFAULT_NEURONS = 2048
LINKS_PER_NEURON = 16


@dataclass(frozen=True, kw_only=True)
class Crossbar(FabricMachine):
    """A crossbar whose memory has so many `rows`, one a neuron, and `links`, two a coupling."""

    kind, syntax = "crossbar", "crossbar:N"
    logic: ClassVar[Mapping[str, LogicEstimate]] = {
        "analog": LogicEstimate(100.0, 4800, 60),
        "digital": LogicEstimate(75.0, 4000, 380),
    }
    sizes: ClassVar[Mapping[str, int]] = {"number of neurons": MAX_NEURONS}
    options = FabricMachine.options | {"neurons", "links"}
    attentions = ("queue", "blocks", "synergy", "cyclic")
    fabric_attentions = ("queue", "cyclic")
    most_cells = 128
    steps_in_parallel = False
    digital_dwell = 8.0
    cosim_sweeps, cosim_share = 20, 1 / 2

    rows: int = 0
    links: int = 0

    def holding(self, structure: Pageable) -> tuple[Self, csr_array]:
        if not isinstance(structure, Quadratic):
            raise Unrecognised("it has no line phase")
        couplings = structure.couplings
        return replace(self, rows=len(structure.fields), links=couplings.nnz), couplings

    def with_capacity(self, needed: Self | None, **options: Any) -> Self:
        rows = options.get("neurons", max(needed.rows, 1) if needed else DEFAULT_NEURONS)
        rows = require_count("the number of neurons", rows, most=MOST_WORDS["internal"])
        usual = needed.links if needed else rows * min(LINKS_PER_NEURON, rows - 1)
        return replace(self, rows=rows, links=options.get("links", max(usual, 1)))

    def most_neurons(self, memory: str, **options: Any) -> int:
        """Only its links can be in an external memory."""
        return MOST_WORDS["internal"]

    def require_buildable(self) -> None:
        require_count("the number of neurons", self.rows, most=MOST_WORDS["internal"])
        require_count("the number of links", self.links, most=MOST_WORDS["external"])

    def require_room(self, needed: Self) -> None:
        needs = ("neurons", needed.rows, self.rows), ("links", needed.links, self.links)
        for what, count, held in needs:
            if count > held:
                raise InputError(
                    f"the problem has {count:,} {what}, and the machine holds {held:,}; "
                    f"build it with --{what} {count}"
                )

    def cells_for(self, needed: Self) -> Ints | None:
        return np.arange(needed.rows) if needed.rows <= self.cells else None

    def wiring(self) -> Iterator[Coupler]:
        return (Coupler(cell, other, other) for cell, other in permutations(range(self.cells), 2))

    def enables(self, cell: int) -> tuple[PinBit, ...]:
        return (PinBit("array_enable", cell),)

    @property
    def turns(self) -> int:
        return self.cells

    @property
    def capacity(self) -> str:
        return f"network of {self.rows:,} neurons and {self.links:,} links"

    @property
    def neurons(self) -> int:
        return self.rows

    @property
    def memory_words(self) -> int:
        return self.links

    @property
    def slots(self) -> int:
        return self.cells

    @property
    def switch_pins(self) -> tuple[Pin, ...]:
        return (Pin("array_enable", self.cells, "bit i: cell i holds a neuron"),)
