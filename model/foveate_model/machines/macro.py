"""A paged machine's array as a macro of transistors: its word widths, addresses and pins."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foveate_model.machines.machine import FabricMachine, Pin, PinBit
from foveate_model.machines.words import index_bits
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count

CLOCK_SECONDS = 5e-9
"""The least time between two changes of the pins that depend on each other."""
STEP_CLOCKS = 4
"""The dither changes so often."""
SENSE_CLOCKS = 2
_CHARGE_CLOCKS = 3
"""For one unit's current, at the greatest gain, to charge one unit's gate."""
GAIN_BITS, NOISE_BITS = 6, 4
GREATEST_GAIN, GREATEST_NOISE = (1 << GAIN_BITS) - 1, (1 << NOISE_BITS) - 1
UNITY_GAIN = 256
"""Roughly the product of a weight and the gain at which a coupler has a slope of 1."""
_WEIGHTS_LIMIT, _BIAS_LIMIT = 1700, 1000
"""The product of the gain and a cell's words at which its loads saturate. A bias is all on one
wire, whereas the weights are shared between both."""
REFERENCE_CODE = 16
"""At this gain the gain line carries the reference current."""
AMPERES_PER_GAIN_CODE = 10e-9
"""What each step of the gain adds to the unit current, which is that of a weight of 1."""
USUAL_WEIGHT_BITS, MOST_WEIGHT_BITS = 4, 5
MOST_CELLS, MOST_COUPLERS = 64, 1024
"""An estimate of where the decoders grow too slow, and the gain's DAC runs out of headroom."""


@dataclass(frozen=True)
class Macro:
    """A weight is a sign and a magnitude, `weight_bits` in all. A bias has two more bits."""

    machine: FabricMachine
    weight_bits: int = USUAL_WEIGHT_BITS

    def __post_init__(self) -> None:
        machine = self.machine
        name = "the number of weight bits of a macro"
        require_count(name, self.weight_bits, least=2, most=MOST_WEIGHT_BITS)
        if not 2 <= machine.cells <= MOST_CELLS or machine.couplers > MOST_COUPLERS:
            raise InputError(
                f"{machine} cannot be a macro, which takes 2 to {MOST_CELLS} cells and at most "
                f"{MOST_COUPLERS:,} couplers; give one such as crossbar:8 or torus:4x4"
            )

    @property
    def name(self) -> str:
        return f"foveate_{str(self.machine).replace(':', '')}_macro"

    @property
    def bias_bits(self) -> int:
        return self.weight_bits + 2

    @property
    def greatest_weight(self) -> int:
        return (1 << self.weight_bits - 1) - 1

    @property
    def greatest_bias(self) -> int:
        return (1 << self.bias_bits - 1) - 1

    @property
    def bias_slot(self) -> int:
        """The slot that follows those of a cell's links."""
        return self.machine.slots

    @property
    def reference_amperes(self) -> float:
        """The gain line has a diode of one unit for each slot of each cell."""
        return AMPERES_PER_GAIN_CODE * REFERENCE_CODE * self.machine.cells * self.machine.slots

    @property
    def most_amperes(self) -> float:
        """From the supply at rest, nominally, with every word and the gain at their largest."""
        return self.reference_amperes + self._units * GREATEST_GAIN * AMPERES_PER_GAIN_CODE

    @property
    def start_up_clocks(self) -> tuple[int, int]:
        """For the gain line to charge at the greatest gain, and then to settle at the first."""
        charging = _CHARGE_CLOCKS * self._units // (self.machine.cells * self.machine.slots)
        return charging, 3 * charging

    @property
    def _units(self) -> int:
        """The transistors of one unit current whose gates are on the gain line."""
        machine = self.machine
        each_cell = machine.slots + self.greatest_bias + GREATEST_NOISE
        states = self.greatest_bias
        return machine.couplers * self.greatest_weight + machine.cells * each_cell + states

    @property
    def pins(self) -> tuple[Pin, ...]:
        """The digital ones, which are inputs unless they are `from_array`."""
        cells = self.machine.cells
        return (
            Pin("cell_address", index_bits(cells), "the cell to write or load"),
            Pin("all_cells", 1, "addresses every cell instead"),
            Pin("slot_address", index_bits(self.bias_slot + 1), "which link, or the bias"),
            Pin("all_slots", 1, "addresses every link and the bias instead"),
            Pin("sign", 1, "the word is negative"),
            Pin("magnitude", self.bias_bits - 1, "its size; a weight takes the lowest bits"),
            Pin("write", 1, "the addressed memory takes the word"),
            Pin("load", 1, "the addressed cell's state moves to the word"),
            *(Pin(macro_pin(pin.name), pin.width, pin.meaning) for pin in self.machine.switch_pins),
            Pin("gain", GAIN_BITS, "the unit current, and so the gain"),
            Pin("noise", NOISE_BITS, "the size of the dither"),
            Pin("dither", cells, "bit i: the dither pushes cell i up, and otherwise down"),
            Pin("run", 1, "the enabled cells integrate; otherwise they hold"),
            Pin("sense", 1, "raise it as run falls, to latch every cell's sign"),
            Pin("spin", cells, "bit i: cell i was positive", from_array=True),
        )

    def wires(self, name: str) -> list[str]:
        """The nets of a pin, lowest bit first."""
        (width,) = (pin.width for pin in self.pins if pin.name == name)
        return [f"{name}[{bit}]" for bit in range(width)] if width > 1 else [name]

    def wire(self, switch: PinBit) -> str:
        return self.wires(macro_pin(switch.pin))[switch.bit]


def saturating_gain(weights: ArrayLike, biases: ArrayLike) -> float:
    """The gain that the heaviest cell can bear, from the sizes of each cell's weights and bias."""
    loads = np.divide(weights, _WEIGHTS_LIMIT) + np.divide(biases, _BIAS_LIMIT)
    return 1 / float(np.max(loads, initial=1 / _WEIGHTS_LIMIT))


def macro_pin(fabric_pin: str) -> str:
    """The macro's name for one of the machine's `switch_pins`."""
    return fabric_pin.removeprefix("array_")
