"""The cross-check of one visit of an array in ngspice, against the model of that chip.

As in any cross-check, the model restarts from the circuit's state: at the start of the visit, after
each τ of the run, and at the read-out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import solve_ivp

from foveate.verify.circuits.crosscheck import follow, swing_errors
from foveate_model.network.mesh import DIRECTIONS
from foveate_model.support.types import Bools, Floats
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.visit import NoiseSamples
from foveate_spice.run.array_visits import VisitWaveforms

_OUTPUT_SWING = 2.0


@dataclass(frozen=True, eq=False)
class VisitSettings:
    """What the model asks of the cells in one visit, as nearly as the DACs can give it.

    `weights` has a row for each cell and a column for each slot. `noises` are those of σ·ξ.
    """

    loads: dict[int, float]
    is_enabled: Bools
    weights: Floats
    biases: Floats
    gain: float
    noises: NoiseSamples


@dataclass(frozen=True)
class VisitDisagreement:
    """Where the circuit first left the model. Visits count from 1.

    The `stage` is "hold", "load", "run" or "read-out". `link` names the direction of a seam switch
    whose other state would explain it.
    """

    visit: int
    cell: int
    stage: str
    link: str | None = None

    def __str__(self) -> str:
        cause = f"; check its {self.link} link and its seam switch" if self.link else ""
        return f"the {self.stage} of cell {self.cell} in visit {self.visit}{cause}"


class VisitCheck:
    """`errors` has a column a cell, and rows for the hold, each point of the run and each reading.

    `droop` is the most volts that an enabled cell lost or gained while it held before the run.
    `model` is u at the points `running`.
    """

    def __init__(
        self, design: ArrayDesign, recording: VisitWaveforms, settings: VisitSettings
    ) -> None:
        self._design, self.recording, self._settings = design, recording, settings
        script = recording.script
        self._volts = script.stimulus.levels(script.run.rise)
        self._response = design.equation
        self._taus = recording.clocks / design.build.machine.timing.tau_clocks
        # The run is followed between its edges, in which the clamps switch and inject charge.
        self._first = recording.point(script.run.rise + design.edge / 2)
        self._last = recording.point(script.run.fall - design.edge / 2)
        self.running = slice(self._first, self._last + 1)
        self.model = self._run(settings)
        self._state_swing = 2 * max(1.0, float(np.abs(self.model).max()))

        held, self._waited = self._held_since(), recording.point(script.run.rise - design.edge / 2)
        cells = np.arange(design.build.cells)
        moved = np.abs(recording.u[self._waited] - recording.u[held, cells])[settings.is_enabled]
        self.droop = float(moved.max(initial=0)) / design.state_scale
        stages = self._before_run(held), self._run_errors(self.model), self._read_out()
        self.errors = np.vstack(stages)

    def locate(self, tolerance: float, visit: int, row: int, cell: int) -> VisitDisagreement:
        """Describe the place of one of the `errors`."""
        if row == 0:
            stage = "load" if cell in self._settings.loads else "hold"
        else:
            stage = "run" if row <= len(self.model) else "read-out"
        seams = self._faulty_seams(cell, tolerance) if stage == "run" else iter(())
        return VisitDisagreement(visit, cell, stage, next(seams, None))

    def _held_since(self) -> list[int]:
        """For each cell, the point from which it only holds until the run."""
        recording, loads = self.recording, self.recording.script.loads
        cells = range(self._design.build.cells)
        return [recording.point(loads[cell].fall) if cell in loads else 0 for cell in cells]

    def _before_run(self, held: list[int]) -> Floats:
        response, u = self._response, self.recording.u
        expected = u[0].copy()
        for cell, state in self._settings.loads.items():
            expected[cell] = response.on_load * state + response.load_offset[cell]
        expected += response.drift * (self._taus[self._waited] - self._taus[held])
        errors: Floats = np.abs(u[self._waited] - expected) / self._state_swing
        return errors

    def _run(self, settings: VisitSettings) -> Floats:
        design, recording, response = self._design, self.recording, self._response
        (cells, slots, sources), on_outputs = design.link_ends, np.zeros((design.build.cells,) * 2)
        np.add.at(
            on_outputs, (cells, sources), (response.on_links * settings.weights)[cells, slots]
        )
        biases, enabled = response.on_bias * settings.biases, np.flatnonzero(settings.is_enabled)
        taus = self._taus[self.running] - self._taus[self._first]
        noises = {0: np.zeros(len(biases))}
        noises |= {int(np.abs(taus - start).argmin()): x for start, x in settings.noises}

        def advance(points: slice, start: Floats) -> Floats:
            noise, times = noises[max(x for x in noises if x <= points.start)], taus[points]
            equation = response.velocity(enabled, 1.0, noise)

            def velocity(time: float, u: Floats) -> Floats:
                inputs = on_outputs @ design.outputs(u, settings.gain) + biases
                return equation(u, 0.0, inputs[enabled])

            path = solve_ivp(velocity, times[[0, -1]], start, t_eval=times, rtol=1e-7, atol=1e-8)
            return np.transpose(path.y)

        restarts = np.searchsorted(taus, np.arange(0, taus[-1] - 1e-3)).tolist()
        return follow(recording.u[self.running], restarts, advance, breaks=noises)

    def _run_errors(self, model: Floats) -> Floats:
        u, v = self.recording.u[self.running], self.recording.v[self.running]
        return self._errors_of(u, v, model)

    def _errors_of(self, u: Floats, v: Floats, model: Floats) -> Floats:
        outputs = self._design.outputs(model, self._settings.gain)
        return swing_errors((u, v), (model, outputs), (self._state_swing, _OUTPUT_SWING))

    def _read_out(self) -> Floats:
        """A row for each reading, with an error only for the cell that it reads."""
        design, recording, response = self._design, self.recording, self._response
        readings = recording.script.readings
        cells = [reading.cell for reading in readings]
        waits = self._taus[[recording.point(x.sample) for x in readings]] - self._taus[self._last]
        (before, last), (earlier, later) = self.model[-2:], recording.clocks[self.running][-2:]
        stopped = recording.u[self._last] + (last - before) / (later - earlier) * design.edge / 2
        model = (stopped + response.kick)[cells] + response.drift[cells] * waits
        u, v = recording.sampled.T
        errors = np.zeros((len(readings), design.build.cells))
        errors[np.arange(len(cells)), cells] = self._errors_of(
            u + response.errors.shift[cells], v, model
        )
        return errors

    def _faulty_seams(self, cell: int, tolerance: float) -> Iterator[str]:
        for link in self._design.links:
            if link.cell == cell and link.join is not None:
                weights, sign = self._settings.weights.copy(), 1 - 2 * self._volts[link.join]
                weights[cell, link.slot] += sign * self._volts[link.weight]
                model = self._run(replace(self._settings, weights=weights))
                if self._run_errors(model).max() <= tolerance:
                    yield list(DIRECTIONS)[link.slot]
