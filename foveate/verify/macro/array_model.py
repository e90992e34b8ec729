"""A macro as a fabric's array, on the model of its cells."""

from collections.abc import Sequence

import numpy as np

from foveate.verify.arrays.workload import Workload
from foveate_hdl.host.job import Job
from foveate_model.devices.macro_cells import CellErrors, CellFigures
from foveate_model.machines.macro import STEP_CLOCKS
from foveate_model.machines.macro_port import MacroPort
from foveate_model.machines.macro_program import AnnealStep
from foveate_model.machines.words import TANH, codes
from foveate_model.network.noise import xorshifted
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.paging import Links
from foveate_sim.macro import MacroModel
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell


class MacroArrayModel(ArrayModel):
    """One chip, with these `errors` and each cell's τ, under its adapter's own dither.

    A cell that is held keeps its state exactly.
    """

    shape = TANH

    def __init__(self, job: Job, figures: CellFigures, taus: Floats, errors: CellErrors) -> None:
        self._port, self._workload, self._cells = MacroPort(job.build), Workload.of(job), job.cells
        self._figures, self.taus, self._errors = figures, taus, errors
        self._steps = -(-job.dwell_count // STEP_CLOCKS)
        self._generators = job.noise.generators(self._port.generators)
        self._dither, self._drops = 0, np.zeros((1, job.build.cells, 2))

    def load(self, cells: Ints, u: Floats) -> None:
        self._loaded, self._states = self._cells[cells], codes(u, self._port.word)

    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        build, grid, self._enabled = self._port.build, self._port.word, self._cells[cells]
        self._words = np.zeros((build.cells, build.slots + 1), dtype=np.int64)
        weights = links.weights[: links.starts[-1]]
        self._words[self._workload.places(links, cells, neurons)] = codes(weights, grid)
        self._words[self._cells, -1] = codes(links.biases, grid)

    def run(self, dwell: Dwell) -> int:
        dithers = []
        for _ in range(self._steps):
            if codes(dwell.noise, self._port.noise):
                self._dither = int.from_bytes(self._generators.astype("<u4").tobytes(), "little")
                self._generators = xorshifted(self._generators)
            dithers.append(self._dither)
        model = self._model(dwell, dithers)
        self._drops[0, self._loaded] = model.loaded(self._states)
        self._drops = model.annealed(self._drops)
        self._spins = model.latched(self._drops)[0]
        return 1

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        (u, v), spins = self._port.latched, self._spins[self._cells[cells]].astype(float)
        return u * spins, v * spins

    def _model(self, dwell: Dwell, dithers: Sequence[int]) -> MacroModel:
        """Of the visit whose words have just been connected."""
        port = self._port
        gain, noise = codes(dwell.gain, port.gain).item(), codes(dwell.noise, port.noise).item()
        steps = [AnnealStep(gain, noise, dither) for dither in dithers]
        cells = self._figures, self.taus, self._errors
        return MacroModel(
            port.macro, self._words, self._enabled, [steps], *cells, port.clock_seconds
        )
