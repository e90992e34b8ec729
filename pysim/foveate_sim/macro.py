"""The model of a macro's analog cells, for many chips at once.

A cell has two wires, each a capacitor under a load. Its state is their `drops` below the supply,
and u is the second drop less the first. The axes of a state are the chip, the cell and the wire.
"""

import math
from collections.abc import Sequence

import numpy as np

from foveate_model.devices.macro_cells import CellErrors, CellFigures
from foveate_model.machines.macro import CLOCK_SECONDS, STEP_CLOCKS, Macro
from foveate_model.machines.macro_program import AnnealStep
from foveate_model.support.types import Bools, Floats, Ints

_STEPS_PER_TAU = 4


def state_of(drops: Floats) -> Floats:
    return drops[..., 1] - drops[..., 0]


class MacroModel:
    """One anneal of the enabled `cells`, which hold these `words`, on each chip of the `errors`.

    The chips' `anneals` differ only in their dither. `taus` has each cell's time constant, in
    seconds.
    """

    def __init__(
        self,
        macro: Macro,
        words: Ints,
        cells: Ints,
        anneals: Sequence[Sequence[AnnealStep]],
        figures: CellFigures,
        taus: Floats,
        errors: CellErrors,
        clock_seconds: float = CLOCK_SECONDS,
    ) -> None:
        self.step_seconds = STEP_CLOCKS * clock_seconds
        self.cells, self.taus, self._figures, self._errors = cells, taus, figures, errors
        self.steps = steps = anneals[0]
        dithers = np.array([[step.dither for step in own] for own in anneals], dtype=np.uint64)
        self._dithers = (dithers[..., None] >> np.arange(len(words), dtype=np.uint64) & 1) > 0
        weights, biases = words[:, :-1], words[:, -1]
        self._sources = np.zeros_like(weights)
        for coupler in macro.machine.wiring():
            self._sources[coupler.cell, coupler.slot] = coupler.source
        self._signs = np.sign(weights)
        self._weights = _magnitudes(weights, errors.sinks[:, :, :-2])
        self._offsets = np.where(weights > 0, *np.moveaxis(errors.pair_offsets, -1, 0))
        self._biases = _on_wires(_magnitudes(biases, errors.sinks[:, :, -2]), biases < 0)
        self._is_enabled = np.isin(np.arange(len(weights)), cells)[:, None]
        self._first_units = [steps[0].gain * figures.amperes_per_code]
        for number in range(len(steps) - 1):
            self._first_units.append(self._unit(number, self.step_seconds))

    def outputs(self, drops: Floats) -> Floats:
        """v, as the weakest coupler passes it on."""
        return np.tanh(state_of(drops) / self._figures.pair_volts)

    def loaded(self, words: Ints) -> Floats:
        """The drops that the DAC for states gives these words, across a load like a cell's."""
        linear = np.abs(words) * self._first_units[0] * self._figures.load_ohms
        overdrive = self._figures.load_overdrive
        volts = overdrive * (1 - np.sqrt(np.maximum(1 - 2 * linear / overdrive, 0)))
        return _on_wires(volts, words > 0)

    def spins(self) -> Ints:
        """What each chip's comparators latch, after a whole anneal from rest."""
        return self.latched(self.annealed(np.zeros_like(self._biases)))

    def annealed(self, drops: Floats) -> Floats:
        for number in range(len(self.steps)):
            drops = self.advance(number, np.array([0, self.step_seconds]), drops)[-1]
        return drops

    def latched(self, drops: Floats) -> Ints:
        return np.where(state_of(drops) + self._errors.comparator_offsets > 0, 1, -1)

    def advance(self, number: int, times: Floats, drops: Floats) -> Floats:
        """The drops at some `times` within one step of the anneal, from those at the first."""
        sizes = np.full(len(self.taus), self.steps[number].noise)
        noise = _magnitudes(sizes, self._errors.sinks[:, :, -1])
        steady = self._biases + _on_wires(noise, self._dithers[:, number])
        path, deepest = [drops], np.maximum(drops, self._figures.deepest_drop)
        for start, span in zip(times, np.diff(times), strict=False):
            count = max(math.ceil(span / self.taus.min() * _STEPS_PER_TAU), 1)
            for part in range(count):  # the midpoint rule
                unit = self._unit(number, start + (part + 0.5) * span / count)
                middle = drops + self._slopes(drops, unit, steady) * span / count / 2
                drops = np.minimum(
                    drops + self._slopes(middle, unit, steady) * span / count, deepest
                )
            path.append(drops)
        return np.array(path)

    def _unit(self, number: int, seconds: float) -> float:
        """The unit current, so long after a step of the anneal began."""
        setting = self.steps[number].gain * self._figures.amperes_per_code
        left = math.exp(-self._figures.bias_rate * setting * seconds)
        return setting / (1 + (setting / self._first_units[number] - 1) * left)

    def _slopes(self, drops: Floats, unit: float, steady: Floats) -> Floats:
        figures, tails = self._figures, unit * self._weights
        inputs = state_of(drops)[:, self._sources] + self._offsets
        split = self._signs * np.tanh(inputs / (figures.pair_volts + figures.pair_ohms * tails))
        common, difference = tails.sum(axis=2) / 2, (tails * split).sum(axis=2) / 2
        drawn = np.stack([common + difference, common - difference], axis=2) + unit * steady
        within = np.minimum(drops, figures.load_overdrive)
        passed = within * (1 - within / (2 * figures.load_overdrive)) * (1 + self._errors.loads)
        slopes: Floats = (drawn * figures.load_ohms - passed) / self.taus[:, None]
        return slopes * self._is_enabled


def _magnitudes(words: Ints, bit_errors: Floats) -> Floats:
    """The unit currents that each word switches on."""
    bits = np.abs(words)[..., None] >> np.arange(bit_errors.shape[-1]) & 1
    magnitudes: Floats = np.abs(words) + (bits * bit_errors).sum(axis=-1)
    return magnitudes


def _on_wires(magnitudes: Floats, is_second: Bools) -> Floats:
    return np.stack([magnitudes * ~is_second, magnitudes * is_second], axis=-1)
