"""A crossbar's own units, joined: its rows, stored fields, worklist, queue and allocator."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import connect, flipped

from foveate_hdl.fabric.crossbar.allocator import CellAllocator
from foveate_hdl.fabric.crossbar.fields import StoredFields
from foveate_hdl.fabric.crossbar.queue import TournamentTree
from foveate_hdl.fabric.crossbar.rows import SparseRows, row_requests
from foveate_hdl.fabric.crossbar.transpose import Transposer
from foveate_hdl.fabric.crossbar.winners import WinnerPicker
from foveate_hdl.fabric.crossbar.worklist import Worklist
from foveate_hdl.fabric.focus import Focus
from foveate_hdl.fabric.streams import RowFormat, keeps_copies
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.steps import Step
from foveate_hdl.lib.streams import connect_while, merge, send
from foveate_model.machines.latencies import CrossbarLatencies


class CrossbarFocus(Focus):
    """A crossbar's focus. It takes the queue's head once for each cell, so that many win.

    After a visit, each neuron that has moved lists its neighbours for new bids, and spreads its
    change to their stored fields. The winners are listed too, and so come back into the queue.

    A run begins by summing every field and finding every reverse weight. Where those cannot be
    had, no field is stored, and each neuron that needs a bid has its row read instead.
    """

    @staticmethod
    def latencies(rows: RowFormat, reads: Mapping[str, int]) -> CrossbarLatencies:
        return CrossbarLatencies(
            stores_fields=keeps_copies(rows.build),
            scan=Raster.latency,
            listing=Raster.latency + 1,
            replay=Worklist.latency,
            rows=SparseRows.latency(reads),
            shortest_row=SparseRows.shortest_row(reads),
            field_read=StoredFields.read_latency(rows),
            field_write=StoredFields.write_latency(rows),
            queue=TournamentTree.latency(rows.neurons.depth),
            naming=WinnerPicker.clocks_a_winner,
            placing=CellAllocator.clocks_a_cell,
        )

    def _make_parts(self) -> None:
        rows, neurons, ticks = self._rows, self._neurons, self._ticks
        cells, labels, size = self._build.cells, rows.label_bits, neurons.table.depth
        self._reader, self._is_stored = SparseRows(rows, self._tables), Signal(name="is_stored")
        self._worklist = Worklist(depth=size, lag=neurons.latency + 1)
        self._queue = TournamentTree(size=size, value_bits=rows.bid_bits)
        self._picker = WinnerPicker(cells=cells, label_bits=labels)
        self._allocator = CellAllocator(cells=cells, label_bits=labels)
        self._last_neuron = Signal(labels, name="last_neuron")
        self._is_listing = Signal(name="is_listing")
        self._everyone = Raster(self._last_neuron)
        self._emptying = Raster(Const((1 << labels) - 1, labels))

        begins, follows_visit = self.ranks & ticks.is_fresh, self.ranks & self.visiting
        self._set_cursors = Step(Signal(name="rewind"), self._everyone.valid, begins, Signal())
        self._sum_all = self._pass("sum_all", begins)
        self._score_all = self._pass("score_all", self.ranks & ticks.rebids_all)
        self._refresh = self._pass("refresh", follows_visit & ~ticks.rebids_all)
        self._swap = self._pass("swap", self.visiting)
        self._spread = self._pass("spread", follows_visit)
        empty = Step(self._emptying.start, self.is_working, begins)
        self._pick = Step(Signal(name="pick"), self._picker.busy, self.visiting)
        self._place = Step(Signal(name="place"), self._allocator.busy, self.visiting)
        storing = [self._set_cursors, self._sum_all] * keeps_copies(rows.build)
        self.steps = {
            "score": [empty, *storing, self._score_all, self._refresh],
            "choose": [],
            "swap": [self._pick, self._place, self._swap],
            "read": [self._spread],
        }

        beat = self._reader.beats.payload
        self._hears_change = self._spread.active & self._reader.beats.valid & ~beat.first
        neurons.write(self._hears_change, beat.link.neuron, listed=1, stale=1)
        self._wiring = [
            statement
            for name in ("row", "link", "neuron")
            for statement in self._tables[name].serve(getattr(self._reader, f"{name}_table"))
        ]
        if storing:
            self._make_stored_fields()

    def _make_stored_fields(self) -> None:
        places, neurons = self._tables["row"], self._neurons
        self._stored, self._transposer = StoredFields(self._rows), Transposer(self._rows, places)
        lookups, reverses = self._stored.lookups, self._transposer.reverses
        neurons.read(lookups.valid, lookups.payload.neuron)
        self._wiring += [self._stored.record.eq(neurons.record)]
        self._wiring += places.serve(self._transposer.row_table)
        self._tables["link"].write(
            reverses.valid, reverses.payload.place, reverse=reverses.payload.weight
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        units: dict[str, Any] = {
            "rows": self._reader,
            "worklist": self._worklist,
            "queue": self._queue,
        }
        if keeps_copies(self._build):
            units["fields"] = self._stored
        for name, unit in units.items():
            m.submodules[name] = unit
        m.d.comb += self._wiring
        self._read_rows(m)
        self._list_stale(m)
        self._give_fields(m)
        self._choose(m)
        neurons, cells = self._settings.neurons, self._build.cells
        m.d.sync += [
            self._last_neuron.eq(neurons - 1),
            self.size.eq(Mux(neurons < cells, neurons, cells)),
        ]
        m.d.comb += self.busy.eq(Cat(self._is_listing, *(x.busy for x in units.values())).any())
        return m

    def _read_rows(self, m: Module) -> None:
        reader, everyone, listed = self._reader, self._everyone, self._worklist.neurons
        m.submodules.everyone = everyone
        to_sum = row_requests(self._rows).create(path=("to_sum",))
        merge(m, [to_sum, self._residents(m), self._movers(m)], reader.requests)
        connect(m, reader.beats, flipped(self.beats))
        connect(m, self._allocator.placement, reader.placement)
        is_asked, neuron = self._next_neuron()
        reads_rows = self._sum_all.active | ~(self._is_stored | self._set_cursors.active)
        is_taken = to_sum.ready | ~reads_rows
        m.d.comb += [
            *send(to_sum, is_asked & reads_rows, neuron=neuron),
            everyone.start.eq(
                self._set_cursors.start | self._sum_all.start | self._score_all.start
            ),
            everyone.advance.eq(everyone.valid & is_taken),
            listed.ready.eq(is_taken),
            reader.is_swapping.eq(self._swap.active),
            reader.is_reversed.eq(self._spread.active),
            reader.pause.eq(self.pause),
        ]

    def _next_neuron(self) -> tuple[Any, Any]:
        """Whether the worklist or the scan of all neurons offers one, and which."""
        listed, everyone = self._worklist.neurons, self._everyone
        return listed.valid | everyone.valid, Mux(listed.valid, listed.payload.neuron, everyone.x)

    def _residents(self, m: Module) -> Any:
        """A request for each occupied cell's row."""
        requests = row_requests(self._rows).create(path=("residents",))
        last_cell = Signal.like(self.cleared.payload.cell, name="last_cell")
        m.submodules.cells = cells = Raster(last_cell)
        m.d.comb += [
            cells.start.eq(self._swap.start),
            cells.advance.eq(requests.valid & requests.ready),
        ]
        neuron = self._allocator.placement.residents[cells.x]
        m.d.sync += last_cell.eq(self.size - 1)
        m.d.sync += send(requests, cells.valid & ~cells.advance, neuron=neuron)
        m.d.sync += self._is_listing.eq(cells.valid)
        return requests

    def _movers(self, m: Module) -> Any:
        """A request for the row of each neuron whose output the visit has changed."""
        requests, result = row_requests(self._rows).create(path=("movers",)), self.results.payload
        mover = Cat(result.neuron, result.change)
        m.submodules.movers = queue = SyncFIFOBuffered(
            width=len(mover), depth=self._build.cells + 1
        )
        m.d.comb += [
            queue.w_en.eq(self.results.valid & result.has_moved & self.ranks),
            queue.w_data.eq(mover),
            requests.valid.eq(queue.r_rdy & self._spread.active),
            requests.payload.eq(queue.r_data),
            queue.r_en.eq(requests.ready & self._spread.active),
        ]
        return requests

    def _list_stale(self, m: Module) -> None:
        worklist, link = self._worklist, self._reader.beats.payload.link
        is_result = self.results.valid & self.ranks
        m.d.comb += [
            *send(
                worklist.additions,
                is_result | self._hears_change,
                neuron=Mux(is_result, self.results.payload.neuron, link.neuron),
                was_listed=~is_result & link.was_listed,
            ),
            worklist.replay.eq(self._refresh.start),
            worklist.clear.eq(self._score_all.start),
        ]

    def _give_fields(self, m: Module) -> None:
        is_scoring = self._score_all.active | self._refresh.active
        connect_while(m, is_scoring, self.fields, self.to_score)
        if not keeps_copies(self._build):
            return
        stored, beats, (is_asked, neuron) = self._stored, self._reader.beats, self._next_neuron()
        m.submodules.transposer = transposer = self._transposer
        connect_while(m, self._sum_all.active, self.fields, stored.sums)
        connect_while(m, self._sum_all.active, beats, transposer.beats)
        connect_while(m, self._spread.active, beats, stored.beats)
        m.d.comb += [
            *send(transposer.neurons, is_asked & self._set_cursors.active, neuron=neuron),
            *send(stored.lookups, is_asked & is_scoring & self._is_stored, neuron=neuron),
            self._is_stored.eq(transposer.is_ordered),
        ]
        with m.If(self._is_stored):
            connect(m, stored.fields, flipped(self.to_score))

    def _choose(self, m: Module) -> None:
        queue, emptying = self._queue, self._emptying
        picker, allocator = self._picker, self._allocator
        m.submodules.picker, m.submodules.allocator = picker, allocator
        m.submodules.emptying = emptying
        bids, winners = self.bids, picker.winners
        connect(m, winners, allocator.winners)
        connect(m, allocator.taken, flipped(self.cleared))
        withdrawn = Mux(winners.valid, winners.payload.neuron, emptying.x)
        m.d.comb += [
            *send(
                queue.updates,
                bids.valid | emptying.valid | (winners.valid & self.ranks),
                label=Mux(bids.valid, bids.payload.neuron, withdrawn),
                value=Mux(bids.valid, bids.payload.value, 0),
                is_present=bids.valid,
            ),
            emptying.advance.eq(emptying.valid),
            picker.start.eq(self._pick.start),
            picker.restart.eq(self._ticks.starts),
            picker.ranks.eq(self.ranks),
            picker.size.eq(self.size),
            picker.last_neuron.eq(self._last_neuron),
            picker.head.eq(queue.head.label),
            picker.queue_is_busy.eq(queue.busy),
            allocator.allocate.eq(self._place.start),
            allocator.forget.eq(self._ticks.starts),
            allocator.pause.eq(self.pause),
            self.switches.array_enable.eq(allocator.placement.occupied),
        ]
        m.d.sync += self.is_spent.eq(~queue.head.value.any())
