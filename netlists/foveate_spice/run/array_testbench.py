"""An exported array's test bench: one visit, with no fabric behind the pins."""

import numpy as np

from foveate_model.machines.array_port import converter_of
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.deck import seconds, write_deck
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.stimulus import PinFollower
from foveate_spice.generators.arrays.tester_pins import rehearse
from foveate_spice.ir.names import comment
from foveate_spice.run.array_visits import write_script
from foveate_spice.tech.cells import number

_GAIN, _DWELL, _BIAS = 2.0, 2, 0.25


def write_testbench(design: ArrayDesign) -> str:
    """It prints the volts that the ADCs see for each cell."""
    build = design.build
    u = np.linspace(-1, 1, build.cells)
    weights, biases = np.full(len(design.links), -1 / build.slots), np.full(build.cells, _BIAS)
    changes = rehearse(design, u, weights, biases, _GAIN, _DWELL)
    script = write_script(design, PinFollower(ArrayConverters(design)).drive(changes, 0), [])
    measures = [
        comment(f"The cells are loaded with u from -1 to 1, and run for {_DWELL} tau."),
        comment(f"Each weight is -1/{build.slots}, each bias {_BIAS:g}, and the gain {_GAIN:g}."),
    ]
    for reading in script.readings:
        moment = number(seconds(design, script.stimulus, reading.sample))
        for name, pin in (("u", wiring.ADC_U), ("v", wiring.ADC_V)):
            line = wiring.port(pin, converter_of(build, reading.cell))
            measures.append(f".meas tran {name}_{reading.cell} find v({line}) at={moment}")
    title = f"a test bench for the array of {build.machine}"
    return write_deck(design, title, script.stimulus, 0 * u, script.moments, measures)
