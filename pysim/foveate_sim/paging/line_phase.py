"""A paged line process: the cells hold the surface, and a line phase rewrites the links."""

import numpy as np

from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import quantised
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels import line_phase
from foveate_sim.paging.sparse import Hardware, SparseFabricModel


class LinePhaseFabricModel(SparseFabricModel):
    """Attention sees the pixels alone. A line is in the focus when either of its pixels is.

    The `lines` live in memory, and settle at once after each read-back.
    """

    lines: Floats

    def __init__(self, mapping: MachineMapping, hardware: Hardware, u: Floats, gain: float) -> None:
        super().__init__(mapping, hardware, u, gain)
        self.lines, numbers = np.ones(mapping.couplings.nnz), hardware.numbers
        self._last_sent = self.network.weights.copy()
        stiffness, line_cost, sharpness = mapping.line_constants
        self._process = line_phase.LineArrays(
            self.network,
            quantised(-mapping.biases, numbers.state),
            self.v,
            self.lines,
            stiffness,
            quantised(line_cost, numbers.state).item(),
            quantised(sharpness, numbers.level).item(),
        )
        self._settle_lines(np.arange(mapping.size))

    @property
    def variables(self) -> dict[str, Ints]:
        assert self._mapping.line_process is not None
        surface = self._mapping.line_process.surface
        return {surface.name: np.arange(surface.size).reshape(surface.shape)}

    def _evaluate(self, neurons: Ints) -> None:
        super()._evaluate(neurons)
        line_phase.score(self._process, neurons, self.gain, self._numbers, self.scores)

    def read_back(self) -> None:
        super().read_back()
        self.cost.updates += 2 * len(self._focus)
        self.cost.words += 2 * self._settle_lines(self._focus)

    def _settle_lines(self, pixels: Ints) -> int:
        moved = line_phase.settle(self._process, pixels, self.gain, self._numbers, self._worklist)
        return int(moved)
