"""The wires between a fabric and an analog array, under the names that every back end uses."""

from typing import TypeVar

from foveate_model.machines.build import Build
from foveate_model.machines.machine import Pin
from foveate_model.machines.words import index_bits
from foveate_model.support.types import Ints

_Cell = TypeVar("_Cell", int, Ints)


def bias_slot(build: Build) -> int:
    """The `array_set_slot` that follows those of a cell's links."""
    return build.slots


def clear_slot(build: Build) -> int:
    """The `array_set_slot` that zeroes every link to and from a crossbar's cell."""
    return build.slots + 1


def converter_of(build: Build, cell: _Cell) -> _Cell:
    """Neighbours differ along rows and columns alike, so that a roll keeps the converters busy.

    A converter serves whole diagonals if there are enough of those. Otherwise the converters are
    dealt out along each row in turn, starting one cell further back in each.
    """
    width, converters = build.machine.shape[0], build.machine.timing.converters
    row, column = divmod(cell, width)
    if converters < width + build.cells // width:
        return (row + column) % converters
    return (row * width + (row + column) % width) % converters


def cells_by_converter(build: Build) -> list[list[int]]:
    served: list[list[int]] = [[] for _ in range(build.machine.timing.converters)]
    for cell in range(build.cells):
        served[converter_of(build, cell)].append(cell)
    return served


def array_port(build: Build) -> tuple[Pin, ...]:
    """The `dac` and `adc` pins have a bit, or a code, for each converter, the first lowest."""
    words, each = build.machine.words, build.machine.timing.converters
    code_bits = max(words.state_bits, words.weight_bits)
    return (
        Pin("array_run", 1, "the enabled cells integrate; otherwise they hold"),
        Pin("array_gain", words.state_bits, "the sigmoids' gain"),
        Pin("array_noise", build.numbers.noise.bits, "the noise's deviation"),
        *build.machine.switch_pins,
        Pin("array_set_valid", 1, "offers a code for one of a cell's own DACs"),
        Pin("array_set_ready", 1, "takes it", from_array=True),
        Pin("array_set_cell", index_bits(build.cells), "the cell"),
        Pin("array_set_slot", index_bits(clear_slot(build) + 1), "which link, or the bias"),
        Pin("array_set_code", code_bits, "the weight or the bias"),
        Pin("array_dac_valid", each, "offers a code for the DAC that loads states"),
        Pin("array_dac_ready", each, "takes it", from_array=True),
        Pin("array_dac_code", each * words.state_bits, "the state u"),
        Pin("array_load", build.cells, "bit i: closes the switch from its DAC to cell i"),
        Pin("array_select", build.cells, "bit i: closes the switches from cell i to its ADC"),
        Pin("array_adc_start", each, "starts a conversion"),
        Pin("array_adc_valid", each, "offers its result", from_array=True),
        Pin("array_adc_ready", each, "takes it"),
        Pin("array_adc_u", each * words.state_bits, "the selected cell's state", from_array=True),
        Pin("array_adc_v", each * words.output_bits, "and its output", from_array=True),
    )
