"""A macro as a fabric's array: its transistors visit after visit, each against the model."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from foveate.plots.anneal import AnnealTraces
from foveate.verify.arrays.spice_array import CheckedArray
from foveate.verify.arrays.visit_check import VisitDisagreement
from foveate.verify.macro.array_model import MacroArrayModel
from foveate.verify.macro.chip import MacroChip
from foveate.verify.macro.run_check import TOLERANCE, RunCheck
from foveate.verify.macro.sequence import TimeSpan
from foveate_hdl.host.job import Job
from foveate_model.machines.macro import STEP_CLOCKS
from foveate_model.machines.macro_port import PREFIX, MacroPort
from foveate_model.machines.words import codes
from foveate_sim.macro import MacroModel, state_of
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.macro.deck import drops_of
from foveate_spice.ir.waveforms import Change
from foveate_spice.simulator.ngspice import run_deck
from foveate_spice.simulator.raw import Waveforms


class MacroArray(MacroArrayModel, CheckedArray):
    """Each visit is a deck, which starts with every node as the last one left it.

    So the weights stay in the macro's own memory. The model takes its words from the fabric's
    model, and only the dither from the pins. `runs` has the traces of each visit.
    """

    def __init__(self, job: Job, chip: MacroChip, folder: Path, timeout: float) -> None:
        CheckedArray.__init__(self, TOLERANCE)
        first_gain = codes(job.schedule.gains()[0], MacroPort(job.build).gain).item()
        taus = chip.measure_taus(first_gain, timeout)
        MacroArrayModel.__init__(self, job, chip.figures, taus, chip.errors())
        self._chip, self._deck, self._timeout = chip, folder / "latest.cir", timeout
        self.runs = list[AnnealTraces]()
        self._nodes: dict[str, float] | None = None
        self._last: Change | None = None

    def run(self, dwell: Dwell) -> int:
        changes, clock = self._take_changes(), self._port.clock_seconds
        deck = self._chip.deck(changes, self._nodes, clock)
        deck.card(".save", "all")
        waveforms = run_deck(deck, self._deck, self._timeout)
        self._nodes = waveforms.last_volts()
        rise = next(at for at, pins in changes if pins["run"])
        fall = next(at for at, pins in changes if at > rise and not pins["run"])
        dithers = [_pins_at(changes, at)["dither"] for at in range(rise, fall, STEP_CLOCKS)]
        self._judge(self._model(dwell, dithers), waveforms, TimeSpan(rise * clock, fall * clock))
        return 1

    def _take_changes(self) -> list[Change]:
        """Those of the macro's inputs, timed from where the last deck ended, or from power-up."""
        inputs = [pin.name for pin in self._port.macro.pins if not pin.from_array]
        own = [(at, {x: pins[PREFIX + x] for x in inputs}) for at, pins in self.changes]
        self.changes.clear()
        if self._last is None:
            woken = next(at for at, pins in own if any(pins.values()))
            self._last = woken - 2, dict.fromkeys(inputs, 0)
        start, kept = self._last[0], [self._last]
        for at, pins in own:
            kept += [(at, pins)] * (pins != kept[-1][1])
        self._last = kept[-1][0] + 1, kept[-1][1]
        kept.append(self._last)
        return [(at - start, pins) for at, pins in kept]

    def _judge(self, model: MacroModel, waveforms: Waveforms, running: TimeSpan) -> None:
        """Before the run, a cell must have the state that it was loaded with, or that it had."""
        run, enabled = RunCheck(self._chip, model, waveforms, running), self._enabled.tolist()
        drops = drops_of(self._port.macro, waveforms)
        waited = drops[running.of(waveforms.times).start]
        expected = drops[0].copy()
        expected[self._loaded] = model.loaded(self._states)
        moved = np.abs(state_of(waited - expected))
        errors = np.vstack([moved[enabled] / run.state_swing, run.errors])

        def locate(visit: int, row: int, column: int) -> VisitDisagreement:
            first = "load" if enabled[column] in self._loaded else "hold"
            stage = {0: first, len(errors) - 1: "read-out"}.get(row, "run")
            return VisitDisagreement(visit, enabled[column], stage)

        self._record(errors, locate, self._deck)
        self.droop = float(moved[np.setdiff1d(enabled, self._loaded)].max(initial=self.droop))
        self._spins = run.spins
        self.runs.append(run.traces)


def _pins_at(changes: list[Change], clock: int) -> Mapping[str, int]:
    return next(pins for at, pins in reversed(changes) if at <= clock)
