"""A torus's own units, joined: its window, rows, bids, searches and line phase."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import connect, flipped

from foveate_hdl.fabric.focus import Focus
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.torus.axis import WindowAxis
from foveate_hdl.fabric.torus.blocks import BlockScores
from foveate_hdl.fabric.torus.lines import LINES, LineSettler, LineWeigher
from foveate_hdl.fabric.torus.outputs import PERIOD, OutputBanks
from foveate_hdl.fabric.torus.priorities import BankedPriorities, PriorityStore, RecordedPriorities
from foveate_hdl.fabric.torus.roll import RollSearch
from foveate_hdl.fabric.torus.rows import MeshRows, mesh_address
from foveate_hdl.fabric.torus.scans import CellScan, MeshScan
from foveate_hdl.fabric.torus.target import WindowTarget
from foveate_hdl.lib.logic import times
from foveate_hdl.lib.steps import Step
from foveate_hdl.lib.streams import connect_while, fields_of, fill, merge, send
from foveate_model.machines.latencies import TorusLatencies
from foveate_model.network.mesh import DIRECTIONS


class TorusFocus(Focus):
    """The focus of a torus, which is a window on its mesh.

    A visit can change only the scores of the window and its border, so a refresh scans just those.
    With banks, a run begins by copying every output into them. With a line phase it begins by
    settling every line and working out every weight, and each visit ends by doing so for its own.
    """

    @staticmethod
    def latencies(rows: RowFormat, reads: Mapping[str, int]) -> TorusLatencies:
        build, store, read = rows.build, _priority_store(rows), reads["neuron"]
        return TorusLatencies(
            bank_period=PERIOD if rows.lanes > 1 else None,
            scan=MeshScan.latency,
            listing=CellScan.latency,
            rows=MeshRows.latency(rows, read),
            write_pause=MeshRows.write_pause(build),
            bids=store.latency(rows),
            block_totals=BlockScores.latency(rows),
            block_search=BlockScores.search_latency(build),
            roll_reads=_roll_reads(rows),
            roll_lines=RollSearch.lines(build.machine.shape[1]),
            roll_search=RollSearch.latency(_roll_reads(rows), store.total_latency(rows, read)),
            move=WindowAxis.latency,
            line_settling=LineSettler.latency,
            settling_pause=_settling_pause(rows, read),
            line_weights=LineWeigher.latency(reads.get("share", 0)),
        )

    def address(self, neuron: Any) -> Any:
        return mesh_address(self._build, neuron)

    def _make_parts(self) -> None:
        rows, machine, neurons, ticks = self._rows, self._build.machine, self._neurons, self._ticks
        self._axes = [WindowAxis(axis) for axis in machine.axes]
        self._mesh, self._cells = MeshScan(machine), CellScan(machine)
        self._reader = MeshRows(
            rows,
            read_latency=neurons.latency,
            settling_pause=_settling_pause(rows, neurons.latency),
        )
        self._store = store = _priority_store(rows)(rows, neurons.latency)
        self._blocks, self._target = BlockScores(rows), WindowTarget(rows)
        self._roll = RollSearch(
            rows, reads=_roll_reads(rows), total_latency=store.total_latency(rows, neurons.latency)
        )
        self._wiring = neurons.serve(self._reader.neuron_table)
        if isinstance(store, RecordedPriorities):
            self._wiring += neurons.serve(store.neuron_table)

        self._may_roll = Signal(name="may_roll")
        self._copy = self._pass("copy", ticks.is_fresh)
        self._settle_all = self._pass("settle_all", ticks.is_fresh)
        self._reweigh_all = self._pass("reweigh_all", ticks.is_fresh)
        self._erase = self._pass("erase", self.ranks & ticks.is_fresh)
        self._score = self._pass("score", self.ranks & (ticks.rebids_all | self.visiting))
        self._search = Step(Signal(name="search"), self._blocks.busy | self._roll.busy, self.ranks)
        self._weigh = Step(Signal(name="weigh"), self._target.busy, self._may_roll)
        self._move = Step(Signal(name="move"), self._axes[0].busy, self.visiting)
        self._swap = self._pass("swap", self.visiting)
        self._settle = self._pass("settle", self.visiting)
        self._reweigh = self._pass("reweigh", self.visiting)
        has_lines = self._build.line_phase
        self.steps = {
            "score": [
                *[self._copy] * (rows.lanes > 1),
                *[self._settle_all, self._reweigh_all] * has_lines,
                self._erase,
                self._score,
            ],
            "choose": [self._search, self._weigh],
            "swap": [self._move, self._swap],
            "read": [self._settle, self._reweigh] * has_lines,
        }
        if has_lines:
            self._make_line_phase()

    def _make_line_phase(self) -> None:
        neurons, shares = self._neurons, self._tables["share"]
        self._settler, self._weigher = LineSettler(self._rows), LineWeigher(self._rows, shares)
        self._wiring += shares.serve(self._weigher.share_table)

        far_ends, pixels = self._settler.far_ends, self._settler.pixels
        weights = self._weigher.weights
        end, pixel, directions = far_ends.payload, pixels.payload, list(DIRECTIONS.values())
        for slot, (across, down) in enumerate(directions):
            opposite = {LINES[directions.index((-across, -down))]: end.line}
            neurons.write(far_ends.valid & (end.slot == slot), self.address(end.neuron), **opposite)
        neurons.write(far_ends.valid, self.address(end.neuron), stale=1)
        own = dict(zip(LINES, pixel.lines, strict=True))
        neurons.write(pixels.valid, self.address(pixel.neuron), **own)
        neurons.write(pixels.valid & pixel.has_moved, self.address(pixel.neuron), stale=1)
        neurons.write(weights.valid, self.address(weights.payload.neuron), **fields_of(weights))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        units = {
            "mesh_scan": self._mesh,
            "cell_scan": self._cells,
            "rows": self._reader,
            "bids": self._store,
            "blocks": self._blocks,
        }
        x, y = self._axes
        m.submodules.x, m.submodules.y = x, y
        for name, unit in (units | {"roll": self._roll, "target": self._target}).items():
            m.submodules[name] = unit
            connect(m, x.state, unit.x)
            connect(m, y.state, unit.y)
        m.d.comb += self._wiring
        self._place_window(m)
        self._read_rows(m)
        self._rank(m)
        if self._rows.lanes > 1:
            self._bank_outputs(m)
        lines = self._settle_lines(m) if self._build.line_phase else []
        m.d.comb += self.busy.eq(Cat(unit.busy for unit in (*units.values(), *lines)).any())
        return m

    def _place_window(self, m: Module) -> None:
        settings, switches, target, (x, y) = self._settings, self.switches, self._target, self._axes
        m.d.comb += [
            *(axis.move.eq(self._move.start) for axis in (x, y)),
            *(axis.forget.eq(self._ticks.starts) for axis in (x, y)),
            Cat(x.target, y.target).eq(Cat(target.target_x, target.target_y)),
            x.length.eq(settings.width),
            y.length.eq(settings.height),
            Cat(x.periodic, y.periodic).eq(settings.periodic),
            switches.array_column_enable.eq(x.state.enables),
            switches.array_row_enable.eq(y.state.enables),
            switches.array_column_join.eq(x.state.joins),
            switches.array_row_join.eq(y.state.joins),
            switches.parities.eq(Cat(x.state.odd, y.state.odd)),
        ]
        m.d.sync += self.size.eq(times(x.state.span, y.state.span))

    def _read_rows(self, m: Module) -> None:
        """With a line phase any weight may have changed, so a swap reads every cell's row."""
        mesh, cells, reader = self._mesh, self._cells, self._reader
        rebids_all = self._ticks.rebids_all
        merge(m, [mesh.requests, cells.requests], reader.requests)
        connect(m, reader.beats, flipped(self.beats))
        begins = self._copy.start | self._settle_all.start | self._reweigh_all.start
        m.d.comb += [
            mesh.list_all.eq(begins | (self._score.start & rebids_all)),
            mesh.list_border.eq(self._reweigh.start | (self._score.start & ~rebids_all)),
            cells.list_all.eq(self._settle.start | (self._swap.start & self._build.line_phase)),
            cells.list_touched.eq(self._swap.start),
            reader.is_swapping.eq(self._swap.active),
            reader.is_scoring.eq(self._score.active),
            reader.is_settling.eq(self._settle_all.active | self._settle.active),
            reader.was_visited.eq(self.visiting),
            reader.pause.eq(self.pause),
        ]

    def _rank(self, m: Module) -> None:
        store, blocks, roll, target = self._store, self._blocks, self._roll, self._target
        connect_while(m, self._score.active, self.fields, self.to_score)
        connect(m, flipped(self.bids), store.bids)
        connect(m, store.changes, blocks.changes)
        connect(m, roll.totals, store.totals)
        m.d.comb += [
            store.is_fresh.eq(self._ticks.is_fresh),
            blocks.erase.eq(self._erase.start),
            blocks.search.eq(self._search.start),
            roll.search.eq(self._search.start & self._may_roll),
            *fill(target.block, x=blocks.best_x, y=blocks.best_y, total=blocks.best_total),
            *fill(target.roll, x=roll.best_x, y=roll.best_y, total=roll.best_total),
            target.jump.eq(self._settings.jump),
            target.ranks.eq(self.ranks),
            target.may_roll.eq(self._may_roll),
            target.restart.eq(self._ticks.starts),
            target.moves.eq(self._move.start),
            target.weigh.eq(self._weigh.start),
        ]
        m.d.sync += self.is_spent.eq(~blocks.best_total.any())
        with m.If(self._ticks.starts):
            m.d.sync += self._may_roll.eq(0)
        with m.Elif(self._move.start):
            rolling = self._build.machine.fabric_attentions.index("rolling")
            m.d.sync += self._may_roll.eq(self._settings.attention == rolling)

    def _bank_outputs(self, m: Module) -> None:
        m.submodules.outputs = banks = OutputBanks(self._build)
        connect(m, self._reader.neighbours, banks.reads)
        beats, result, stores = self._reader.beats, self.results.payload, self.results.valid
        row, x_bits = beats.payload.row, len(banks.writes.payload.x)
        neuron = Mux(stores, result.neuron, row.neuron)
        m.d.comb += send(
            banks.writes,
            stores | (self._copy.active & beats.valid),
            x=neuron[:x_bits],
            y=neuron[x_bits:],
            word=Mux(stores, Cat(result.v, result.has_moved), Cat(row.record.v, 0)),
        )

    def _settle_lines(self, m: Module) -> list[Any]:
        """Gives the line phase's units."""
        settler, weigher, beats = self._settler, self._weigher, self._reader.beats
        m.submodules.settler, m.submodules.weigher = settler, weigher
        connect_while(m, self._reader.is_settling | self._score.active, beats, settler.beats)
        connect_while(m, self._reweigh_all.active | self._reweigh.active, beats, weigher.beats)
        m.d.comb += [
            settler.is_settling.eq(self._reader.is_settling),
            settler.gain.eq(self._ticks.gain),
            settler.sharpness.eq(self._settings.sharpness),
            settler.line_cost.eq(self._settings.line_cost),
            self.line_score.eq(settler.line_score),
            self.lines_settle.eq(self._settle.start),
        ]
        m.d.sync += self.line_moved.eq(settler.far_ends.valid & self._settle.active)
        return [settler, weigher]


def _priority_store(rows: RowFormat) -> type[PriorityStore]:
    return RecordedPriorities if "bid" in rows.neurons.columns else BankedPriorities


def _roll_reads(rows: RowFormat) -> int:
    return rows.build.machine.shape[0] // _priority_store(rows).run_length(rows)


def _settling_pause(rows: RowFormat, read_latency: int) -> int:
    """The next row is then read on the clock after this one's lines are written."""
    return MeshRows.memory_latency(rows, read_latency) + LineSettler.latency - 1
