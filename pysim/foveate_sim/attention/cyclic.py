"""Round robin: the baseline, which looks at no score."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, cycle

import numpy as np

from foveate_model.support.types import Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.paging.scene import Scene
from foveate_sim.paging.window import block_origins


@dataclass(frozen=True)
class Cyclic(Mechanism):
    """The next neurons in order, end-around; on a mesh, the next block, row by row."""

    name, reads_scores = "cyclic", False

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        if scene.machine.mesh is not None:
            across, down = block_origins(scene.machine)
            return (scene.window(x, y) for y in cycle(down) for x in across)
        first = np.arange(scene.capacity)
        return ((first + start) % scene.size for start in count(0, scene.capacity))
