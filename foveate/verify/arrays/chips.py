"""One chip of a paged machine's analog array, on the fast simulator."""

from functools import lru_cache

import numpy as np

from foveate.verify.arrays.trimming import model_trims, tester_workload
from foveate.verify.arrays.workload import Workload
from foveate_hdl.host.job import Job
from foveate_model.devices.trimming import Trims
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels import circuit
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.arrays import AnalogArrayModel
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.visit import read_out


class ChipArray(AnalogArrayModel):
    """The cells follow their design's `ArrayEquation`, behind its converters."""

    def __init__(self, converters: ArrayConverters, work: Workload) -> None:
        design, cells, response = converters.design, work.cells, converters.design.equation
        super().__init__(len(cells), design.shape, work.schedule, work.noise)
        # The spare lanes repeat the first, so that their errors never shorten its steps.
        self._keys[:] = self._keys[0, 0]
        self._design, self._converters, self._workload = design, converters, work
        self._drift, self._kick = response.drift[cells], response.kick[cells]
        self._on_bias, self._constant = response.on_bias[cells], response.constant[cells]
        self._constant += self._drift
        self._rail = design.devices.rail * design.state_scale
        build, tau_clocks = design.build, design.build.machine.timing.tau_clocks
        turns = [reading.sample for reading in read_out(build, cells.tolist(), stop=0)]
        self._read_out_droop = self._drift * turns / tau_clocks

    def load(self, cells: Ints, u: Floats) -> None:
        own, response = self._workload.cells[cells], self._design.equation
        states = self._converters.loads(own, u)
        super().load(cells, response.on_load * states + response.load_offset[own])

    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        own, response = self._workload.cells, self._design.equation
        on_links = response.on_links[self._workload.places(links, cells, neurons)]
        weights = on_links * links.weights[: len(on_links)]
        biases = self._on_bias * self._converters.biases(own, links.biases) + self._constant
        super().connect(Links(links.starts, links.columns, weights, biases), cells, neurons, turns)
        self._enabled = cells

    def _phase_of(self, cells: Ints) -> circuit.CompiledPhase:
        """Each summing node gives its part of the velocity, and not a gradient."""
        own, response = self._workload.cells[cells], self._design.equation
        terms = response.on_state[own], response.on_noise[own], response.top_speed[own]
        return super()._phase_of(cells).on_chip(*terms)

    def run(self, dwell: Dwell) -> int:
        """The fabric counts a run as one step."""
        taus, self._gain = self._design.in_whole_clocks(dwell.duration), dwell.gain
        super().run(Dwell(dwell.start, taus, dwell.gain, self._converters.noise(dwell.noise)))
        moves = self._drift * taus
        moves[self._enabled] = self._kick[self._enabled]
        circuit.shift(self._u, moves, self._rail)
        return 1

    def hold(self, taus: float | Floats) -> None:
        if self._drift.any():
            circuit.shift(self._u, self._drift * taus, self._rail)

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        values = np.empty((len(cells), 2))
        u = self._u[cells, 0] + self._read_out_droop[cells]
        values[:, 0] = u - self._design.equation.errors.shift[self._workload.cells[cells]]
        values[:, 1] = self._design.outputs(u, self._gain)
        readings = self._converters.readings(values)
        return readings[:, 0], readings[:, 1]


def chip_array(design: ArrayDesign, job: Job) -> ChipArray:
    """The chip, ready for one run."""
    trims = trims_of(design) if design.trim else None
    return ChipArray(ArrayConverters(design, trims), Workload.of(job))


@lru_cache(maxsize=256)
def trims_of(design: ArrayDesign) -> Trims:
    """As a tester finds them on the model of the chip."""
    return model_trims(ChipArray(ArrayConverters(design), tester_workload(design)), design)
