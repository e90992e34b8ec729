"""A lattice's memories and cells, and the way that a row takes through them."""

from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal

from foveate_hdl.fabric.streaming.datapath import STATES, Datapath, drive
from foveate_hdl.fabric.streaming.lattice.cosm import CosmCell
from foveate_hdl.fabric.streaming.lattice.hopfield import NOISE_STAGE, HopfieldCell
from foveate_hdl.fabric.streaming.lattice.scanner import ISSUE_CLOCKS, RowScanner
from foveate_hdl.fabric.streaming.noise import NOISE_CLOCKS, connect_noise, random_word
from foveate_hdl.fabric.streaming.stages import SELECT_CLOCKS, selected
from foveate_hdl.fabric.streaming.wide_ram import READ_CLOCKS, WideRam
from foveate_hdl.lib.pipeline import delayed
from foveate_hdl.lib.verilog import add_copies
from foveate_model.machines.streaming.lattice import SCAN_CLOCKS, Lattice
from foveate_model.machines.streaming.rules import COSM, HOPFIELD
from foveate_model.machines.words import index_bits
from foveate_model.network.mesh import DIRECTIONS

_CELLS: dict[object, Any] = {HOPFIELD: HopfieldCell, COSM: CosmCell}
_OPERANDS = 1 + READ_CLOCKS
"""The clocks from a row's issue until its operands reach the cells."""

assert ISSUE_CLOCKS + READ_CLOCKS + 1 == SCAN_CLOCKS


