"""What a transistor circuit's run cost, in time and in energy."""

from collections.abc import Sequence

import numpy as np

from foveate_spice.run.raw import Waveforms
from foveate_spice.tech.sky130.cells import SUPPLIES


def supply_energy(waveforms: Waveforms) -> float | None:
    """The joules that the two rails gave, unless an edited deck no longer saves their currents."""
    joules = 0.0
    for node, volts in SUPPLIES.items():
        if (amperes := waveforms.amperes(node)) is None:
            return None
        joules -= volts * float(np.trapezoid(amperes, waveforms.times))
    return joules


def settling_time(waveforms: Waveforms, outputs: Sequence[str]) -> float:
    """The seconds after which every output keeps its final sign, and so the answer stands."""
    signs = waveforms.volts(outputs) > 0
    unsettled = np.flatnonzero((signs != signs[-1]).any(axis=1))
    return float(waveforms.times[unsettled[-1] + 1]) if unsettled.size else 0.0
