"""The priority of each neuron and each block: its score, and under noise its wait as well."""

import math

import numpy as np

from foveate_model.machines.words import WAIT_BITS
from foveate_model.support.types import Ints
from foveate_sim.attention.partition import partition
from foveate_sim.attention.ranking import GroupTotals, Tournament
from foveate_sim.paging.fabric_model import AT_REST
from foveate_sim.paging.kwta import winners
from foveate_sim.paging.scene import Scene

AGEING = 1.0


class Priorities:
    """`values` holds each neuron's bid: score + ageing·σ·(sweeps since its last visit).

    Noise of deviation σ leaves some neurons with high scores however often they are visited,
    and the rest would never be annealed. A sweep is as many visits as could cover the network once.
    """

    def __init__(self, scene: Scene, ageing: float) -> None:
        self._scene, self._ageing, self._scores = scene, ageing, scene.scores()
        self.values, self._stamps = scene.fabric.bids, np.zeros(scene.size, dtype=np.int64)
        self.values[:] = self._scores
        self._sweep, self._visits = math.ceil(scene.size / scene.capacity), 0
        self._rate = ageing * scene.noise

    def refresh(self, visited: Ints) -> Ints:
        """Gives the neurons whose bids may have changed."""
        changed, rate = self._scene.refresh(), self._ageing * self._scene.noise
        self._stamps[visited] = before = self._visits // self._sweep
        self._visits += len(visited) > 0
        sweeps = self._visits // self._sweep
        if rate != self._rate or (rate and sweeps > before):
            changed = np.arange(len(self.values))
        elif rate:
            changed = np.concatenate([changed, visited])
        self._rate, waits = rate, (sweeps - self._stamps[changed]) & (1 << WAIT_BITS) - 1
        self._scene.fabric.set_bids(changed, self._scores[changed] + rate * waits)
        return changed

    def is_at_rest(self, best: float) -> bool:
        """Whether a visit would change nothing, given the best bid."""
        return not best and not self._scene.noise


class BlockPriorities:
    """The total bid of each block of up to `size` neurons, and of each group on the levels up."""

    def __init__(self, scene: Scene, ageing: float, size: int, levels: int = 1) -> None:
        self.bids, blocks = Priorities(scene, ageing), partition(scene, size)
        self._levels = [GroupTotals(blocks.membership, self.bids.values)]
        for _ in range(levels - 1):
            blocks = blocks.coarser()
            self._levels.append(GroupTotals(blocks.membership, self._levels[-1].totals))
        self._queue = Tournament(self._levels[-1].totals)
        self.totals, self.neurons = self._levels[0].totals, self._levels[0].members

    def refresh(self, visited: Ints) -> None:
        changed = self.bids.refresh(visited)
        for level in self._levels:
            changed = level.update(changed)
        self._queue.update(changed)

    def best(self, k: int) -> list[int]:
        """The k best of the top level, then the k best among their members, and so on down."""
        chosen: list[int] = self._queue.best(k).tolist()
        for upper, lower in zip(self._levels[:0:-1], self._levels[-2::-1], strict=True):
            members = np.sort(np.concatenate([upper.members(group) for group in chosen]))
            chosen = members[winners(lower.totals[members], k)].tolist()
        return chosen

    def focus(self, blocks: list[int]) -> Ints:
        """The neurons of these blocks, of which the best is first; or none, at rest."""
        if self.bids.is_at_rest(self.totals[blocks[0]]):
            return AT_REST
        return np.concatenate([self.neurons(block) for block in blocks])
