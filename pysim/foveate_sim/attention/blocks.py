"""Multiscale attention: Part II, §4.2, eq. 76."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate_model.machines.machine import MAX_NEURONS
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_level
from foveate_model.support.types import Ints
from foveate_sim.attention.partition import Partition, partition
from foveate_sim.attention.priorities import AGEING, Priorities
from foveate_sim.attention.ranking import Groups, Tournament
from foveate_sim.paging.fabric_model import AT_REST
from foveate_sim.paging.kwta import winners
from foveate_sim.paging.scene import Scene

MAX_LEVELS = 16


class BlockBids:
    """The total bid of each block, and of each group of blocks on the levels above."""

    def __init__(self, bids: Priorities, blocks: Partition, levels: int = 1) -> None:
        self._bids, self._levels = bids, [Groups(blocks.membership, bids.values)]
        for _ in range(levels - 1):
            blocks = blocks.coarser()
            self._levels.append(Groups(blocks.membership, self._levels[-1].totals))
        self._queue = Tournament(self._levels[-1].totals)
        self.totals, self.neurons = self._levels[0].totals, self._levels[0].members

    def refresh(self, visited: Ints) -> None:
        changed = self._bids.refresh(visited)
        for level in self._levels:
            changed = level.update(changed)
        self._queue.update(changed)

    def best(self, k: int) -> list[int]:
        """The k best of the top level, then the k best among their members, and so on down."""
        chosen: list[int] = self._queue.best(k).tolist()
        for upper, lower in zip(self._levels[:0:-1], self._levels[-2::-1], strict=True):
            members = np.sort(np.concatenate([upper.members(group) for group in chosen]))
            chosen = members[winners(lower.totals[members].tolist(), k)].tolist()
        return chosen

    def focus(self, blocks: list[int]) -> Ints:
        if self._bids.are_spent(self.totals[blocks[0]]):
            return AT_REST
        return np.concatenate([self.neurons(block) for block in blocks])


@dataclass(frozen=True)
class Blocks:
    """The `k` blocks with the greatest total score, found through so many `levels` of totals."""

    k: int = 1
    levels: int = 1
    ageing: float = AGEING

    def __post_init__(self) -> None:
        require_count("blocks attention's k", self.k, most=MAX_NEURONS)
        require_count("blocks attention's levels", self.levels, most=MAX_LEVELS)
        require_level("blocks attention's ageing", self.ageing)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        if scene.machine.kind == "torus" and self.k > 1:
            raise InputError(
                f"{scene.machine} holds one block, not {self.k}; "
                f"drop k, or use crossbar:{scene.machine.cells}"
            )
        k = min(self.k, scene.capacity)
        bids = Priorities(scene, self.ageing)
        blocks = BlockBids(bids, partition(scene, scene.capacity // k), self.levels)
        while True:
            yield (focus := blocks.focus(blocks.best(k)))
            blocks.refresh(focus)
