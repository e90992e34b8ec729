"""Blocks scheduled together by the second-order estimate: Part II, eqs. 46–50 and 77–81."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate_model.machines.machine import MAX_NEURONS
from foveate_model.support.quantities import require_between, require_count, require_level
from foveate_model.support.types import Floats, Ints
from foveate_sim.attention.blocks import BlockBids
from foveate_sim.attention.partition import partition
from foveate_sim.attention.priorities import AGEING, Priorities
from foveate_sim.paging.scene import Scene

# Pairs are weighed only among so many times k of the best blocks, so a visit's cost is bounded.
_SHORTLIST = 2


@dataclass(frozen=True)
class Synergy:
    """The `k` blocks that together promise most in a time `dt`: dt·Σωₐ + dt²·ΣT̂ₐᵦ."""

    k: int = 4
    dt: float = 0.5
    ageing: float = AGEING

    def __post_init__(self) -> None:
        require_count("synergy attention's k", self.k, most=MAX_NEURONS)
        require_between("synergy attention's dt", self.dt, 1e-9, 1e9)
        require_level("synergy attention's ageing", self.ageing)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        k = min(self.k, scene.capacity)
        blocks = BlockBids(Priorities(scene, self.ageing), partition(scene, scene.capacity // k))
        while True:
            shortlist = blocks.best(_SHORTLIST * k)
            pairs = self.dt * scene.synergies([blocks.neurons(block) for block in shortlist])
            chosen = team(blocks.totals[shortlist], pairs, k)
            yield (focus := blocks.focus([shortlist[place] for place in chosen]))
            blocks.refresh(focus)


def team(alone: Floats, pairs: Floats, k: int) -> list[int]:
    """Start from the first, and each time add whichever raises Σaloneₐ + Σpairsₐᵦ the most."""
    chosen, gains = [0], alone + pairs.diagonal()
    while len(chosen) < min(k, len(alone)):
        gains += pairs[chosen[-1]] + pairs[:, chosen[-1]]
        gains[chosen[-1]] = -np.inf
        chosen.append(int(gains.argmax()))
    return chosen
