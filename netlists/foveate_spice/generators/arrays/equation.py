"""The equation of motion of one chip's cells, given what their DACs set, in the model's units."""

import numpy as np

from foveate_model.devices.chips import Chip
from foveate_model.devices.equation import ChipEquation
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.support.types import Bools

_LOADER_NOISE_GAIN = 2


class ArrayEquation(ChipEquation):
    """The equation of an array's cells, whose weights and biases are inputs.

    With weights w and a bias b, a cell's gradient term and other input are together

        Σ on_links·w·v + on_bias·b

    `on_links` has a row for each cell, and a column for each slot. Loading a state x leaves a cell
    at on_load·x + load_offset.

    It is made from a chip with every weight at 1, and with 0 V or 1 V on all its bias ports. The
    errors are linear in both, since no setting changes the resistors on a junction.
    """

    def __init__(self, unbiased: Chip, biased: Chip, has_link: Bools) -> None:
        super().__init__(NonIdealities.of(unbiased), on_gradient=-1, on_state=-1, on_noise=1)
        devices, scale = unbiased.devices, unbiased.layout.scales[0]
        links = np.zeros(has_link.shape)
        links[has_link] = self.errors.links
        self.on_links = links + self.on_gradient[:, None]
        bias_errors = (NonIdealities.of(biased).constant - self.constant) / scale
        self.on_bias = bias_errors + self.on_gradient
        self.on_load = 1 / (1 + _LOADER_NOISE_GAIN / devices.opamp_gain)
        offsets = (unbiased.offsets + devices.opamp_offset_mean) * scale
        self.load_offset = self.on_load * _LOADER_NOISE_GAIN * offsets + self.errors.shift
