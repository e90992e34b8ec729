"""The test of a macro from power-up to read-out, and the measurements taken along it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foveate_model.machines.macro import (
    CLOCK_SECONDS,
    GREATEST_GAIN,
    Macro,
    macro_pin,
)
from foveate_model.machines.macro_program import AnnealStep, MacroProgram
from foveate_model.support.types import Floats
from foveate_sim.macro import state_of
from foveate_spice.generators.macro.deck import EDGE, drops_of, input_nodes
from foveate_spice.generators.macro.stimulus import PinSequence
from foveate_spice.simulator.raw import Waveforms
from foveate_spice.tech.sky130.transistors import SUPPLY

_DECAY_CLOCKS = 20
_PLAUSIBLE_TAUS = 1e-9, 100e-9


class TimeSpan(NamedTuple):
    """A span of a deck's run, in seconds."""

    start: float
    end: float

    def of(self, times: Floats) -> slice:
        return slice(*np.searchsorted(times, [self.start - EDGE / 100, self.end + EDGE / 100]))


class AnnealSequence:
    """A sequence of `pins` that clear the memory, and let a loaded state decay, which gives τ."""

    def __init__(self, macro: Macro, gain: int) -> None:
        self._macro, self.pins = macro, (pins := PinSequence(macro))
        pins.hold(2)
        pins.clear()
        self._clearing = self._since(2)
        charging, settling = macro.start_up_clocks
        pins.hold(charging, gain=GREATEST_GAIN)
        self._settled = pins.now + settling
        switches = {macro_pin(x.name): (1 << x.width) - 1 for x in macro.machine.switch_pins}
        pins.hold(1, gain=gain, **switches)
        pins.load(macro.greatest_bias // 2, 2 * macro.machine.cells, all_cells=1)
        released = pins.now
        pins.hold(_DECAY_CLOCKS, run=1)
        self._decay = self._since(released)
        pins.hold(1, run=0)

    def add_anneal(self, program: MacroProgram, steps: Sequence[AnnealStep]) -> None:
        """Go on to program the memory, to anneal, and to read."""
        pins, began = self.pins, self.pins.now
        pins.program(program)
        self.programming = self._clearing, self._since(began)
        pins.hold(max(self._settled - pins.now, 2), noise=steps[0].noise, dither=steps[0].dither)
        began = pins.now
        pins.anneal(steps)
        self.running = self._since(began)
        pins.read()
        self.anneal = self._since(began)
        pins.hold(0)

    def add_steady_run(self, word: int, steps: Sequence[AnnealStep]) -> None:
        """Go on to give every link and bias this size of word, and to run."""
        pins = self.pins
        for cell in range(self._macro.machine.cells):
            pins.write(word * (-1) ** cell, cell_address=cell, all_slots=1)
        pins.hold(max(self._settled - pins.now, 2), noise=steps[0].noise)
        began = pins.now
        pins.anneal(steps)
        self.running = self._since(began)
        pins.hold(0)

    def taus(self, waveforms: Waveforms) -> Floats:
        """Each cell's: the area under its decay, over the height, once the clamp has closed."""
        points = self._decay._replace(start=self._decay.start + 2 * EDGE).of(waveforms.times)
        u = state_of(drops_of(self._macro, waveforms)[points])
        with np.errstate(all="ignore"):
            taus = np.trapezoid(u - u[-1], waveforms.times[points], axis=0) / (u[0] - u[-1])
        # A cell that does not decay as it should is left for the cross-check to find.
        plausible: Floats = np.clip(np.nan_to_num(taus), *_PLAUSIBLE_TAUS)
        return plausible

    def energy(self, waveforms: Waveforms, *spans: TimeSpan) -> float | None:
        """From the supply and the pins' drivers, unless an edited deck saves no such currents."""
        nodes = "vdd", *input_nodes(self._macro)
        currents = [x for node in nodes if (x := waveforms.amperes(node)) is not None]
        if len(currents) < len(nodes):
            return None
        # A driver takes a rising pin's charge from the supply, and sends a falling one's to ground.
        amperes = -currents[0] + sum(np.maximum(-x, 0) for x in currents[1:])
        within = (span.of(waveforms.times) for span in spans)
        return SUPPLY * sum(float(np.trapezoid(amperes[x], waveforms.times[x])) for x in within)

    def _since(self, clock: int) -> TimeSpan:
        return TimeSpan(clock * CLOCK_SECONDS, self.pins.now * CLOCK_SECONDS)
