"""A window that rolls and jumps on the torus: Part II, §4.3."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate_model.machines.axis import Axis
from foveate_model.support.options import option
from foveate_model.support.quantities import require_between, require_level
from foveate_model.support.types import Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.attention.priorities import AGEING, BlockPriorities
from foveate_sim.kernels.selection import best_roll
from foveate_sim.paging.fabric_model import AT_REST
from foveate_sim.paging.scene import Scene


@dataclass(frozen=True)
class Rolling(Mechanism):
    """Roll to the best window within half a side, unless a block scores `jump` times as much."""

    name, rolls = "rolling", True

    jump: float = option(4.0, require_between, least=1e-9, most=1e9)
    ageing: float = option(AGEING, require_level)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        across, down = scene.machine.axes
        blocks = BlockPriorities(scene, self.ageing, scene.capacity)
        values = blocks.bids.values.reshape(down.neurons, across.neurons)
        span, sums = (across.span, down.span), np.zeros((2 * down.span + 1, 2 * across.span + 1))
        focus = AT_REST
        while True:
            (block,), total = blocks.best(1), -1.0
            if blocks.bids.is_at_rest(blocks.totals[block]):
                yield AT_REST
                blocks.refresh(AT_REST)
                continue
            if len(focus):
                y, x = divmod(int(focus[0]), across.neurons)
                (columns, x), (rows, y) = _reach(across, x), _reach(down, y)
                x, y, total = best_roll(values, columns, rows, span, (x, y), sums)
                focus = scene.window(columns[x], rows[y])
            if blocks.totals[block] > self.jump * total:
                focus = blocks.neurons(block)
            yield focus
            blocks.refresh(focus)


def _reach(axis: Axis, origin: int) -> tuple[Ints, int]:
    """The lines that a roll can bring into the window, and the origin's place among them."""
    first, last = origin - axis.span // 2, origin + axis.span // 2
    if not axis.wraps:
        first, last = max(first, 0), min(last, axis.last_origin)
    return np.arange(first, last + axis.span) % axis.neurons, origin - first
