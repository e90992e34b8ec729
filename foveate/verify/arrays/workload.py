"""The cells, schedule and noise of a run, which an analog array does not get through its port."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate_hdl.host.job import Job
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.structure.mesh import neighbour_table
from foveate_model.support.types import Ints
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.visit import NoiseSamples


@dataclass(frozen=True, eq=False)
class Workload:
    """The port's cell k is the array's `cells[k]`. A mesh has a table of `neighbours`."""

    cells: Ints
    schedule: Schedule
    noise: Noise
    neighbours: Ints | None = None

    @classmethod
    def of(cls, job: Job) -> Self:
        mesh = job.mapping.machine.mesh
        return cls(job.cells, job.schedule, job.noise, neighbour_table(mesh) if mesh else None)

    def places(self, links: Links, enabled: Ints, neurons: Ints) -> tuple[Ints, Ints]:
        """The array's cell and slot for each link, while the `enabled` cells hold these `neurons`.

        Only the neurons tell a torus's slot: in a ring of two, both neighbours are one cell.
        """
        starts = links.starts
        hearers = np.arange(len(self.cells)).repeat(starts[1:] - starts[:-1])
        sources = links.columns[: starts[-1]]
        if self.neighbours is None:
            return self.cells[hearers], self.cells[sources]
        held = np.empty(len(self.cells), dtype=np.int64)
        held[enabled] = neurons
        is_slot = self.neighbours[held[hearers]] == held[sources, None]
        return self.cells[hearers], is_slot.argmax(axis=1)

    def noises(
        self, design: ArrayDesign, dwell: Dwell, enabled: Ints, neurons: Ints
    ) -> NoiseSamples:
        """The model's own ξ for each cell's neuron, unless the run has no noise."""
        if not (dwell.noise or design.devices.noise):
            return []
        end, noises = dwell.start + design.in_whole_clocks(dwell.duration), []
        for span in self.schedule.noise_spans(dwell.start, end, 1.0):
            xi, slot = np.zeros(design.build.cells), self.schedule.noise_slot(*span)
            xi[self.cells[enabled]] = self.noise.sample(neurons.max() + 1, slot)[neurons]
            noises.append((span[0] - dwell.start, xi))
        return noises
