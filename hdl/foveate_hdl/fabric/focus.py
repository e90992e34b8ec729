"""The interface between the visit loop and a machine's memory and attention logic."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.arrays.port import switches_signature
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.scorer import line_score
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.ram import TablePort
from foveate_hdl.lib.steps import Step
from foveate_hdl.lib.streams import steady_stream
from foveate_model.machines.latencies import CrossbarLatencies, TorusLatencies
from foveate_model.machines.words import index_bits


class Focus(Unit, ABC):
    """A machine's own logic, which reads and writes its memory and chooses each focus.

    `steps` has its jobs in each phase. Those of `choose` leave `is_spent` high if no bid is above
    zero, and those of `swap` place `size` neurons in the array and read their rows.

    Ports
    -----
    beats, fields : stream out, stream in
        The rows that it reads, unless it is told to `pause`, and their sums.
    to_score, bids : stream out, stream in
        The neurons that need new bids, and those bids. A line phase adds its `line_score`.
    results : stream in
        What a visit has made of each neuron.
    cleared, switches : stream out, Out
        The cells that must lose their links, and the array's switches.
    ranks, visiting, is_working : In
        Attention reads scores; the last choice was to visit; some unit, or the array, is busy.
    lines_settle, line_moved : Out
        A pulse when a line phase settles a visit's lines, and one for each that changes.
    """

    steps: Mapping[str, Sequence[Step]]

    def __init__(
        self,
        rows: RowFormat,
        settings: HostRegisters,
        tables: Mapping[str, TablePort],
        ticks: Ticks,
    ) -> None:
        self._rows, self._build, self._settings = rows, rows.build, settings
        self._tables, self._neurons, self._ticks = tables, tables["neuron"], ticks
        super().__init__(
            beats=Out(rows.beats),
            fields=In(rows.fields),
            to_score=Out(rows.fields),
            bids=In(rows.bids),
            line_score=Out(line_score(rows.build).code),
            results=In(rows.results),
            cleared=Out(steady_stream(cell=index_bits(rows.build.cells))),
            switches=Out(switches_signature(rows.build)),
            size=Out(range(rows.build.cells + 1)),
            **{name: In(1) for name in ("pause", "ranks", "visiting", "is_working")},
            **{name: Out(1) for name in ("is_spent", "lines_settle", "line_moved")},
        )
        self._store_bids_and_results()
        self._make_parts()

    @staticmethod
    @abstractmethod
    def latencies(rows: RowFormat, reads: Mapping[str, int]) -> TorusLatencies | CrossbarLatencies:
        """What its parts state, given the latency of each table's `reads`."""

    @abstractmethod
    def _make_parts(self) -> None:
        """Make the parts, give them their accesses to the tables, and set `steps`."""

    def address(self, neuron: Any) -> Any:
        """Where a neuron's record lies."""
        return neuron

    def _pass(self, name: str, wanted: Any) -> Step:
        """A step that streams neurons through the fabric, and waits until the last is through."""
        return Step(Signal(name=name), self.is_working, wanted, Signal(name=f"in_{name}"))

    def _store_bids_and_results(self) -> None:
        """A table ignores the fields that it does not have."""
        neurons, ticks = self._neurons, self._ticks
        bid, result = self.bids.payload, self.results.payload
        neurons.write(self.bids.valid, self.address(bid.neuron), bid=bid.value, listed=0, stale=0)
        neurons.write(self.bids.valid & ticks.is_fresh, self.address(bid.neuron), stamp=0)
        neurons.write(
            self.results.valid,
            self.address(result.neuron),
            u=result.u,
            v=result.v,
            stamp=ticks.sweeps,
            listed=1,
            moved=result.has_moved,
            stale=result.is_stale,
        )
