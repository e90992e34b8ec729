"""The streams that join the fabric's units.

A *row* is one neuron with its links. It is read in one *beat* or more, one a clock.
"""

from dataclasses import dataclass
from typing import Any

from amaranth import signed
from amaranth.lib.data import ArrayLayout, StructLayout

from foveate_hdl.lib.ram import MemoryTable
from foveate_hdl.lib.streams import steady_stream
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits

_FEW_CELLS = 4


def keeps_copies(build: Build) -> bool:
    """Whether a fabric spends memory and multipliers on speed: on banks, or on stored fields.

    An external memory has one port, and a few cells are for the smallest FPGAs, which have no room.
    """
    return build.memory == "internal" and build.cells > _FEW_CELLS


@dataclass(frozen=True, kw_only=True)
class RowFormat:
    """The shape of a machine's rows, and so of its streams.

    A neuron has a record in the table of `neurons`, a label of `label_bits`, and up to
    `most_links`. A beat brings up to `lanes` of those. Rows end at least `spacing` clocks apart.
    """

    build: Build
    neurons: MemoryTable
    label_bits: int
    most_links: int
    lanes: int = 1
    spacing: int = 1

    @property
    def record(self) -> StructLayout:
        return StructLayout(self.neurons.fields)

    @property
    def change(self) -> Any:
        """The shape of a new v less the old."""
        return signed(self.build.numbers.output.bits + 1)

    @property
    def bid_bits(self) -> int:
        return self.build.numbers.bid.bits - 1

    @property
    def field_fraction(self) -> int:
        numbers = self.build.numbers
        return max(numbers.state.fraction, numbers.weight.fraction + numbers.output.fraction)

    @property
    def field(self) -> Any:
        """The shape of a field's exact sum."""
        numbers = self.build.numbers
        pulls = self.most_links * numbers.weight.limit * numbers.output.limit
        return signed(
            round((numbers.state.limit + pulls) * 2**self.field_fraction).bit_length() + 1
        )

    @property
    def row(self) -> StructLayout:
        """A row's own `neuron`, and its `record`. Its score `is_stale`, as of the last beat.

        In a swap it has a `cell`, to which it may be new. In a read-back it has a `change`.
        """
        return StructLayout(
            {
                "neuron": self.label_bits,
                "record": self.record,
                "is_stale": 1,
                "cell": index_bits(self.build.cells),
                "is_new": 1,
                "change": self.change,
            }
        )

    @property
    def link(self) -> StructLayout:
        """A link from another `neuron`, which `was_listed` if it awaits a new bid.

        In a swap it `is_wired` if the array has it, in that `slot`, and `is_new` if either end is.
        """
        return StructLayout(
            {
                "exists": 1,
                "neuron": self.label_bits,
                "was_listed": 1,
                "weight": signed(self.build.numbers.weight.bits),
                "is_wired": 1,
                "is_new": 1,
                "slot": index_bits(self.build.slots),
            }
        )

    @property
    def beats(self) -> Any:
        """Each adds its `weights` times its `outputs` to the field.

        All but the first have a `link`. A swap's beats leave the wired links out of the field.
        """
        numbers = self.build.numbers
        return steady_stream(
            first=1,
            last=1,
            row=self.row,
            link=self.link,
            weights=ArrayLayout(signed(numbers.weight.bits), self.lanes),
            outputs=ArrayLayout(signed(numbers.output.bits), self.lanes),
        )

    @property
    def fields(self) -> Any:
        """A row with its bias and its weighted outputs summed."""
        return steady_stream(row=self.row, field=self.field)

    @property
    def bids(self) -> Any:
        """A neuron's new bid, and the one that it has `replaced`, if its record stores that."""
        bits = self.bid_bits
        return steady_stream(neuron=self.label_bits, value=bits, replaced=bits, was_stale=1)

    @property
    def results(self) -> Any:
        """A visit's u and v. The neuron `has_moved` if v has, and `is_stale` if either has."""
        numbers = self.build.numbers
        return steady_stream(
            neuron=self.label_bits,
            u=signed(numbers.state.bits),
            v=signed(numbers.output.bits),
            change=self.change,
            has_moved=1,
            is_stale=1,
        )
