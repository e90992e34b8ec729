"""The cross-check of a macro while its cells run, and of the signs that it then latches."""

import numpy as np
from scipy.interpolate import make_interp_spline

from foveate.plots.anneal import AnnealTraces
from foveate.verify.circuits.crosscheck import follow, swing_errors
from foveate.verify.macro.chip import MacroChip
from foveate.verify.macro.sequence import TimeSpan
from foveate_model.machines.macro import CLOCK_SECONDS
from foveate_model.support.types import Floats
from foveate_sim.macro import MacroModel, state_of
from foveate_spice.generators.macro.deck import EDGE, drops_of, spins_of
from foveate_spice.simulator.raw import Waveforms

TOLERANCE = 0.1
_OUTPUT_SWING = 2.0


class RunCheck:
    """One run of a macro's cells in ngspice, compared with their model.

    `errors` has a column for each enabled cell, and a row for each point and then the read-out.
    It begins a clock into the run, when the clamps have shared their charge. `steps` has the step
    of the anneal at each point.
    """

    def __init__(
        self, chip: MacroChip, model: MacroModel, waveforms: Waveforms, run: TimeSpan
    ) -> None:
        self.spins = spins_of(chip.macro, waveforms)
        points = run._replace(start=run.start + CLOCK_SECONDS).of(waveforms.times)
        # A pin takes effect halfway through its edge, where ngspice need not have a point.
        simulated = waveforms.times[points] - (run.start + EDGE / 2)
        changes = np.arange(1, len(model.steps)) * model.step_seconds
        times = np.union1d(simulated, changes).astype(float)
        line = make_interp_spline(simulated, drops_of(chip.macro, waveforms)[points], k=1)
        drops, breaks = line(times)[:, None], np.searchsorted(times, changes)
        self.steps = np.searchsorted(breaks, np.arange(len(times)), side="right")

        def advance(span: slice, start: Floats) -> Floats:
            step = int(self.steps[span.start])
            return model.advance(step, times[span] - step * model.step_seconds, start)

        restarts = np.searchsorted(times, np.arange(times[0], times[-1], model.taus.mean()))
        followed = follow(drops, restarts.tolist(), advance, breaks.tolist())
        (u, v), modelled = (
            (state_of(x)[:, 0, model.cells], model.outputs(x)[:, 0, model.cells])
            for x in (drops, followed)
        )
        self.state_swing = 2 * max(np.abs(u).max(), chip.figures.pair_volts)
        errors = swing_errors((u, v), modelled, (self.state_swing, _OUTPUT_SWING))
        misread = np.maximum(-self.spins[model.cells] * v[-1], 0) / _OUTPUT_SWING
        self.errors = np.vstack([errors, misread])
        gains, noises = np.array([step[:2] for step in model.steps])[self.steps].T
        self.traces = AnnealTraces(times, gains, noises, u, modelled[0], errors.max(axis=1))
