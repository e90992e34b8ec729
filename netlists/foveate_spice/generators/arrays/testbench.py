"""An exported array's test bench: one visit, with no fabric behind the pins."""

import numpy as np

from foveate_model.machines.array_port import converter_of
from foveate_spice.emit.spice import deck_text
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.deck import build_deck, seconds
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.stimulus import PinFollower
from foveate_spice.generators.arrays.tester_pins import visit_pins
from foveate_spice.generators.arrays.visit import schedule_visit
from foveate_spice.ir.names import indexed

_GAIN, _DWELL, _BIAS = 2.0, 2, 0.25


def write_testbench(design: ArrayDesign) -> str:
    """It prints the volts that the ADCs see for each cell."""
    build = design.build
    u = np.linspace(-1, 1, build.cells)
    weights, biases = np.full(len(design.links), -1 / build.slots), np.full(build.cells, _BIAS)
    changes = visit_pins(design, u, weights, biases, _GAIN, _DWELL)
    script = schedule_visit(design, PinFollower(ArrayConverters(design)).drive(changes, 0), [])
    title = f"a test bench for the array of {build.machine}"
    deck = build_deck(design, title, script.stimulus, 0 * u, script.moments)
    deck.comment(f"The cells are loaded with u from -1 to 1, and run for {_DWELL} tau.")
    deck.comment(f"Each weight is -1/{build.slots}, each bias {_BIAS:g}, and the gain {_GAIN:g}.")
    for reading in script.readings:
        moment = seconds(design, script.stimulus, reading.sample)
        for name, pin in (("u", wiring.ADC_U), ("v", wiring.ADC_V)):
            line = indexed(pin, converter_of(build, reading.cell))
            deck.measure(indexed(name, reading.cell), line, moment)
    return deck_text(deck)
