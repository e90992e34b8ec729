"""Trimming an array in ngspice, with a tester on its pins in place of the fabric."""

from pathlib import Path

import numpy as np

from foveate.verify.arrays.trimming import measure_trims, tester_workload
from foveate_model.devices.trimming import Trims
from foveate_model.support.errors import ToolError
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.tester_pins import rehearse
from foveate_spice.run.array_visits import Circuit


def circuit_trims(design: ArrayDesign, folder: Path, timeout: float) -> Trims:
    """Of the netlist in `folder`, as it stands."""
    try:
        return measure_trims(_CircuitOnTest(design, folder, timeout), design)
    except ToolError as error:
        raise ToolError(f"while trimming, {error}") from None


class _CircuitOnTest(ArrayModel):
    """Every visit loads, runs and reads all the cells, with no links between them."""

    def __init__(self, design: ArrayDesign, folder: Path, timeout: float) -> None:
        self.shape, self._design, self._converters = design.shape, design, ArrayConverters(design)
        self._circuit = Circuit(self._converters, folder, timeout)
        self._workload = tester_workload(design)

    def load(self, cells: Ints, u: Floats) -> None:
        self._u = u

    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        self._biases = links.biases

    def run(self, dwell: Dwell) -> int:
        design, cells, clock = self._design, self._workload.cells, (self._circuit.clock or 0) + 1
        weights = np.zeros(len(design.links))
        pins = rehearse(design, self._u, weights, self._biases, dwell.gain, dwell.duration, clock)
        recording = self._circuit.visit(pins, self._workload.noises(design, dwell, cells, cells))
        self._readings = self._converters.readings(recording.sampled)
        return 1

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        u, v = self._readings[cells].T
        return u, v
