"""An array with all its choices made. None depends on a problem, since the circuit is fixed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from foveate_model.devices.chips import Chip, NominalValues
from foveate_model.devices.description import Devices
from foveate_model.machines.build import Build
from foveate_model.machines.words import LINEAR, TANH, Format, fixed_point
from foveate_model.support.types import Floats, Ints
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.equation import ArrayEquation
from foveate_spice.ir.diagram import round_up
from foveate_spice.tech.loading import output_limit
from foveate_spice.tech.technology import Technology

_USABLE_RAIL = 0.8
# The time constants in one load: what is left of the old state is then 6 parts in a million.
_LOAD_SETTLING = 12
# The op-amp's delays in one load. Its noise gain is 2 then, and it must outpace the resistors.
_LOAD_DELAYS = 100
# And in one τ, so that the model can leave them out.
_TAU_DELAYS = 5000


@dataclass(frozen=True)
class ArrayDesign:
    """The circuit values of an array, for chip number `chip` of the lot `seed`.

    With `trim`, whatever runs the chip first measures its offsets, and cancels them in its DACs.
    """

    build: Build
    technology: Technology
    seed: int = 0
    chip: int = 0
    trim: bool = False

    @property
    def devices(self) -> Devices:
        return self.technology.devices

    @cached_property
    def numbers(self) -> Format:
        return fixed_point(self.build.machine.words)

    @property
    def shape(self) -> int:
        return LINEAR if self.build.line_phase else TANH

    def outputs(self, u: Floats, gain: float) -> Floats:
        """Of the states as the gain stages see them, which includes their offsets."""
        return u if self.build.line_phase else np.tanh(gain * u)

    @cached_property
    def links(self) -> list[wiring.Link]:
        return list(wiring.links(self.build))

    @cached_property
    def ports(self) -> dict[str, list[str]]:
        return wiring.ports(self.build)

    @cached_property
    def tau(self) -> float:
        """In seconds: the devices' own, or longer if an op-amp could not keep up."""
        devices = self.devices
        delay = 1 / (2 * math.pi * devices.opamp_bandwidth)
        crossing = 2 * devices.rail / (devices.opamp_slew or math.inf)
        loading = (_LOAD_DELAYS * delay + 2 * crossing) / min(self._load_taus, 1)
        return max(devices.tau, round_up(max(loading, _TAU_DELAYS * delay)))

    @property
    def clock(self) -> float:
        """The seconds in one of the fabric's clocks."""
        return self.tau / self.build.machine.timing.tau_clocks

    def dwell_clocks(self, taus: float) -> int:
        return max(round(taus * self.build.machine.timing.tau_clocks), 1)

    def in_whole_clocks(self, taus: float) -> float:
        """The τ that a run lasts, if it is meant to last so many."""
        return self.dwell_clocks(taus) / self.build.machine.timing.tau_clocks

    @property
    def edge(self) -> float:
        """The clocks that a source takes to step."""
        return min(self.technology.accuracy.array_edge * self.build.machine.timing.tau_clocks, 0.05)

    @cached_property
    def ohms(self) -> float:
        """A weight of 1. It is raised if the load switches alone would charge too slowly."""
        least = 2 * self.devices.switch_resistance * _LOAD_SETTLING / self._load_taus
        return max(self.devices.resistance, round_up(least))

    @property
    def load_ohms(self) -> float:
        return self.ohms * self._load_taus / _LOAD_SETTLING - self.devices.switch_resistance

    @property
    def _load_taus(self) -> float:
        timing = self.build.machine.timing
        return timing.dac_clocks / timing.tau_clocks

    @cached_property
    def state_scale(self) -> float:
        """The units of u in one volt, such that every word lies within the rails."""
        return self._scale(self.numbers.state.limit)

    @property
    def output_scale(self) -> float:
        return self.state_scale if self.build.line_phase else 1.0

    @cached_property
    def gain_scale(self) -> float:
        return self._scale(self.numbers.level.limit)

    def _scale(self, limit: float) -> float:
        return round_up(limit / (_USABLE_RAIL * output_limit(self.devices)))

    @cached_property
    def unit_chip(self) -> Chip:
        """The chip with one volt on every port, whose weights give each part's value as built."""
        return self._chip_with(bias=1.0)

    @cached_property
    def equation(self) -> ArrayEquation:
        has_link = np.zeros((self.build.cells, self.build.slots), dtype=np.bool_)
        has_link[self.link_ends[:2]] = True
        return ArrayEquation(self._chip_with(bias=0.0), self.unit_chip, has_link)

    @cached_property
    def link_ends(self) -> tuple[Ints, Ints, Ints]:
        """The cell, the slot and the source of each of the `links`."""
        cells, slots, sources = np.array([x[:3] for x in self.links], np.int64).reshape(-1, 3).T
        return cells, slots, sources

    def _chip_with(self, bias: float) -> Chip:
        size, scale = self.build.cells, self.state_scale
        cells, ones, (targets, _, sources) = np.arange(size), np.ones(size), self.link_ends
        weights = np.full(len(sources), self.output_scale / scale)
        starts = np.searchsorted(targets, np.arange(size + 1))
        layout = NominalValues(
            tau=self.tau,
            dead_time=0.0,
            noise_scale=-scale,
            ohms=self.ohms * ones,
            farads=self.tau / self.ohms * ones,
            scales=np.outer([scale, self.output_scale], ones),
            neurons=cells,
            phases=0 * cells,
            links=csr_array((weights, sources, starts), shape=(size, size)),
            leaks=ones,
            noises=ones,
            biases=ones,
            others=0 * ones,
        )
        # The converters, which do the rounding, lie outside the ports.
        exact = replace(self.devices, weight_bits=None, dac_bits=None)
        exact = replace(exact, sigmoid_offset=0) if self.build.line_phase else exact
        unit = Chip(layout, exact, self.seed, self.chip)
        # A chip's model takes each weight for a resistor on its junction. Here a link is a source
        # of current, and a bias's resistor is fixed, so `others` puts the total right.
        others = unit.biases * (1 - bias) - np.bincount(targets, unit.links, size)
        return replace(unit, layout=replace(layout, biases=bias * ones, others=others))

    def starts(self, capacitors: Floats) -> Floats:
        """The integrators' parameter `u0` that leaves these volts on their capacitors."""
        offsets = self.unit_chip.offsets + self.devices.opamp_offset_mean
        return capacitors + offsets * self.technology.has_offset_source
