"""The weak membrane on a torus: the cells hold the surface, and a line phase rewrites the links."""

import numpy as np

from foveate_model.formulations.images import neighbours
from foveate_model.problem import Problem
from foveate_model.structure.membrane import WeakMembrane
from foveate_model.types import Floats, Ints
from foveate_sim.kernels import paging
from foveate_sim.paging.numbers import quantised
from foveate_sim.paging.pager import NEGLIGIBLE_SCORE
from foveate_sim.paging.sparse import Hardware, SparsePager
from foveate_sim.steppers.base import SATURATED


class MembranePager(SparsePager):
    """Attention sees the pixels alone. A line is in the focus when either of its pixels is.

    The lines live in memory, and settle at once after each read-back.
    """

    def __init__(
        self, problem: Problem, hardware: Hardware, membrane: WeakMembrane, u: Floats, gain: float
    ) -> None:
        links, data = neighbours(*membrane.data.shape), membrane.data.ravel()
        # With every line on, each pixel rests at its datum. The first line phase starts from there.
        super().__init__(problem, hardware, links * 0.0, -data, u, gain)
        self._membrane, self._lines = membrane, np.ones(links.nnz)
        self._arrays = quantised(data, self._numbers.state), self.v, self._lines
        self._constants = membrane.stiffness, membrane.line_cost
        self._settle_lines(np.arange(len(u)))

    @property
    def variables(self) -> dict[str, Ints]:
        surface = self._membrane.surface
        return {surface.name: np.arange(surface.size).reshape(surface.shape)}

    def _evaluate(self, neurons: Ints) -> None:
        super()._evaluate(neurons)
        paging.score_lines(
            self.network,
            neurons,
            self._arrays,
            self._constants,
            self.gain,
            self._numbers,
            NEGLIGIBLE_SCORE,
            self.scores,
        )

    def read_back(self) -> None:
        super().read_back()
        self.cost.updates += 2 * len(self._focus)
        self.cost.words += 2 * self._settle_lines(self._focus)

    def _settle_lines(self, pixels: Ints) -> int:
        spoilt, moved = paging.settle_lines(
            self.network,
            pixels,
            self._arrays,
            self._constants,
            self.gain,
            self._numbers,
            self.is_stale,
            self._spoilt,
        )
        self._note_stale(self._spoilt[:spoilt])
        return int(moved)

    def state(self) -> Floats:
        network, membrane = self.problem.network, self._membrane
        u = np.empty(network.size)
        u[network.slices[membrane.surface]] = self.v
        pixels = np.arange(len(self.v)).repeat(np.diff(self.network.starts))
        onward = self.network.columns > pixels
        is_down = self.network.columns - pixels == membrane.data.shape[1]
        for axis, line in membrane.lines.items():
            is_broken = self._lines[onward & (is_down == (axis == 0))] > 0.5
            u[network.slices[line]] = np.where(is_broken, SATURATED, -SATURATED) / self.gain
        return u
