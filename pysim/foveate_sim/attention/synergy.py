"""Blocks scheduled together by the second-order estimate: Part II, eqs. 46–50 and 77–81."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate_model.machines.machine import MAX_NEURONS
from foveate_model.support.options import option
from foveate_model.support.quantities import require_between, require_count, require_level
from foveate_model.support.types import Floats, Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.attention.priorities import AGEING, BlockPriorities
from foveate_sim.paging.scene import Scene

# Pairs are weighed only among so many times k of the best blocks, so a visit's cost is bounded.
_SHORTLIST = 2


@dataclass(frozen=True)
class Synergy(Mechanism):
    """The `k` blocks that together promise most in a time `dt`: dt·Σωₐ + dt²·ΣT̂ₐᵦ."""

    name, needs_partition = "synergy", True

    k: int = option(4, require_count, most=MAX_NEURONS)
    dt: float = option(0.5, require_between, least=1e-9, most=1e9)
    ageing: float = option(AGEING, require_level)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        k = min(self.k, scene.capacity)
        blocks = BlockPriorities(scene, self.ageing, scene.capacity // k)
        while True:
            shortlist = blocks.best(_SHORTLIST * k)
            pairs = self.dt * scene.fabric.synergies([blocks.neurons(x) for x in shortlist])
            chosen = best_combination(blocks.totals[shortlist], pairs, k)
            yield (focus := blocks.focus([shortlist[place] for place in chosen]))
            blocks.refresh(focus)


def best_combination(alone: Floats, pairs: Floats, k: int) -> list[int]:
    """Start from the first, and each time add whichever raises Σaloneₐ + Σpairsₐᵦ the most."""
    chosen, gains = [0], alone + pairs.diagonal()
    while len(chosen) < min(k, len(alone)):
        gains += pairs[chosen[-1]] + pairs[:, chosen[-1]]
        gains[chosen[-1]] = -np.inf
        chosen.append(int(gains.argmax()))
    return chosen
