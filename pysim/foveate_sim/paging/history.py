"""The history of a paged run, for its plots: where attention went, and the cost so far."""

from dataclasses import dataclass, replace

import numpy as np

from foveate_model.support.types import Ints
from foveate_sim.kernels.lanes import Singles
from foveate_sim.paging.fabric_model import Cost, FabricModel
from foveate_sim.paging.loop import Visit

MOST_FRAMES = 64
_FEWEST_FRAMES = 4
_MOST_KEPT_STATES = 2**25  # so that a large network has fewer frames


@dataclass(frozen=True)
class Frame:
    cost: Cost
    focus: Ints
    state: Singles
    gain: float


class VisitHistory:
    """`frames` are evenly spaced over the visits, and `counts` has each neuron's visits."""

    def __init__(self, fabric: FabricModel) -> None:
        self.frames: list[Frame] = []
        self.counts = np.zeros(len(fabric.u), dtype=np.int64)
        self._fabric, self._stride = fabric, 1
        pairs = _MOST_KEPT_STATES // max(2 * fabric.problem.network.size, 1)
        self._most = min(max(2 * pairs, _FEWEST_FRAMES), MOST_FRAMES)
        self._focus = np.empty(0, dtype=np.int64)

    def follow(self, visit: Visit) -> None:
        self._focus = visit.focus
        self.counts[visit.focus] += 1
        if (self._fabric.cost.visits - 1) % self._stride == 0:
            self._add_frame()
            # A run may end at any visit, so the spacing widens as it goes.
            if len(self.frames) == self._most:
                del self.frames[1::2]
                self._stride *= 2

    def finish(self) -> None:
        if not self.frames or self.frames[-1].cost != self._fabric.cost:
            self._add_frame()

    def _add_frame(self) -> None:
        fabric = self._fabric
        state = fabric.state().astype(np.float32)
        self.frames.append(Frame(replace(fabric.cost), self._focus, state, fabric.gain))
