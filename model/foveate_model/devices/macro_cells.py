"""The figures that describe a macro's analog cells to its model, in SI units."""

from dataclasses import dataclass
from typing import NamedTuple

from foveate_model.support.types import Floats


@dataclass(frozen=True, kw_only=True)
class CellFigures:
    """The laws of the nominal cells at one corner and temperature."""

    amperes_per_code: float
    """The unit current for each step of the gain."""
    bias_rate: float
    """The unit current I follows its setting as dI/dt = rate·I·(setting − I)."""
    load_ohms: float
    load_overdrive: float
    """A load passes drop·(1 − drop/(2·overdrive))/ohms, until that stops rising."""
    deepest_drop: float
    """Below this a clamp no longer conducts, so a state stops there."""
    farads: float
    """Of a wire's own capacitor. The couplers and the layout add to it."""
    pair_volts: float
    pair_ohms: float
    """A pair splits its tail's current as tanh(input/(volts + ohms·tail))."""


@dataclass(frozen=True)
class Sensitivities:
    """What one deviation of each of a transistor's random values does, by the part that it plays.

    A sink and a load change their current by this share, and the others their input by these volts.
    """

    sink: Floats
    load: Floats
    pair: Floats
    comparator: Floats


class CellErrors(NamedTuple):
    """The mismatch of some chips. The first two axes of each array are the chip and the cell."""

    sinks: Floats
    """In unit currents, for each slot, then the bias and the dither; and for each bit of those."""
    pair_offsets: Floats
    """In volts, for each slot, and for the positive pair and then the negative one."""
    loads: Floats
    """As shares of the conductance, for the positive wire and then the negative one."""
    comparator_offsets: Floats
    """In volts."""
