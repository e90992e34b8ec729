"""The pins of one visit, as a tester with no fabric would drive them."""

import numpy as np

from foveate_model.machines.array_port import array_port, bias_slot, converter_of
from foveate_model.machines.words import codes
from foveate_model.support.types import Floats
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.ir.waveforms import Change


def visit_pins(
    design: ArrayDesign,
    u: Floats,
    weights: Floats,
    biases: Floats,
    gain: float,
    dwell: float,
    clock: int = 0,
) -> list[Change]:
    """From this `clock`: enable and join all cells, set and load them, and run for `dwell` τ.

    `weights` are in the order of the design's links. No noise is injected.
    """
    build, numbers, timing = design.build, design.numbers, design.build.machine.timing
    pins = {pin.name.removeprefix("array_"): 0 for pin in array_port(build)}
    pins |= {pin.name.removeprefix("array_"): 2**pin.width - 1 for pin in build.machine.switch_pins}
    pins |= {"gain": codes(gain, numbers.level).item(), "set_ready": 1}
    pins["dac_ready"] = 2**timing.converters - 1
    changes: list[Change] = []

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
    hold(design.dwell_clocks(dwell), run=1)
    hold(1)
    return changes


def load_waits(design: ArrayDesign) -> Floats:
    """The τ for which each cell holds in such a visit, from the end of its load to the run."""
    timing, later_cells = design.build.machine.timing, np.arange(design.build.cells)[::-1]
    each = 1 + timing.dac_clocks + timing.dead_clocks
    return (timing.dead_clocks + each * later_cells) / timing.tau_clocks
