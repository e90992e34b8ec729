"""The resistors and the voltages that an op-amp's output can drive."""

from dataclasses import replace

from foveate_model.devices.description import Devices, is_given
from foveate_spice.ir.diagram import round_up

NEEDED_SWING = 0.625
"""The share of the rail that an output must reach, for signals that peak at half of it."""

# The share of full swing by which an output may jump as a clamp switches.
_GLITCH_BUDGET = 4e-3
# The unit resistors on one amplifier's output, as a rule.
_AMPLIFIER_LOAD = 10


def output_limit(devices: Devices) -> float:
    """The volts that an op-amp's output reaches to either side."""
    return min(devices.rail, devices.opamp_swing or devices.rail)


def usable_rail(devices: Devices) -> float:
    """The rail to scale signals for: the supply, or less if the outputs stop well short of it."""
    return min(devices.rail, output_limit(devices) / NEEDED_SWING)


def least_ohms(devices: Devices, speed: float, load: float) -> float:
    """For integrators that move `speed` swings in a τ, and whose weights sum to `load`.

    A clamp's step of current passes through the capacitor and into the op-amp's output, which
    jumps by that current times its resistance until the loop has caught up.
    """
    glitch = devices.opamp_output_resistance * speed / _GLITCH_BUDGET
    amperes = devices.opamp_output_current
    return max(glitch, usable_rail(devices) * (1 + load) / amperes if amperes else 0.0)


def with_unit_resistor(devices: Devices, speed: float, load: float) -> Devices:
    """Raised until the op-amps can drive it, unless the user gave one."""
    least = least_ohms(devices, speed, load)
    if is_given(devices, "resistance") or least <= devices.resistance:
        return devices
    return replace(devices, resistance=round_up(least))


def amplifier_ohms(devices: Devices) -> float:
    """The unit resistor of the amplifiers between neurons, whose currents no clamp switches.

    One that is raised for the clamps' sake would only magnify their bias current.
    """
    if not (own := devices.opamp_output_resistance):
        return devices.resistance
    least = max(Devices.resistance, _AMPLIFIER_LOAD * own, least_ohms(devices, 0, _AMPLIFIER_LOAD))
    return min(devices.resistance, round_up(least))
