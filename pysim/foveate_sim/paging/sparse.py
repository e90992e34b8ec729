"""The model of a machine with a fabric: a sparse network in memory, and an array behind a port."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import Format, outputs, quantised
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels import paging
from foveate_sim.kernels.paging import NO_CELL, Links
from foveate_sim.paging.allocation import CellAllocation
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell, FabricModel, Score

_KEPT = ("u", "v", "scores", "is_stale")


@dataclass(frozen=True)
class Hardware:
    """The array and its placement policy, the number format, and the rule for scores."""

    allocation: CellAllocation
    array: ArrayModel
    numbers: Format
    score: Score


class SparseFabricModel(FabricModel):
    """Pages a mapped problem, starting from its network's state `u`.

    A score goes stale only when its neuron changes, or a neighbour's output does, or the gain.
    The `array` has the `links`, and a neuron of `residents` in each cell, which may be `is_new`.
    """

    lines: Floats | None = None

    def __init__(self, mapping: MachineMapping, hardware: Hardware, u: Floats, gain: float) -> None:
        self._mapping, self._hardware = mapping, hardware
        self._numbers, self.array = hardware.numbers, hardware.array
        numbers, cells = hardware.numbers, hardware.allocation.cells
        couplings, size = mapping.couplings, mapping.size
        u = quantised(mapping.paged(u), numbers.state)
        super().__init__(mapping.problem, mapping.machine, u, np.empty(size))
        self.capacity = cells
        self.set_levels(gain, 0.0)
        self.v[:] = outputs(u, self.gain, mapping.shape, numbers)
        self.network = Links(
            couplings.indptr.astype(np.uint32),
            couplings.indices.astype(np.uint32),
            quantised(couplings.data, numbers.weight),
            quantised(mapping.biases, numbers.state),
        )
        self._last_sent = self.network.weights
        degrees = np.diff(couplings.indptr)
        rows = np.arange(size).repeat(degrees)
        self._is_wired = hardware.allocation.wires(rows, couplings.indices)
        room = min(cells * int(degrees.max(initial=0)), couplings.nnz)
        starts, columns = np.zeros(cells + 1, np.uint32), np.zeros(room, np.uint32)
        self.links = Links(starts, columns, np.zeros(room), np.zeros(cells))
        self.residents, self.is_new = np.full(cells, NO_CELL), np.zeros(cells, dtype=np.bool_)
        self._cell_of = np.full(size, NO_CELL)

    @cached_property
    def couplings(self) -> csr_array:
        starts, columns, weights, _ = self.network
        return csr_array((weights, columns, starts), shape=(len(self.u),) * 2)

    def set_levels(self, gain: float, noise: float) -> None:
        numbers = self._numbers
        super().set_levels(
            quantised(gain, numbers.level).item(), quantised(noise, numbers.noise).item()
        )

    def set_bids(self, neurons: Ints, values: Floats) -> None:
        super().set_bids(neurons, quantised(values, self._numbers.bid))

    def _evaluate(self, neurons: Ints) -> None:
        state = self.u, self.v
        paging.score(self.network, state, neurons, self._rule, self._numbers, self.scores)

    @property
    def _rule(self) -> tuple[float, int, bool]:
        return self.gain, self._mapping.shape, self._hardware.score == "rate"

    def synergies(self, blocks: Sequence[Ints]) -> Floats:
        neurons, pairs = np.concatenate(blocks), np.zeros((len(blocks), len(blocks)))
        block_of, moves = self._shortlist
        block_of[neurons] = np.arange(len(blocks)).repeat([len(block) for block in blocks])
        state, rule, numbers = (self.u, self.v), self._rule, self._numbers
        paging.sum_pair_terms(self.network, state, neurons, rule, numbers, block_of, moves, pairs)
        block_of[neurons] = -1
        self.cost.scores += len(neurons)
        return pairs

    @cached_property
    def _shortlist(self) -> tuple[Ints, Floats]:
        return np.full(len(self.u), -1), np.zeros(len(self.u))

    def release(self) -> None:
        super().release()
        del self._is_wired, self._last_sent, self._cell_of

    def cached_scores(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in _KEPT}
        return {"rule": self._rule, "rows": self._fingerprints(), **arrays}

    def restore_scores(self, memory: Mapping[str, Any]) -> None:
        """Only the rows that an edit has changed need new scores."""
        if memory.get("rule") == self._rule and len(memory["u"]) == len(self.u):
            for name in _KEPT:
                getattr(self, name)[:] = memory[name]
            self.is_stale |= ~np.isclose(memory["rows"], self._fingerprints(), rtol=1e-9, atol=1e-9)

    def _fingerprints(self) -> Floats:
        """Each neuron's field at an arbitrary point, which changes with any entry of its row."""
        point = np.sqrt(np.arange(len(self.u)) % 1021 + 2.0) / 32
        fields: Floats = self.couplings @ point + self.network.biases
        return fields

    def swap(self, focus: Ints) -> None:
        residents, cell_of, is_new = self.residents, self._cell_of, self.is_new
        placement, self._cells, turns = self._hardware.allocation.allocate(focus, cell_of)
        self._focus = placement[self._cells]
        paging.update_residents(placement, residents, cell_of, is_new)
        (loaded,) = is_new.nonzero()
        self.array.load(loaded, self.u[residents[loaded]])
        self.cost.words += len(loaded) + paging.connect(
            self.network,
            self._is_wired,
            self._last_sent,
            self.v,
            residents,
            cell_of,
            is_new,
            self._numbers.state,
            self.links,
        )
        self.array.connect(self.links, self._cells, self._focus, turns)

    def relax(self, dwell: Dwell) -> None:
        self.cost.updates += self.array.run(dwell) * len(self._cells)

    def read_back(self) -> None:
        u, v = self.array.sample(self._cells)
        if self._numbers.state.scale:
            u, v = quantised(u, self._numbers.state), quantised(v, self._numbers.output)
        paging.store(self.network, self._focus, (u, v), (self.u, self.v), self._worklist)
        self.cost.words += 2 * len(self._cells)

    def state(self) -> Floats:
        return self._mapping.state(self.v, self.gain, self.lines)
