"""One visit of an array in ngspice, against the model of that chip.

As in any cross-check, the model restarts from the circuit's state: at the start of the visit, after
each τ of the run, and at the read-out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.integrate import solve_ivp

from foveate_model.network.mesh import DIRECTIONS
from foveate_model.support.types import Bools, Floats
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.run.array_visits import Noises, Recording

_OUTPUT_SWING = 2.0


@dataclass(frozen=True, eq=False)
class Intent:
    """What the model asks of the cells in one visit, as nearly as the DACs can give it.

    `weights` has a row for each cell and a column for each slot. `noises` are those of σ·ξ.
    """

    loads: dict[int, float]
    is_enabled: Bools
    weights: Floats
    biases: Floats
    gain: float
    noises: Noises


class Stray(NamedTuple):
    """A cell that left the model. The `stage` is "hold", "load", "run" or "read-out".

    `link` names the direction of a seam switch whose other state would explain it.
    """

    cell: int
    stage: str
    link: str | None = None


class VisitCheck:
    """`error` is the largest, as a share of full swing. `droop` is the most volts that an enabled
    cell lost or gained while it held before the run. `model` is u at the points `running`.
    """

    def __init__(self, design: ArrayDesign, recording: Recording, intent: Intent) -> None:
        self._design, self._recording, self._intent = design, recording, intent
        script = recording.script
        self._volts = script.stimulus.levels(script.run.rise)
        self._response = design.response
        self._taus = recording.clocks / design.build.machine.timing.tau_clocks
        # The run is followed between its edges, in which the clamps switch and inject charge.
        self._first = recording.point(script.run.rise + design.edge / 2)
        self._last = recording.point(script.run.fall - design.edge / 2)
        self.running = slice(self._first, self._last + 1)
        self.model = self._run(intent)
        self._state_swing = 2 * max(1.0, float(np.abs(self.model).max()))

        held, self._waited = self._held_since(), recording.point(script.run.rise - design.edge / 2)
        cells = np.arange(design.build.cells)
        moved = np.abs(recording.u[self._waited] - recording.u[held, cells])[intent.is_enabled]
        self.droop = float(moved.max(initial=0)) / design.state_scale
        self._errors = {
            "hold": self._before_run(held)[None],
            "run": self._run_errors(self.model),
            "read-out": self._read_out(),
        }
        self.error = max(float(errors.max(initial=0)) for errors in self._errors.values())

    def stray(self, tolerance: float) -> Stray | None:
        """The first to stray is the cause, and those that it drives follow."""
        for stage, errors in self._errors.items():
            for row in errors[(errors > tolerance).any(axis=1)][:1]:
                cell = int(row.argmax())
                if stage == "hold" and cell in self._intent.loads:
                    return Stray(cell, "load")
                seams = self._guilty_seams(cell, tolerance) if stage == "run" else iter(())
                return Stray(cell, stage, next(seams, None))
        return None

    def _held_since(self) -> list[int]:
        """For each cell, the point from which it only holds until the run."""
        recording, loads = self._recording, self._recording.script.loads
        cells = range(self._design.build.cells)
        return [recording.point(loads[cell].fall) if cell in loads else 0 for cell in cells]

    def _before_run(self, held: list[int]) -> Floats:
        response, u = self._response, self._recording.u
        expected = u[0].copy()
        for cell, state in self._intent.loads.items():
            expected[cell] = response.on_load * state + response.load_offset[cell]
        expected += response.drift * (self._taus[self._waited] - self._taus[held])
        errors: Floats = np.abs(u[self._waited] - expected) / self._state_swing
        return errors

    def _run(self, intent: Intent) -> Floats:
        design, recording, response = self._design, self._recording, self._response
        (cells, slots, sources), on_outputs = design.link_ends, np.zeros((design.build.cells,) * 2)
        np.add.at(on_outputs, (cells, sources), (response.on_links * intent.weights)[cells, slots])
        constant = response.on_bias * intent.biases + response.constant

        def velocity(time: float, u: Floats, push: Floats) -> Floats:
            free = on_outputs @ design.outputs(u, intent.gain) + response.on_state * u + push
            moving: Floats = free * intent.is_enabled + response.drift
            return np.clip(moving, -response.top_speed, response.top_speed)

        taus = self._taus[self.running] - self._taus[self._first]
        changes = {int(np.abs(taus - start).argmin()): x for start, x in intent.noises}
        restarts = {int(x) for x in np.searchsorted(taus, np.arange(0, taus[-1] - 1e-3))}
        measured, noise = recording.u[self.running], np.zeros(len(constant))
        model = measured.copy()
        for first, last in pairwise(sorted({*restarts, *changes, len(taus) - 1})):
            noise, times = changes.get(first, noise), taus[first : last + 1]
            model[first + 1 : last + 1] = solve_ivp(
                velocity,
                (times[0], times[-1]),
                (measured if first in restarts else model)[first],
                t_eval=times,
                args=(constant + response.on_noise * noise,),
                rtol=1e-7,
                atol=1e-8,
            ).y.T[1:]
        return model

    def _run_errors(self, model: Floats) -> Floats:
        u, v = self._recording.u[self.running], self._recording.v[self.running]
        return self._errors_of(u, v, model)

    def _errors_of(self, u: Floats, v: Floats, model: Floats) -> Floats:
        states = np.abs(u - model) / self._state_swing
        outputs = np.abs(v - self._design.outputs(model, self._intent.gain)) / _OUTPUT_SWING
        return np.maximum(states, outputs)

    def _read_out(self) -> Floats:
        """A row for each reading, with an error only for the cell that it reads."""
        design, recording, response = self._design, self._recording, self._response
        readings = recording.script.readings
        cells = [reading.cell for reading in readings]
        waits = self._taus[[recording.point(x.sample) for x in readings]] - self._taus[self._last]
        (before, last), (earlier, later) = self.model[-2:], recording.clocks[self.running][-2:]
        stopped = recording.u[self._last] + (last - before) / (later - earlier) * design.edge / 2
        model = (stopped + response.kick)[cells] + response.drift[cells] * waits
        u, v = recording.sampled.T
        errors = np.zeros((len(readings), design.build.cells))
        errors[np.arange(len(cells)), cells] = self._errors_of(u, v, model)
        return errors

    def _guilty_seams(self, cell: int, tolerance: float) -> Iterator[str]:
        for link in self._design.links:
            if link.cell == cell and link.join is not None:
                weights, sign = self._intent.weights.copy(), 1 - 2 * self._volts[link.join]
                weights[cell, link.slot] += sign * self._volts[link.weight]
                model = self._run(replace(self._intent, weights=weights))
                if self._run_errors(model).max() <= tolerance:
                    yield list(DIRECTIONS)[link.slot]
