"""ngspice behind the array port: the fabric's pins drive it, and the model judges it."""

import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from foveate.verify.arrays.workload import Workload
from foveate.verify.circuits.crosscheck import TOLERANCES
from foveate.verify.cosim.circuit_check import Intent, VisitCheck
from foveate.verify.cosim.circuit_trimming import circuit_trims
from foveate_hdl.host.job import Job
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.stimulus import Change
from foveate_spice.run.array_visits import Circuit, Noises, Recording

DECK = "visit.cir"
_PICTURED_VISITS = 4
_PICTURED_POINTS = 600


@dataclass(frozen=True)
class VisitDisagreement:
    """Where the circuit first left the model: a `Stray`, in a visit that counts from 1."""

    visit: int
    cell: int
    stage: str
    link: str | None

    def __str__(self) -> str:
        cause = f"; check its {self.link} link and its seam switch" if self.link else ""
        return f"the {self.stage} of cell {self.cell} in visit {self.visit}{cause}"


@dataclass
class CircuitChecks:
    """`errors` and `droops` have a figure for each visit, and `pictured` the first few in full."""

    tolerance: float
    errors: list[float] = field(default_factory=list)
    droops: list[float] = field(default_factory=list)
    disagreement: dict[str, Any] | None = None
    pictured: list[dict[str, Any]] = field(default_factory=list)


class CircuitArray(ArrayModel):
    """The circuit hears only the pins' `changes`. What comes through the port is for the check.

    `DECK` in the folder is that of the first visit to disagree, or else that of the worst.
    """

    def __init__(self, job: Job, design: ArrayDesign, folder: Path, timeout: float) -> None:
        self.shape, self._design, self._workload = design.shape, design, Workload.of(job)
        self._cells, self._place = job.cells, (folder, timeout)
        self.changes: list[Change] = []
        self.findings = CircuitChecks(TOLERANCES[design.cells])
        self._readings = np.zeros((design.build.cells, 2))

    @cached_property
    def _converters(self) -> ArrayConverters:
        """A chip is trimmed as its first visit begins."""
        design = self._design
        return ArrayConverters(design, circuit_trims(design, *self._place) if design.trim else None)

    @cached_property
    def _circuit(self) -> Circuit:
        return Circuit(self._converters, *self._place)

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
        self._note(recording, VisitCheck(self._design, recording, self._intent(dwell, noises)))
        return 1

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        u, v = self._readings[self._cells[cells]].T
        return u, v

    def _intent(self, dwell: Dwell, noises: Noises) -> Intent:
        build, cells, links = self._design.build, self._cells, self._links
        weights, biases = np.zeros((build.cells, build.slots)), np.zeros(build.cells)
        weights[self._places] = links.weights[: links.starts[-1]]
        biases[cells] = self._converters.biases(cells, links.biases)
        deviation = self._converters.noise(dwell.noise)
        pushes = [(start, deviation * sample) for start, sample in noises]
        is_enabled = np.isin(np.arange(build.cells), cells[self._enabled])
        return Intent(self._loads, is_enabled, weights, biases, dwell.gain, pushes)

    def _note(self, recording: Recording, check: VisitCheck) -> None:
        findings, deck = self.findings, self._circuit.deck
        if findings.disagreement is None and check.error >= max(findings.errors, default=0):
            shutil.copy(deck, deck.with_name(DECK))
            if stray := check.stray(findings.tolerance):
                findings.disagreement = {"visit": len(findings.errors) + 1, **stray._asdict()}
        findings.errors.append(check.error)
        findings.droops.append(check.droop)
        if len(findings.pictured) < _PICTURED_VISITS:
            script, points = recording.script, len(recording.clocks)
            shown = np.unique(np.linspace(0, points - 1, _PICTURED_POINTS, dtype=int))
            findings.pictured.append(
                {
                    "neurons": self._neurons.copy(),
                    "load": list(script.loads.values()),
                    "run": [script.run],
                    "select": [(x.rise, x.fall) for x in script.readings],
                    **{name: getattr(recording, name)[shown] for name in ("clocks", "u", "v")},
                    "model_clocks": recording.clocks[check.running],
                    "model": check.model,
                }
            )
