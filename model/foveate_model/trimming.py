"""Finding a chip's offsets as a tester would: by running it, and reading it through its ADC."""

import math
from collections.abc import Callable

import numpy as np

from foveate_model.chips import Layout, bias_settings, converted, step_of
from foveate_model.devices import Devices
from foveate_model.types import Floats

QUIET_TAUS = 3.0
"""The length of a quiet run: from u = 0, with the gain line at zero and no injected noise."""
_READINGS = 8


def find_trims(
    quiet_run: Callable[[Floats], Floats], flawless: Floats, layout: Layout, devices: Devices
) -> Floats:
    """The volts to add in each junction's bias DAC, to cancel its offset.

    `quiet_run` takes such trims, and gives the volts that each junction then leaves at the ADC's
    input, for one chip or as a row for each of several. With no trims and no flaws it would give
    the volts `flawless`.
    """
    # The volts by which a reading falls for each volt of bias, since the integrator inverts.
    response = 1 - math.exp(-QUIET_TAUS)
    step = step_of(devices.adc_bits, devices.rail)
    errors = []
    # The readings aim at zero, where a mismatched leak cannot pass for an offset. Spread over one
    # step of the ADC, their mean resolves a fraction of that step.
    for aim in ((np.arange(_READINGS) + 0.5) / _READINGS - 0.5) * step:
        trims = (flawless - aim) / response
        expected = flawless - response * (bias_settings(layout, devices, trims) - layout.biases)
        errors.append(converted(quiet_run(trims), devices.adc_bits, devices.rail) - expected)
    # An op-amp's offset acts through all the junction's resistors, that of the bias among them.
    load = abs(layout.links).sum(axis=1) + np.abs(layout.leaks) + np.abs(layout.noises)
    in_use, measured = (
        load + layout.others + np.abs(layout.biases + x) for x in (0.0, flawless / response)
    )
    found: Floats = np.mean(errors, axis=0) / response * in_use / measured
    return found
