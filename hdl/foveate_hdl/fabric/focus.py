"""What the visit loop asks of a torus or a crossbar."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal

from foveate_hdl.arrays.port import ArrayPort
from foveate_hdl.fabric.row import RowReader
from foveate_hdl.fabric.scorer import PriorityUpdates
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.host.wishbone import HostRegisters
from foveate_hdl.lib.ram import TablePort
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.steps import Step
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits


class Focus(Elaboratable, ABC):
    """Ranks the `bids`, chooses the next focus, and seats it in the array.

    The steps to `prepare` come before each score refresh. Those to `choose` leave `is_spent` high
    if no bid is above zero, and those to `seat` move the focus, so that it holds `size` neurons.
    Three strobes ask the `rows` for every neuron, for the cells that a swap may concern, and for
    the whole focus. It is `busy` while it takes in bids. A crossbar's move also has each
    newcomer's cell cleared.
    """

    rows: RowReader
    prepare: Sequence[Step]
    choose: Sequence[Step]
    seat: Sequence[Step]

    def __init__(
        self,
        build: Build,
        settings: HostRegisters,
        tables: Mapping[str, TablePort],
        array: ArrayPort,
        ticks: Ticks,
        is_cyclic: Any,
    ) -> None:
        self._build, self._settings, self._array = build, settings, array
        self._ticks, self._is_cyclic = ticks, is_cyclic
        self.bids = PriorityUpdates(build)
        self.busy = Signal()
        self.is_spent = Signal()
        self.size = Signal(range(build.cells + 1))
        self.list_all = Signal()
        self.list_swaps = Signal()
        self.list_focus = Signal()
        self.clear = Signal()
        self.cleared_cell = Signal(index_bits(build.cells))
        self._make_parts(tables)
        self._cells, self._everyone = self.rows.new_request(), self.rows.new_request()

    @abstractmethod
    def _make_parts(self, tables: Mapping[str, TablePort]) -> None:
        """Set `rows` and the three lists of steps."""

    def _list_everyone(self, m: Module, start: Any, last_x: Any, last_y: Any) -> None:
        request = self._everyone
        m.submodules.everyone = raster = Raster(last_x, last_y)
        m.d.comb += [
            raster.start.eq(start),
            raster.advance.eq(raster.valid & self.rows.ready),
            request.valid.eq(raster.valid),
            request.busy.eq(raster.valid),
            request.neuron.eq(Cat(raster.x, raster.y) if self._build.is_torus else raster.x),
        ]
