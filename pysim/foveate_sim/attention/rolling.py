"""A window that rolls and jumps on the torus: Part II, §4.3."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate_model.machines.axis import Axis
from foveate_model.support.quantities import require_between, require_level
from foveate_model.support.types import Ints
from foveate_sim.attention.blocks import BlockBids
from foveate_sim.attention.partition import partition
from foveate_sim.attention.priorities import AGEING, Priorities
from foveate_sim.kernels.choosing import best_roll
from foveate_sim.paging.fabric_model import AT_REST
from foveate_sim.paging.scene import Scene


@dataclass(frozen=True)
class Rolling:
    """Roll to the best window within half a side, unless a block scores `jump` times as much."""

    jump: float = 4.0
    ageing: float = AGEING

    def __post_init__(self) -> None:
        require_between("rolling attention's jump", self.jump, 1e-9, 1e9)
        require_level("rolling attention's ageing", self.ageing)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        across, down = scene.machine.axes
        bids = Priorities(scene, self.ageing)
        blocks = BlockBids(bids, partition(scene, scene.capacity))
        values = bids.values.reshape(down.neurons, across.neurons)
        span, sums = (across.span, down.span), np.zeros((2 * down.span + 1, 2 * across.span + 1))
        focus = AT_REST
        while True:
            (block,), total = blocks.best(1), -1.0
            if bids.are_spent(blocks.totals[block]):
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
