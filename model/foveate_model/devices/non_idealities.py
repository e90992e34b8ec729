"""How a chip departs from the ideal equations of motion, in the model's own units.

Take a junction with weights w on voltages V, of total G = Σ|w|, behind a switch of r unit
resistors. Its op-amp has gain A, unity-gain frequency ω and offset o, so the integrator's input
stands at o − U/A − U′/ω, and not at 0. With a unit resistor R and a capacitor C,

    (R·C·(1 + 1/A) + G/(ω·(1 + G·r)))·U′ = −(Σw·V − G·o + G·U/A)/(1 + G·r) − R·leakage

and the output follows that 1/ω late. The leakage is net of the op-amp's bias current.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from foveate_model.devices.cell_network import CellEvaluator, CellInputs
from foveate_model.devices.chips import Chip, NominalValues
from foveate_model.support.csr import entry_rows
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class NonIdealities:
    """The errors of one chip, as terms of the equation of motion.

    While a junction is connected, its neuron moves, in each τ and up to its top speed, by

        pace·(the ideal velocity) + links·v + on_state·u + on_noise·σξ + constant + drift

    and by `push` times the volts by which the cells between the neurons miss their nominal total.

    A clamped neuron has only the drift. A neuron jumps by its kick as its clamp opens.

    Here u is what the gain stage sees, so that v = g(u) still holds: the integrator's own state,
    plus the `shift` of the stage's offset. The constant makes up for that in the leak.
    """

    layout: NominalValues
    lag: float
    """In τ, like `dead_time`."""
    dead_time: float

    # For each junction, with `links` in the order of the layout's:
    pace: Floats
    links: Floats
    on_state: Floats
    on_noise: Floats
    constant: Floats
    push: Floats

    built_cells: tuple[Floats, Floats] | None
    """The weights and the constants of the layout's `cells`, if it has any."""

    # For each neuron:
    drift: Floats
    kick: Floats
    top_speed: Floats
    shift: Floats

    @classmethod
    def of(cls, chip: Chip) -> Self:
        layout, devices, own = chip.layout, chip.devices, chip.layout.neurons
        rows = entry_rows(layout.links)
        state_scales, output_scales = layout.scales
        delay = 1 / (2 * math.pi * devices.opamp_bandwidth)

        load = np.bincount(rows, np.abs(chip.links), len(own)) + chip.others
        load += np.abs(chip.leaks) + np.abs(chip.noises) + np.abs(chip.biases)
        divider = 1 + load * devices.switch_resistance / layout.ohms[own]
        inertia = (layout.ohms * chip.farads)[own] * (1 + 1 / devices.opamp_gain)
        seconds = inertia * divider + load * delay
        # What one volt through a unit weight does to u in one τ.
        push = -state_scales[own] * layout.tau / seconds
        offsets = (chip.offsets + devices.opamp_offset_mean)[own]
        leaks = chip.leaks - layout.leaks + load / devices.opamp_gain
        links = (chip.links - layout.links.data) / output_scales[layout.links.indices]
        shifted = (leaks + layout.leaks) * chip.sigmoid_offsets[own]
        leakage = devices.leakage - devices.opamp_bias_current
        return cls(
            layout=layout,
            lag=delay / layout.tau,
            dead_time=layout.dead_time / layout.tau,
            pace=(layout.ohms * layout.farads)[own] / seconds,
            links=push[rows] * links,
            on_state=push * leaks / state_scales[own],
            on_noise=push * (chip.noises - layout.noises) / layout.noise_scale,
            constant=push * (chip.biases - layout.biases - load * offsets - shifted),
            push=push,
            built_cells=None if layout.cells is None else chip.cells_as_built(),
            drift=-state_scales * leakage * layout.tau / chip.farads,
            kick=-state_scales * devices.charge_injection / chip.farads,
            top_speed=state_scales * (devices.opamp_slew or math.inf) * layout.tau,
            shift=state_scales * chip.sigmoid_offsets,
        )

    def cell_errors(self) -> Callable[[CellInputs], Floats] | None:
        """What the cells' errors add to each junction's velocity, if there are any such cells."""
        cells, count = self.layout.cells, len(self.push)
        if cells is None or self.built_cells is None:
            return None
        built = CellEvaluator(cells, *self.built_cells)
        nominal = CellEvaluator(cells, cells.weights.data, np.zeros(len(cells.factors)))
        return lambda inputs: self.push * (built(inputs) - nominal(inputs))[-count:]

    def link_matrix(self) -> csr_array:
        pattern = self.layout.links
        return csr_array((self.links, pattern.indices, pattern.indptr), shape=pattern.shape)
