"""The reader of memory rows. A row is one neuron, followed by each of its neighbours."""

from typing import Any

from amaranth import Elaboratable, Module, Signal, signed

from foveate_hdl.lib.logic import one_hot_mux
from foveate_hdl.lib.ram import TablePort
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits

ROW_CLOCKS = 5
"""The fewest that a row takes. Every pass over rows relies on having so long for each."""


class Request:
    """A request for a neuron's row. It stays `valid` until a clock when the reader is `ready`.

    `place` is where the neuron lies in the array, for a reader that cannot look that up.
    """

    def __init__(self, label_bits: int, place_bits: int) -> None:
        self.valid = Signal()
        self.busy = Signal()
        self.neuron = Signal(label_bits, reset_less=True)
        self.place = Signal(place_bits, reset_less=True)


class RowReader(Elaboratable):
    """A reader of the requested rows, at a neuron a clock unless it is told to `pause`.

    `own` marks the row's own neuron and `other` a neighbour; `neuron` and `record` are theirs. A
    neighbour has a `weight`. `last` marks the row's last clock, which is never that of `own`. From
    the clock after `own`, `held` and `held_neuron` keep what it brought.

    For a row whose neuron is in the array, `cell` is its cell at `own`. A neighbour `is_linked` if
    a link in the array joins the two, and then `slot` is that link. `is_new` says that the last
    move brought in the row's neuron, or at `other`, either of the two.
    """

    most_neighbours: int

    def __init__(
        self, build: Build, neurons: TablePort, *, label_bits: int, place_bits: int = 0
    ) -> None:
        self._build, self.neurons, self._place_bits = build, neurons, place_bits
        self._requests: list[Request] = []
        self.ready = Signal()
        self.pause = Signal()
        self.busy = Signal()
        self.own = Signal()
        self.other = Signal()
        self.last = Signal()
        self.neuron = Signal(label_bits)
        self.record = neurons.record
        self.weight = Signal(signed(build.machine.words.weight_bits), reset_less=True)
        self.cell = Signal(index_bits(build.cells))
        self.slot = Signal(index_bits(build.slots))
        self.is_linked = Signal()
        self.is_new = Signal()
        self.held: Any = Signal.like(self.record, reset_less=True)
        self.held_neuron = Signal.like(self.neuron, reset_less=True)
        self.held_cell = Signal.like(self.cell, reset_less=True)

    def new_request(self) -> Request:
        """One more request port. Only one may be valid at a time."""
        self._requests.append(Request(len(self.neuron), self._place_bits))
        return self._requests[-1]

    def address(self, neuron: Any) -> Any:
        """Where a neuron's record lies in `neurons`."""
        return neuron

    def _asked(self) -> tuple[Any, Any, Any]:
        """Whether a request is taken on this clock, and its neuron and place."""
        valid = one_hot_mux((x.valid, 1) for x in self._requests)
        neuron = one_hot_mux((x.valid, x.neuron) for x in self._requests)
        return valid & self.ready, neuron, one_hot_mux((x.valid, x.place) for x in self._requests)

    def _hold(self, m: Module, is_working: Any) -> None:
        with m.If(self.own):
            m.d.sync += self.held.eq(self.record)
            m.d.sync += [self.held_neuron.eq(self.neuron), self.held_cell.eq(self.cell)]
        m.d.sync += self.busy.eq(is_working | one_hot_mux((x.busy, 1) for x in self._requests))
