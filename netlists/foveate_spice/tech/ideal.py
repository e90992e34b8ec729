"""The `ideal` technology, whose parts have no error that matters."""

from functools import cached_property

from foveate_model.devices.description import Devices
from foveate_spice.ir.circuit import GROUND, Circuit
from foveate_spice.tech.cells import new_opamp
from foveate_spice.tech.technology import Accuracy, Technology

# A voltage gain as large as this makes would drown ngspice's short steps in rounding.
_TRANSCONDUCTANCE = 1e5
_SWITCH_OHMS = 1e-3


class IdealParts(Technology):
    name, description = "ideal", "The op-amps, switches and gain stages are ideal."
    accuracy = Accuracy(
        tolerance=1e-4,
        edge_budget=1e-4,
        method="trap",
        longest_step=0.05,
        trtol=0.05,
        array_edge=1e-5,
        array_reltol="1e-6",
        array_trtol=0.02,
        is_paced=False,
    )
    has_flaws = False
    array_devices = Devices(opamp_gain=1e15, opamp_bandwidth=1e15, switch_resistance=_SWITCH_OHMS)
    # Even ideal cells need some bound, or ngspice's first guesses at their outputs overflow.
    headroom = 20

    @cached_property
    def opamp(self) -> Circuit:
        cell = new_opamp("An ideal op-amp: it gives whatever current levels its inputs.")
        cell.add("G", "gain", (GROUND, "out", "plus", "minus"), _TRANSCONDUCTANCE)
        return cell

    @property
    def switch_ohms(self) -> float:
        return _SWITCH_OHMS