class LatticeDatapath(Datapath):
    """Each clock reads a row and the one to its south. The one to its north was the last south.

    Where it was not, the rows wait a clock while it is fetched. The states at each row's two edges
    are also kept apart, for the next strip or the other end of a ring.
    """

    passes: Signal
    block_stale: Any

    def __init__(self, machine: Lattice, *others: Any) -> None:
        self._machine = machine
        super().__init__(machine, *others)
        self._issues = Signal(name="issues")
        self._fetches = Signal(name="fetches")
        self._row = Signal(index_bits(machine.rows), name="issued_row", reset_less=True)
        self._entry: Any = Signal(
            self._tables["row_neighbours"].layout.elem_shape, name="entry", reset_less=True
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.scanner = scanner = RowScanner(machine)
        self._pace(m, scanner, self._issue(m, scanner))
        cells = [_CELLS[machine.rule](machine) for _ in range(machine.cells)]
        levels = Signal.like(self.levels, name="cell_levels", reset_less=True)
        with m.If(self._fetches):
            m.d.sync += levels.eq(self.levels)
        add_copies(m, platform, "cell", cells)
        m.d.comb += [cell.levels.eq(levels) for cell in cells]
        is_last = self._stream(m, cells)
        if machine.skips_rows:
            wait = _OPERANDS + NOISE_STAGE - NOISE_CLOCKS
            advance = delayed(m, self._issues, "draws", wait, resets=True)
            connect_noise(m, cells, self.generator_seed, advance, levels.noise)
            self._mark(m, scanner, [cell.changed for cell in cells], is_last)
        else:
            seed = self.generator_seed
            word = random_word(m, seed.valid, seed.word, self.begins)
            angle = delayed(m, word[: len(cells[0].angle)], "angle", _OPERANDS)
            m.d.comb += [cell.angle.eq(angle) for cell in cells]
        return m

    def _issue(self, m: Module, scanner: RowScanner) -> Any:
        """Look up each row's neighbours, and hold it for any fetch. Gives the end of each pass."""
        front, advance = Module(), ~self._fetches
        m.submodules.front = EnableInserter(advance)(front)
        m.d.comb += scanner.advance.eq(advance)
        table = self._memory(m, "row_neighbours", scanner.row, reads=advance)
        entry = table.data[0][0]
        valid = delayed(front, scanner.valid, "valid", READ_CLOCKS, resets=True)
        was_valid = delayed(front, valid, "was_valid", resets=True)
        front.d.sync += self._row.eq(delayed(front, scanner.row, "row", READ_CLOCKS))
        front.d.sync += self._entry.eq(entry)
        follows = was_valid & (entry.north == self._entry.south)
        m.d.sync += self._fetches.eq(advance & valid & ~follows)
        m.d.comb += self._issues.eq(was_valid & advance)
        return delayed(front, scanner.ends, "ends", READ_CLOCKS + 1, resets=True)

    def _pace(self, m: Module, scanner: RowScanner, ends: Any) -> None:
        """Begin each pass once the last has had its pause."""
        machine = self._machine
        over = short = delayed(m, ends, "paused", machine.pause(descends=False) - 1, resets=True)
        if machine.skips_rows:
            more, skips = machine.pause(True) - machine.pause(False), self.levels.descends
            over = short & ~skips | delayed(m, short & skips, "marked", more, resets=True)
            m.d.comb += [scanner.skips.eq(skips), self.is_settled.eq(scanner.is_settled)]
        goes_on = delayed(m, over & ~scanner.is_last_pass, "goes_on", resets=True)
        spans = self._memory(m, "pass_rows", scanner.next_pass)
        m.d.comb += [
            self.finished.eq(over & scanner.is_last_pass),
            scanner.begins.eq(self.begins | goes_on),
            scanner.passes.eq(self.passes),
            scanner.span.eq(spans.data[0][0]),
        ]

    def _stream(self, m: Module, cells: list[Any]) -> Any:
        """From the memories through the cells and back. Gives each written row's last cell."""
        machine, entry, latency = self._machine, self._entry, self._machine.cell_clocks
        row = delayed(m, Mux(self._issues, self._row, self.host_row), "own_row")
        south_row = delayed(m, Mux(self._fetches, entry.north, entry.south), "south_row")
        states = self._memory(m, STATES, row, south_row, is_written=True)
        links = self._memory(m, "row_links", delayed(m, self._row, "links_row")).data[0]
        # The west edge of a row is the east neighbour of another.
        west_edges = self._edges(m, "row_west_state", entry.east)
        east_edges = self._edges(m, "row_east_state", entry.west)

        own, south = ([item.state for item in data] for data in states.data)
        north = [delayed(m, state, f"north_{k}") for k, state in enumerate(south)]
        last_cell = delayed(m, entry.last_cell, "last_cell", _OPERANDS - 1)
        is_last = delayed(m, self._one_hot(last_cell), "is_last")
        for k, cell in enumerate(cells):
            beside = south if k % 2 else north
            west = beside[k - 1] if k else east_edges.data[0][0].state
            east = west_edges.data[0][0].state
            east = Mux(is_last[k], east, beside[k + 1]) if k + 1 < len(cells) else east
            operands = zip(cell.neighbours, (west, east, north[k], south[k]), strict=True)
            m.d.comb += [cell.own.eq(own[k]), *(port.eq(state) for port, state in operands)]
            m.d.comb += [
                port.eq(links[k][x]) for port, x in zip(cell.weights, DIRECTIONS, strict=True)
            ]
            if machine.bias_bits:
                m.d.comb += cell.bias.eq(links[k].bias)

        valid = delayed(m, self._issues, "updates", _OPERANDS + latency - 1, resets=True)
        target = delayed(m, self._row, "updated_row", _OPERANDS + latency - 1)
        m.d.comb += drive(states.write, valid, target, Cat(cell.update for cell in cells))
        written, bits = states.written, machine.rule.state_bits
        is_written = delayed(m, valid, "is_written", resets=True)
        m.d.comb += drive(self.written, is_written, written.row, written.data)
        m.d.comb += self.count.eq(delayed(m, entry.count, "neurons", _OPERANDS + latency))
        m.d.comb += self.host_states.eq(states.data[0])

        last_cell = delayed(m, last_cell, "last_written", latency)
        is_last = delayed(m, self._one_hot(last_cell), "was_last")
        updates = [written.data.word_select(k, bits) for k in range(len(cells))]
        m.d.comb += drive(west_edges.write, is_written, written.row, updates[0])
        m.d.comb += drive(
            east_edges.write,
            delayed(m, is_written, "edge_valid", SELECT_CLOCKS, resets=True),
            delayed(m, written.row, "edge_row", SELECT_CLOCKS),
            selected(m, [*zip(is_last, updates, strict=True)], "east_edge"),
        )
        return is_last

    def _edges(self, m: Module, name: str, row: Any) -> WideRam:
        return self._memory(m, name, delayed(m, row, f"{name}_row"), is_written=True)

    def _one_hot(self, cell: Any) -> Any:
        return Cat(cell == k for k in range(self._machine.cells))

    def _mark(self, m: Module, scanner: RowScanner, changed: list[Any], is_last: Any) -> None:
        """In a descent, a change makes the rows beside it stale. The host sets the first flags."""
        machine, load = self._machine, self.block_stale
        wait, within = (
            _OPERANDS + machine.cell_clocks + SELECT_CLOCKS,
            index_bits(machine.block_rows),
        )
        valid = delayed(m, self._issues & self.levels.descends, "may_mark", wait, resets=True)
        anywhere = selected(m, [(bit, 1) for bit in changed], "changed")
        changes = {
            "west": delayed(m, changed[0], "west_changed", SELECT_CLOCKS),
            "east": selected(m, [*zip(is_last, changed, strict=True)], "east_changed"),
            "north": anywhere,
            "south": anywhere,
        }
        sources = [
            (valid & change, delayed(m, self._entry[way][within:], f"{way}_block", wait))
            for way, change in changes.items()
        ]

        def flags(name: str, sources: list[tuple[Any, Any]]) -> Any:
            each = (Cat(on & (block == k) for on, block in sources) for k in range(machine.blocks))
            return delayed(m, Cat(bits.any() for bits in each), name, resets=True)

        loaded, is_set = (
            flags("loaded", [(load.valid, load.index)]),
            delayed(m, load.word[0], "set"),
        )
        m.d.comb += scanner.clears.eq(loaded)
        m.d.comb += scanner.marks.eq(flags("marks", sources) | Mux(is_set, loaded, 0))
