"""An analog array in ngspice, driven by its fabric's pins and cross-checked on every visit."""

import shutil
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from foveate.verify.arrays.trimming import circuit_trims
from foveate.verify.arrays.visit_check import VisitCheck, VisitDisagreement, VisitSettings
from foveate.verify.arrays.workload import Workload
from foveate.verify.circuits.crosscheck import CrossCheck
from foveate_hdl.host.job import Job
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.visit import NoiseSamples
from foveate_spice.ir.waveforms import Change
from foveate_spice.run.array_visits import ArraySimulation

DECK = "visit.cir"
_KEPT_VISITS = 4


class CheckedArray(ArrayModel):
    """An array in ngspice, which hears only the pins' `changes`. The port's calls serve the check.

    `DECK` in the folder is that of the first visit to disagree, or else that of the worst.
    `droop` is the most volts so far by which a cell moved while it held.
    """

    def __init__(self, tolerance: float) -> None:
        self.changes: list[Change] = []
        self.check, self.droop = CrossCheck[VisitDisagreement](tolerance), 0.0

    def _record(
        self, errors: Floats, locate: Callable[[int, int, int], VisitDisagreement], deck: Path
    ) -> None:
        """`locate` takes the visit's number, and a row and a column of its `errors`."""
        check, has_agreed = self.check, self.check.disagreement is None
        check.record(errors, partial(locate, len(check.errors) + 1))
        if has_agreed and check.errors[-1] == check.max_error:
            shutil.copy(deck, deck.with_name(DECK))


class SpiceArray(CheckedArray):
    """An array of op-amps. `first_visits` has a few checks, with the neurons that they held."""

    def __init__(self, job: Job, design: ArrayDesign, folder: Path, timeout: float) -> None:
        super().__init__(design.technology.accuracy.tolerance)
        self.shape, self._design, self._workload = design.shape, design, Workload.of(job)
        self._cells, self._place = job.cells, (folder, timeout)
        self.first_visits: list[tuple[Ints, VisitCheck]] = []
        self._readings = np.zeros((design.build.cells, 2))

    @cached_property
    def _converters(self) -> ArrayConverters:
        """A chip is trimmed as its first visit begins."""
        design = self._design
        return ArrayConverters(design, circuit_trims(design, *self._place) if design.trim else None)

    @cached_property
    def _circuit(self) -> ArraySimulation:
        return ArraySimulation(self._converters, *self._place)

    def load(self, cells: Ints, u: Floats) -> None:
        states = self._converters.loads(self._cells[cells], u)
        self._loads = dict(zip(self._cells[cells].tolist(), states.tolist(), strict=True))

    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        self._links, self._enabled, self._neurons = links, cells, neurons
        self._places = self._workload.places(links, cells, neurons)

    def run(self, dwell: Dwell) -> int:
        noises = self._workload.noises(self._design, dwell, self._enabled, self._neurons)
        recording = self._circuit.visit(self.changes, noises)
        self.changes.clear()
        cells = [reading.cell for reading in recording.script.readings]
        self._readings[cells] = self._converters.readings(recording.sampled)
        self._judge(VisitCheck(self._design, recording, self._settings(dwell, noises)))
        return 1

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        u, v = self._readings[self._cells[cells]].T
        return u, v

    def _settings(self, dwell: Dwell, noises: NoiseSamples) -> VisitSettings:
        build, cells, links = self._design.build, self._cells, self._links
        weights, biases = np.zeros((build.cells, build.slots)), np.zeros(build.cells)
        weights[self._places] = links.weights[: links.starts[-1]]
        biases[cells] = self._converters.biases(cells, links.biases)
        deviation = self._converters.noise(dwell.noise)
        pushes = [(start, deviation * sample) for start, sample in noises]
        is_enabled = np.isin(np.arange(build.cells), cells[self._enabled])
        return VisitSettings(self._loads, is_enabled, weights, biases, dwell.gain, pushes)

    def _judge(self, visit: VisitCheck) -> None:
        locate = partial(visit.locate, self.check.tolerance)
        self._record(visit.errors, locate, self._circuit.deck)
        self.droop = max(self.droop, visit.droop)
        if len(self.first_visits) < _KEPT_VISITS:
            self.first_visits.append((self._neurons.copy(), visit))
