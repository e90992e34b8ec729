"""The time for which an analog array holds its cells, during which they droop."""

import numpy as np

from foveate_model.machines.build import Build
from foveate_model.machines.latencies import AnalogLatencies
from foveate_model.support.types import Ints
from foveate_sim.fabric.clocks.visits import ClockSettings, FabricClocks
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.loop import VisitObserver


class HoldTimer(VisitObserver):
    """Passes each stage of the loop on to the `clocks`, and reads from them how long cells hold.

    An analog `array` is told of the time from its last run up to the swap, and then of that from
    there to the next run, of which a newcomer sees only what follows its load.
    """

    def __init__(
        self, build: Build, settings: ClockSettings, clocks: FabricClocks, array: ArrayModel
    ) -> None:
        self._settings, self._clocks, self._array = settings, clocks, array
        self._tau, self._held_since = build.machine.timing.tau_clocks, 0

    def ticked(self) -> None:
        self._clocks.ticked()

    def chose(self, focus: Ints) -> None:
        self._clocks.chose(focus)
        if len(focus) and isinstance(self._settings.latencies.array, AnalogLatencies):
            self._array.hold((self._clocks.now - self._held_since) / self._tau)
            self._held_since = self._clocks.now

    def swapped(self, focus: Ints) -> None:
        self._clocks.swapped(focus)
        if isinstance(latencies := self._settings.latencies.array, AnalogLatencies):
            since = np.full(len(self._settings.cells), self._held_since)
            since[self._clocks.newcomers] = self._clocks.releases
            run_begins = self._clocks.relax_began + latencies.start
            self._array.hold((run_begins - since) / self._tau)
            self._held_since = run_begins + self._settings.dwell

    def stored(self) -> None:
        self._clocks.stored()
