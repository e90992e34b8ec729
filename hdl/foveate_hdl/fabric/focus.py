"""The interface between the visit loop and a machine's attention logic."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Elaboratable, Module, Signal

from foveate_hdl.arrays.port import ArrayPort
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.row import RowReader
from foveate_hdl.fabric.scorer import PriorityUpdates
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.fabric.worklist import Worklist
from foveate_hdl.lib.ram import TablePort
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.steps import Step
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits


class Focus(Elaboratable, ABC):
    """The logic that ranks the `bids`, chooses the next focus, and places it in the array.

    The steps to `prepare` come before each score refresh. Those to `choose` leave `is_spent` high
    if no bid is above zero, and those to `move` place the focus, which then holds `size` neurons.
    Three strobes ask the `rows` for every neuron, for the cells that a swap may concern, and for
    the whole focus; a line phase has its own for the first and last. It is `busy` while it takes
    in bids. A move may also `clear` the links of each newcomer's cell.
    """

    rows: RowReader
    bids: PriorityUpdates
    prepare: Sequence[Step]
    choose: Sequence[Step]
    move: Sequence[Step]
    _most_stale: int
    """The most neurons whose bids one visit can put out of date."""

    def __init__(
        self,
        build: Build,
        settings: HostRegisters,
        tables: Mapping[str, TablePort],
        array: ArrayPort,
        ticks: Ticks,
        is_cyclic: Any,
    ) -> None:
        self._build, self._settings, self._tables = build, settings, tables
        self._array, self._ticks, self._is_cyclic = array, ticks, is_cyclic
        self.busy = Signal()
        self.is_spent = Signal()
        self.size = Signal(range(build.cells + 1))
        self.list_all = Signal()
        self.list_swaps = Signal()
        self.list_focus = Signal()
        self.list_pixels = Signal()
        self.list_window = Signal()
        self.clear = Signal()
        self.cleared_cell = Signal(index_bits(build.cells))
        self._make_parts()
        self._cells, self._everyone = self.rows.new_request(), self.rows.new_request()
        self.worklist = Worklist(self.rows, self._most_stale)

    @abstractmethod
    def _make_parts(self) -> None:
        """Set the attributes that the class declares."""

    def new_line_phase(self) -> Any:
        """The logic that updates a line process, if the build has one."""
        return None

    def _list_everyone(self, m: Module, start: Any, *last: Any) -> None:
        request = self._everyone
        m.submodules.everyone = raster = Raster(*last)
        m.d.comb += [
            raster.start.eq(start),
            raster.advance.eq(raster.valid & self.rows.ready),
            request.valid.eq(raster.valid),
            request.busy.eq(raster.valid),
            request.neuron.eq(raster.place),
        ]
