"""Finding a chip's offsets as a tester would: by running it, and reading it through its ADC."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foveate_model.devices.chips import NominalValues, bias_settings, converted, step_of
from foveate_model.devices.description import Devices
from foveate_model.support.types import Floats

QUIET_TAUS = 3.0
"""The length of a quiet run: from u = 0, with the gain line at zero and no injected noise."""
_READINGS = 8


class Trims(NamedTuple):
    """What a paged array's DACs add for each cell, in the model's units."""

    loads: Floats
    biases: Floats


def mean_error(error_at: Callable[[float], Floats], devices: Devices) -> Floats:
    """`error_at` aims a run at some volts, and gives its readings less those of a flawless one.

    The aims lie round zero, where a mismatched part cannot pass for an offset. They are spread over
    one step of the ADC, so that their mean resolves a fraction of that step.
    """
    aims = ((np.arange(_READINGS) + 0.5) / _READINGS - 0.5) * step_of(
        devices.adc_bits, devices.rail
    )
    mean: Floats = np.mean([error_at(aim) for aim in aims], axis=0)
    return mean


def find_trims(
    quiet_run: Callable[[Floats], Floats], flawless: Floats, layout: NominalValues, devices: Devices
) -> Floats:
    """The volts to add in each junction's bias DAC, to cancel its offset.

    `quiet_run` takes such trims, and gives the volts that each junction then leaves at the ADC's
    input, for one chip or as a row for each of several. With no trims and no flaws it would give
    the volts `flawless`.
    """
    # The volts by which a reading falls for each volt of bias, since the integrator inverts.
    response = 1 - math.exp(-QUIET_TAUS)

    def error_at(aim: float) -> Floats:
        trims = (flawless - aim) / response
        expected = flawless - response * (bias_settings(layout, devices, trims) - layout.biases)
        return converted(quiet_run(trims), devices.adc_bits, devices.rail) - expected

    # An op-amp's offset acts through all the junction's resistors, that of the bias among them.
    load = abs(layout.links).sum(axis=1) + np.abs(layout.leaks) + np.abs(layout.noises)
    in_use, measured = (
        load + layout.others + np.abs(layout.biases + x) for x in (0.0, flawless / response)
    )
    found: Floats = mean_error(error_at, devices) / response * in_use / measured
    return found
