"""The bit-exact model of a streaming machine, which also counts its clocks."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.streaming.lattice import Lattice, LatticeProgram
from foveate_model.machines.streaming.lattice_rows import EAST, NORTH, SOUTH, WEST
from foveate_model.machines.streaming.machine import FINISH_CLOCKS, START_CLOCKS
from foveate_model.machines.streaming.program import StreamingProgram
from foveate_model.machines.streaming.rules import COSM, HOPFIELD
from foveate_model.machines.streaming.run import StreamingRun
from foveate_model.machines.streaming.ticks import Tick
from foveate_model.network.schedule import MAX_CYCLES
from foveate_model.support.types import Bools, Ints
from foveate_sim.kernels.streaming import PlacedNetwork, cosm_sweeps, hopfield_sweeps

_KERNELS = {HOPFIELD: hopfield_sweeps, COSM: cosm_sweeps}
_LINKS_A_CALL = 10_000_000


class StreamingModel:
    """A run's `states`, by row, and its `counters`, which `advance` moves on."""

    def __init__(self, run: StreamingRun) -> None:
        self.run, self._network, self._generators = run, _placed(run.program), run.seeds
        self.states: Any = run.states.astype(np.int16)
        self.counters = {"sweeps": 0, "visits": 0, "updates": 0}
        self.counters["clocks"] = START_CLOCKS + FINISH_CLOCKS
        self._blocks = _StaleBlocks(run) if run.machine.skips_rows else None

    @property
    def stale(self) -> Bools:
        """The rows that a further descent would begin with."""
        return self._blocks.rows() if self._blocks else self.run.stale

    def advance(self, most_sweeps: int = MAX_CYCLES) -> Iterator[Ints]:
        """Run to the end, some sweeps at a time. After each time, give the rows of the last."""
        program = self.run.program
        work = program.weights.nnz + program.neurons.size
        most = min(max(_LINKS_A_CALL // work, 1), most_sweeps)
        for tick in self.run.ticks:
            if self._blocks and tick.descends:
                yield from self._descend(tick, self._blocks)
                continue
            for made in range(0, tick.sweeps, most):
                sweeps = min(most, tick.sweeps - made)
                self._update(tick, program.order, sweeps)
                self.counters["sweeps"] += sweeps
                self.counters["clocks"] += sweeps * program.sweep_clocks
                if self._blocks:
                    self._blocks.mark(program.order)
                yield program.order

    def _descend(self, tick: Tick, blocks: "_StaleBlocks") -> Iterator[Ints]:
        for _ in range(tick.sweeps):
            updated = []
            for span in blocks.layout.passes:
                updated.append(rows := blocks.take(span))
                before = self.states[rows]
                self._update(tick, rows, 1)
                blocks.mark_neighbours(rows, self.states[rows] != before)
                self.counters["clocks"] += blocks.machine.pass_clocks(blocks.layout, rows, True)
            self.counters["sweeps"] += 1
            yield np.concatenate(updated)
            if not blocks.flags.any():
                return

    def _update(self, tick: Tick, rows: Ints, sweeps: int) -> None:
        machine = self.run.machine
        levels = tuple(tick.levels[name] for name in machine.level_bits)
        memory = self._generators, self.states.reshape(-1)
        _KERNELS[machine.rule](self._network, machine.arithmetic, levels, rows, sweeps, *memory)
        self.counters["visits"] += sweeps * len(rows)
        self.counters["updates"] += sweeps * int(self.run.program.counts[rows].sum())


class _StaleBlocks:
    """A lattice's flags: the blocks of rows next to which something has changed."""

    def __init__(self, run: StreamingRun) -> None:
        self.machine, self.layout = (
            cast(Lattice, run.machine),
            cast(LatticeProgram, run.program).layout,
        )
        self.flags = self.machine.stale_blocks(run.program, run.stale)

    def rows(self) -> Bools:
        return self.flags[np.arange(len(self.layout.neurons)) // self.machine.block_rows]

    def take(self, span: range) -> Ints:
        rows = np.arange(span.start, span.stop)
        blocks = rows // self.machine.block_rows
        stale: Ints = rows[self.flags[blocks]]
        self.flags[blocks] = False
        return stale

    def mark(self, rows: Ints) -> None:
        self.flags[rows // self.machine.block_rows] = True

    def mark_neighbours(self, rows: Ints, changed: Bools) -> None:
        neighbours, last_cells = self.layout.neighbours[rows], self.layout.last_cells[rows]
        self.mark(neighbours[changed.any(axis=1)][:, [NORTH, SOUTH]])
        self.mark(neighbours[changed[:, 0], WEST])
        self.mark(neighbours[changed[np.arange(len(rows)), last_cells], EAST])


def _placed(program: StreamingProgram) -> PlacedNetwork:
    links, places, size = program.weights.tocoo(), program.places, program.neurons.size
    by_place = csr_array((links.data, (places[links.row], places[links.col])), shape=(size, size))
    return PlacedNetwork(
        program.neurons.shape[1],
        by_place.indptr.astype(np.uint32),
        by_place.indices.astype(np.uint32),
        by_place.data.astype(np.int16),
        program.placed(program.biases).ravel(),
        program.placed(program.scales).ravel(),
    )
