"""An exported array's test bench: one visit, with no fabric behind the pins."""

import numpy as np

from foveate_model.array_port import array_port, bias_slot, converter_of, switch_pins
from foveate_model.types import Floats
from foveate_model.words import codes
from foveate_spice.arrays import wiring
from foveate_spice.arrays.converters import Converters
from foveate_spice.arrays.deck import seconds, write_deck
from foveate_spice.arrays.design import ArrayDesign
from foveate_spice.arrays.stimulus import Change, PinFollower
from foveate_spice.arrays.visits import write_script
from foveate_spice.cells import number
from foveate_spice.names import comment

_GAIN, _DWELL, _BIAS = 2.0, 2, 0.25


def write_testbench(design: ArrayDesign) -> str:
    """It prints the volts that the ADCs see for each cell."""
    build = design.build
    u = np.linspace(-1, 1, build.cells)
    weights, biases = np.full(len(design.links), -1 / build.slots), np.full(build.cells, _BIAS)
    changes = rehearse(design, u, weights, biases, _GAIN, _DWELL)
    script = write_script(design, PinFollower(Converters(design)).drive(changes, 0), [])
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


def rehearse(
    design: ArrayDesign, u: Floats, weights: Floats, biases: Floats, gain: float, dwell: int
) -> list[Change]:
    """Enable and join all cells, set and load them, and run for `dwell` τ with no noise.

    `weights` are in the order of the design's links.
    """
    build, numbers, timing = design.build, design.numbers, design.build.machine.timing
    pins = {pin.name.removeprefix("array_"): 0 for pin in array_port(build)}
    pins |= {pin.name.removeprefix("array_"): 2**pin.width - 1 for pin in switch_pins(build)}
    pins |= {"gain": codes(gain, numbers.level).item(), "set_ready": 1}
    pins["dac_ready"] = 2**timing.converters - 1
    changes: list[Change] = []
    clock = 0

    def hold(clocks: int, **values: int) -> None:
        nonlocal clock
        changes.append((clock, pins | values))
        clock += clocks

    for link, code in zip(design.links, codes(weights, numbers.weight).tolist(), strict=True):
        hold(1, set_valid=1, set_cell=link.cell, set_slot=link.slot, set_code=code)
    for cell, code in enumerate(codes(biases, numbers.state).tolist()):
        hold(1, set_valid=1, set_cell=cell, set_slot=bias_slot(build), set_code=code)
    for cell, code in enumerate(codes(u, numbers.state).tolist()):
        lane = converter_of(build, cell)
        hold(1, dac_valid=1 << lane, dac_code=code << lane * numbers.state.bits)
        hold(timing.dac_clocks, load=1 << cell)
        hold(timing.dead_clocks)
    hold(dwell * timing.tau_clocks, run=1)
    hold(1)
    return changes
