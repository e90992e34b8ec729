"""A lattice's tables and registers, and what the host writes in them."""

from typing import cast

import numpy as np

from foveate_hdl.fabric.registers import Register
from foveate_hdl.fabric.streaming.lattice.datapath import LatticeDatapath
from foveate_hdl.fabric.streaming.topology import StreamingTopology, sign_and_size
from foveate_hdl.fabric.streaming.wide_ram import WideTable
from foveate_hdl.fabric.tables import Entries, consecutive
from foveate_model.machines.streaming.lattice import Lattice, LatticeProgram
from foveate_model.machines.streaming.lattice_rows import MOST_PASSES
from foveate_model.machines.streaming.run import StreamingRun
from foveate_model.machines.words import index_bits
from foveate_model.network.mesh import DIRECTIONS


class LatticeTopology(StreamingTopology[Lattice]):
    datapath_class = LatticeDatapath

    def _own_tables(self) -> list[WideTable]:
        machine = self.machine
        rows, cells, address = machine.rows, machine.cells, index_bits(machine.rows)
        links = dict.fromkeys(DIRECTIONS, machine.weight_bits)
        links |= {"bias": machine.bias_bits} if machine.bias_bits else {}
        neighbours = dict.fromkeys(DIRECTIONS, address)
        neighbours |= {"last_cell": index_bits(cells), "count": cells.bit_length()}
        state, span = {"state": machine.rule.state_bits}, {"first": address, "last": address}
        return [
            WideTable("row_west_state", rows, 1, state, "a copy of its first cell's state"),
            WideTable("row_east_state", rows, 1, state, "a copy of its last cell's state"),
            WideTable("row_links", rows, cells, links, "its neurons' weights and biases"),
            WideTable("row_neighbours", rows, 1, neighbours, "the rows beside it, and its size"),
            WideTable("pass_rows", MOST_PASSES, 1, span, "a pass's rows, from a whole block on"),
        ]

    def flags(self) -> dict[str, tuple[int, str]]:
        machine = self.machine
        meaning = f"1 if a descent must update this block of {machine.block_rows} rows"
        own = {"block_stale": (machine.blocks, meaning)} if machine.skips_rows else {}
        return super().flags() | own

    def registers(self) -> list[Register]:
        return [Register("passes", 7, "the passes of a sweep", range(2, MOST_PASSES + 1))]

    def settings(self, run: StreamingRun) -> dict[str, int]:
        return {"passes": len(cast(LatticeProgram, run.program).layout.passes)}

    def problem_contents(self, run: StreamingRun) -> dict[str, Entries]:
        machine, program = self.machine, cast(LatticeProgram, run.program)
        rows, layout = program.order, program.layout
        weights = sign_and_size(program.links[rows], machine.weight_bits)
        first, last = np.transpose([(span[0], span[-1]) for span in layout.passes])
        return {
            "row_links": self.tables["row_links"].entries(
                rows,
                **{way: weights[..., k] for k, way in enumerate(DIRECTIONS)},
                bias=program.placed(program.biases >> machine.bias_shift)[rows],
            ),
            "row_neighbours": self.tables["row_neighbours"].entries(
                rows,
                **{way: layout.neighbours[rows, k] for k, way in enumerate(DIRECTIONS)},
                last_cell=layout.last_cells[rows],
                count=program.counts[rows],
            ),
            "pass_rows": self.tables["pass_rows"].entries(
                np.arange(len(first)), first=first, last=last
            ),
        }

    def start_contents(self, run: StreamingRun) -> dict[str, Entries]:
        machine, program = self.machine, cast(LatticeProgram, run.program)
        rows, contents = program.order, super().start_contents(run)
        for name, cell in (
            ("row_west_state", 0),
            ("row_east_state", program.layout.last_cells[rows]),
        ):
            contents[name] = self.tables[name].entries(rows, state=run.states[rows, cell])
        if machine.skips_rows:
            flags = machine.stale_blocks(program, run.stale)
            contents["block_stale"] = consecutive(flags.astype(np.int64))
        return contents

    def edit_contents(self, run: StreamingRun) -> dict[str, Entries]:
        """A block that the last run left stale stays so."""
        blocks = np.flatnonzero(self.machine.stale_blocks(run.program, run.stale))
        return {"block_stale": (blocks, np.ones_like(blocks))}
