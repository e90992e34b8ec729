"""The `opamp` technology: a one-pole op-amp and a resistive switch, with the devices' limits."""

import math
from functools import cached_property

from foveate_spice.ir.circuit import GROUND, Circuit
from foveate_spice.ir.names import number
from foveate_spice.tech.cells import clipped, new_opamp
from foveate_spice.tech.loading import output_limit
from foveate_spice.tech.technology import Technology

# Any value makes the same op-amp, but a smaller one spoils ngspice's pivots and doubles its time.
_TRANSCONDUCTANCE = 1e-3
_LEAST_OUTPUT_OHMS = 1.0


class OpampParts(Technology):
    name = "opamp"
    description = "The op-amps and switches have the devices' limits; gain stages are behavioural."

    @cached_property
    def opamp(self) -> Circuit:
        devices, cell = self.devices, new_opamp("An op-amp with one pole, starting at v0.")
        farads = _TRANSCONDUCTANCE / (2 * math.pi * devices.opamp_bandwidth)
        if devices.opamp_slew is None:
            cell.add("G", "input", (GROUND, "pole", "plus", "minus"), _TRANSCONDUCTANCE)
        else:
            current = clipped(f"{_TRANSCONDUCTANCE}*v(plus, minus)", devices.opamp_slew * farads)
            cell.behavioural("input", GROUND, "pole", i=current)
        cell.resistor("gain", "pole", GROUND, devices.opamp_gain / _TRANSCONDUCTANCE)
        cell.capacitor("pole", "pole", GROUND, farads, ic="{v0}")
        # Limiting the pole and not the output lets it leave a rail at once.
        within = clipped("v(pole)", output_limit(devices))
        cell.behavioural("rails", "pole", GROUND, i=f"v(pole) - {within}")
        ohms, amperes = devices.opamp_output_resistance, devices.opamp_output_current
        if ohms or amperes:
            drive = f"v(pole, out)/{number(max(ohms, _LEAST_OUTPUT_OHMS))}"
            drive = f"{number(amperes)}*tanh({drive}/{number(amperes)})" if amperes else drive
            cell.behavioural("output", GROUND, "out", i=drive)
        else:
            cell.add("E", "output", ("out", GROUND, "pole", GROUND), 1)
        if devices.opamp_bias_current:
            cell.add("I", "bias", ("minus", GROUND), devices.opamp_bias_current)
        return cell
