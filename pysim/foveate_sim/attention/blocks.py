"""Multiscale attention: Part II, §4.2, eq. 76."""

from collections.abc import Iterator
from dataclasses import dataclass

from foveate_model.machines.compatibility import refuse_options
from foveate_model.machines.machine import MAX_NEURONS
from foveate_model.support.options import option
from foveate_model.support.quantities import require_count, require_level
from foveate_model.support.types import Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.attention.priorities import AGEING, BlockPriorities
from foveate_sim.paging.scene import Scene

MAX_LEVELS = 16


@dataclass(frozen=True)
class Blocks(Mechanism):
    """The `k` blocks with the greatest total score, found through so many `levels` of totals."""

    name, needs_partition = "blocks", True

    k: int = option(1, require_count, most=MAX_NEURONS)
    levels: int = option(1, require_count, most=MAX_LEVELS)
    ageing: float = option(AGEING, require_level)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        if (machine := scene.machine).mesh is not None:
            remedy = f"drop k, or use crossbar:{machine.cells}"
            refuse_options(f"{machine} holds one block, so it", remedy, k=self.k > 1)
        k = min(self.k, scene.capacity)
        blocks = BlockPriorities(scene, self.ageing, scene.capacity // k, self.levels)
        while True:
            yield (focus := blocks.focus(blocks.best(k)))
            blocks.refresh(focus)
