"""A crossbar's attention: the neurons with the greatest bids, or the next ones in turn."""

from amaranth import Array, Const, Module, Mux, Signal

from foveate_hdl.fabric.crossbar.allocator import CellAllocator
from foveate_hdl.fabric.crossbar.queue import TournamentTree
from foveate_hdl.fabric.crossbar.rows import SparseRows
from foveate_hdl.fabric.focus import Focus
from foveate_hdl.fabric.scorer import PriorityUpdates
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.steps import Step
from foveate_model.machines.words import index_bits


class CrossbarFocus(Focus):
    """A crossbar's focus. It takes the queue's head once for each cell, so that many win.

    The winners are listed at read-back, and so come back into the queue with their next bids.
    """

    def _make_parts(self) -> None:
        build, neurons = self._build, self._build.machine.neurons
        labels = index_bits(neurons)
        self.bids, self._most_stale = PriorityUpdates(build, labels), neurons
        self._allocator = allocator = CellAllocator(cells=build.cells, label_bits=labels)
        self._queue = TournamentTree(size=neurons, value_bits=len(self.bids.value))
        self.rows = SparseRows(build, self._tables, allocator)
        self._last_neuron = Signal.like(self.bids.neuron)

        self._emptying = Raster(Const((1 << labels) - 1, labels))
        self._restore = Signal(name="restore")
        self._is_restoring = Signal()
        self.prepare = [Step(self._emptying.start, self._emptying.valid, self._ticks.is_fresh)]
        self.choose = []
        self.move = [
            Step(self._restore, self._is_restoring),
            Step(allocator.allocate, allocator.busy),
        ]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        allocator, queue, bids, emptying = self._allocator, self._queue, self.bids, self._emptying
        m.submodules.allocator, m.submodules.queue = allocator, queue
        m.submodules.rows, m.submodules.emptying = self.rows, emptying
        self._list_everyone(m, self.list_all, self._last_neuron)
        self._list_cells(m)
        self._name_winners(m)
        neurons, cells = self._settings.neurons, len(allocator.residents)
        m.d.comb += [
            self._array.switches["array_enable"].eq(allocator.occupied),
            allocator.forget.eq(self._ticks.starts),
            allocator.pause.eq(self._array.pause),
            self.clear.eq(allocator.taken),
            self.cleared_cell.eq(allocator.taken_cell),
            self.busy.eq(queue.busy),
            emptying.advance.eq(emptying.valid),
            queue.valid.eq(bids.valid | emptying.valid | (allocator.wins & ~self._is_cyclic)),
            queue.present.eq(bids.valid),
            queue.value.eq(Mux(bids.valid, bids.value, 0)),
            queue.label.eq(
                Mux(bids.valid, bids.neuron, Mux(allocator.wins, allocator.winner, emptying.x))
            ),
        ]
        m.d.sync += [
            self._last_neuron.eq(neurons - 1),
            self.size.eq(Mux(neurons < cells, neurons, cells)),
            self.is_spent.eq(~queue.head_value.any()),
        ]
        return m

    def _list_cells(self, m: Module) -> None:
        request = self._cells
        last_cell = Signal.like(self._allocator.taken_cell)
        m.submodules.cells = raster = Raster(last_cell)
        m.d.comb += [
            raster.start.eq(self.list_swaps | self.list_focus),
            raster.advance.eq(request.valid & self.rows.ready),
            request.busy.eq(raster.valid),
        ]
        m.d.sync += [
            last_cell.eq(self.size - 1),
            request.valid.eq(raster.valid & ~raster.advance),
            request.neuron.eq(Array(self._allocator.residents)[raster.x]),
        ]

    def _name_winners(self, m: Module) -> None:
        allocator, queue = self._allocator, self._queue
        left = Signal.like(self.size)
        m.submodules.turn = turn = Raster(self._last_neuron)
        m.d.comb += [turn.start.eq(self._ticks.starts), turn.advance.eq(allocator.wins)]
        m.d.sync += allocator.wins.eq(0)
        with m.FSM() as fsm:
            with m.State("idle"), m.If(self._restore):
                m.d.sync += left.eq(self.size)
                m.next = "name"
            with m.State("name"):
                m.d.sync += allocator.winner.eq(Mux(self._is_cyclic, turn.x, queue.head_label))
                m.d.sync += [allocator.wins.eq(1), left.eq(left - 1)]
                m.next = "withdraw"
            with m.State("withdraw"):
                m.next = "wait"
            with m.State("wait"), m.If(~queue.busy):
                m.next = "idle"
                with m.If(left.any()):
                    m.next = "name"
        m.d.comb += self._is_restoring.eq(~fsm.ongoing("idle"))
