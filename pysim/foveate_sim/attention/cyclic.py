"""Round robin: the baseline, which looks at no score."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, cycle

import numpy as np

from foveate_model.support.types import Ints
from foveate_sim.paging.scene import Scene


@dataclass(frozen=True)
class Cyclic:
    """The next neurons in order, end-around; on a torus, the next block, row by row."""

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        if scene.machine.kind == "torus":
            across, down = (range(0, axis.neurons, axis.span) for axis in scene.machine.axes)
            return (scene.window(x, y) for y in cycle(down) for x in across)
        first = np.arange(scene.capacity)
        return ((first + start) % scene.size for start in count(0, scene.capacity))
