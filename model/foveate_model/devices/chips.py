"""One chip of a design: the values that its parts came out with, drawn from a seed.

A chip is integrators, fed through summing junctions. A full machine has a junction for each phase
in which a neuron is free; a paged array has one for each cell. A weight is a conductance, in units
of its neuron's unit resistor, with the sign of the voltage that it passes.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from foveate_model.devices.cell_network import DRAWN, CellNetwork
from foveate_model.devices.description import Devices
from foveate_model.machines.words import Grid, quantised
from foveate_model.network.noise import START_SLOT, Noise, mix
from foveate_model.support.types import Floats, Ints

MAX_CHIPS = 1_000_000
TRIM_RANGE = 1.0
"""The volts by which the bias DACs reach beyond the largest bias."""

_DRAWS = (
    "offsets",
    "capacitors",
    "links",
    "leaks",
    "noises",
    "biases",
    "sigmoids",
    "cell weights",
    "cell feedback",
    "cell offsets",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class NominalValues:
    """The nominal values, which all chips of a design share."""

    tau: float
    """In seconds, like the dead time after each phase."""
    dead_time: float
    noise_scale: float
    """The model's units in one volt of a noise line."""

    # For each neuron:
    ohms: Floats
    farads: Floats
    scales: Floats
    """The model's units in one volt, as a row for u and a row for v."""

    # For each junction:
    neurons: Ints
    phases: Ints
    links: csr_array
    """The weights on the neurons' outputs. Each stored entry is a resistor, even at weight 0."""
    leaks: Floats
    noises: Floats
    biases: Floats
    others: Floats
    """The total of the weights on anything else."""

    cells: CellNetwork | None = field(default=None, metadata={"since": 5})
    """Those between the neurons, if there are any that vary."""


@dataclass(frozen=True, eq=False)
class Chip:
    """Chip `number` of the lot `seed`, with `trims` volts added in its bias DACs.

    `layout` has the nominal values, and its properties those as built. Changing one of the
    devices' spreads only rescales the same draws, so two descriptions can be compared chip by chip.
    """

    layout: NominalValues
    devices: Devices
    seed: int
    number: int = 0
    trims: Floats | float = 0.0

    @cached_property
    def offsets(self) -> Floats:
        """Of each integrator's op-amp, in volts about the devices' mean."""
        return self.devices.opamp_offset * self._normal("offsets", len(self.layout.ohms))

    @cached_property
    def sigmoid_offsets(self) -> Floats:
        """The volts that each neuron's gain stage adds to its state. Only one that leaks has it."""
        layout, count = self.layout, len(self.layout.ohms)
        has_stage = np.bincount(layout.neurons, layout.leaks != 0, count) > 0
        return self.devices.sigmoid_offset * self._normal("sigmoids", count) * has_stage

    @cached_property
    def farads(self) -> Floats:
        return self._varied("capacitors", self.layout.farads, self.devices.capacitor_mismatch)

    @cached_property
    def links(self) -> Floats:
        """In the order of the layout's `links.data`."""
        return self._resistors("links", self._rounded_links)

    @cached_property
    def leaks(self) -> Floats:
        return self._resistors("leaks", self.layout.leaks)

    @cached_property
    def noises(self) -> Floats:
        return self._resistors("noises", self.layout.noises)

    @cached_property
    def biases(self) -> Floats:
        return self._resistors("biases", bias_settings(self.layout, self.devices, self.trims))

    @cached_property
    def cell_ratios(self) -> Floats:
        """Each weight of the layout's `cells` as built, over its nominal value."""
        cells, mismatch = self._cells, self.devices.resistor_mismatch
        ratios = self._varied("cell weights", np.ones(len(cells.parts)), mismatch)
        feedback = self._varied("cell feedback", np.ones(len(cells.factors)), mismatch)
        ratios *= np.repeat(
            np.where(cells.is_amplifier, feedback, 1), np.diff(cells.weights.indptr)
        )
        ratios[cells.parts != DRAWN] = 1
        links = cells.parts[is_link := cells.parts >= 0]
        ratios[is_link] = self.links[links] / self.layout.links.data[links]
        return ratios

    @cached_property
    def cell_offsets(self) -> Floats:
        """The volts of each node of those cells, about the devices' mean for an amplifier."""
        has_offset = self._cells.has_offset
        return (
            self.devices.opamp_offset * self._normal("cell offsets", len(has_offset)) * has_offset
        )

    @property
    def others(self) -> Floats:
        if (cells := self.layout.cells) is None:
            return self.layout.others
        loads = np.abs(cells.weights.data) * self.cell_ratios * (cells.parts == DRAWN)
        return cells.by_node(loads)[-len(self.layout.others) :]

    def cells_as_built(self) -> tuple[Floats, Floats]:
        """The weights of those cells, and what the offsets add to each node's sum."""
        cells = self._cells
        weights = cells.weights.data * self.cell_ratios
        total, load = cells.by_node(weights), cells.by_node(np.abs(weights))
        amplified = (1 + load) * (self.cell_offsets + self.devices.opamp_offset_mean)
        return weights, np.where(cells.is_amplifier, amplified, total * self.cell_offsets)

    @property
    def _cells(self) -> CellNetwork:
        assert self.layout.cells is not None
        return self.layout.cells

    @property
    def zeroed_weights(self) -> float:
        """The share of the design's links that are too weak for the weights' bits."""
        wanted = np.count_nonzero(self.layout.links.data)
        return float(wanted - np.count_nonzero(self._rounded_links)) / max(int(wanted), 1)

    @property
    def _rounded_links(self) -> Floats:
        weights = self.layout.links.data
        return converted(weights, self.devices.weight_bits, np.abs(weights).max(initial=0) or 1.0)

    def _resistors(self, draw: str, weights: Floats) -> Floats:
        return self._varied(draw, weights, self.devices.resistor_mismatch)

    def _varied(self, draw: str, values: Floats, mismatch: float) -> Floats:
        """Log-normal, so that no part changes its sign."""
        return values * np.exp(mismatch * self._normal(draw, len(values)))

    def _normal(self, draw: str, count: int) -> Floats:
        return _normal(self.seed, self.number, _DRAWS.index(draw), count)


# A tester builds the same few chips again and again, with other trims.
@lru_cache(maxsize=64)
def _normal(seed: int, number: int, draw: int, count: int) -> Floats:
    """A hash, unlike numpy's generators, gives a stored run the same chip in every release."""
    key = mix(mix(START_SLOT - 1 - draw) ^ np.uint32(Noise(seed, number).key))
    normal: Floats = ndtri((mix(mix(np.arange(count)) ^ key) + 0.5) / 2**32)
    return normal


def bias_settings(layout: NominalValues, devices: Devices, trims: Floats | float) -> Floats:
    """The nearest that the bias DACs come to the biases and these trims."""
    reach = np.abs(layout.biases).max(initial=0) + TRIM_RANGE
    return converted(layout.biases + trims, devices.dac_bits, reach)


def step_of(bits: int | None, reach: float) -> float:
    """Between the levels of a converter that has a sign, a zero, and `reach` as its largest."""
    return 0.0 if bits is None else reach / (2.0 ** (bits - 1) - 1)


def converted(values: Floats, bits: int | None, reach: float) -> Floats:
    if bits is None:
        return np.clip(values, -reach, reach)
    return quantised(values, Grid(1 / step_of(bits, reach), reach))
