"""How the cells of one chip answer to what their DACs give them, in the model's units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate_model.devices.chips import Chip
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.support.types import Bools, Floats

_LOADER_NOISE_GAIN = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Response:
    """With weights w and a bias b, a running cell moves, in each τ and up to its top speed, by

        Σ on_links·w·v + on_bias·b + on_state·u + on_noise·σξ + constant + drift

    A held cell has only the drift, and jumps by its kick as its run ends. Loading a state x leaves
    it at on_load·x + load_offset. `on_links` has a row for each cell, and a column for each slot.
    """

    on_links: Floats
    on_bias: Floats
    on_state: Floats
    on_noise: Floats
    constant: Floats
    drift: Floats
    kick: Floats
    top_speed: Floats
    on_load: float
    load_offset: Floats

    @classmethod
    def of(cls, unbiased: Chip, biased: Chip, has_link: Bools) -> Self:
        """From a chip with every weight at 1, and with 0 V or 1 V on all its bias ports.

        Its flaws are linear in both, since no setting changes the resistors on a junction.
        """
        non_idealities, devices, scale = (
            NonIdealities.of(unbiased),
            unbiased.devices,
            unbiased.layout.scales[0],
        )
        links = np.zeros(has_link.shape)
        links[has_link] = non_idealities.links
        on_load = 1 / (1 + _LOADER_NOISE_GAIN / devices.opamp_gain)
        offsets = (unbiased.offsets + devices.opamp_offset_mean) * scale
        return cls(
            on_links=links - non_idealities.pace[:, None],
            on_bias=(NonIdealities.of(biased).constant - non_idealities.constant) / scale
            - non_idealities.pace,
            on_state=non_idealities.on_state - non_idealities.pace,
            on_noise=non_idealities.on_noise + non_idealities.pace,
            constant=non_idealities.constant,
            drift=non_idealities.drift,
            kick=non_idealities.kick,
            top_speed=non_idealities.top_speed,
            on_load=on_load,
            load_offset=on_load * _LOADER_NOISE_GAIN * offsets,
        )
