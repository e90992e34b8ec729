"""An array's ports, and the cells and ports of each link."""

from collections.abc import Iterator
from typing import NamedTuple

from foveate_model.machines.array_port import array_port, bias_slot
from foveate_model.machines.build import Build
from foveate_spice.ir.names import bus, indexed

RUN, GAIN, NOISE = "array_run", "array_gain", "array_noise"
LOAD, SELECT = "array_load", "array_select"
SETTING, DAC = "array_set_code", "array_dac_code"
ADC_U, ADC_V = "array_adc_u", "array_adc_v"


class Link(NamedTuple):
    """A machine's `Coupler`, with the port `join` of its seam switch if it has one."""

    cell: int
    slot: int
    source: int
    join: str | None = None

    @property
    def weight(self) -> str:
        return indexed(SETTING, self.cell, self.slot)


def bias_port(build: Build, cell: int) -> str:
    return indexed(SETTING, cell, bias_slot(build))


def links(build: Build) -> Iterator[Link]:
    """Cell by cell."""
    for cell, slot, source, join in build.machine.wiring():
        yield Link(cell, slot, source, indexed(*join) if join else None)


def enables(build: Build, cell: int) -> list[str]:
    """The ports that must all be high for this cell to run."""
    return [indexed(*wire) for wire in build.machine.enables(cell)]


def wire_buses(build: Build) -> dict[str, int]:
    """The widths of the fabric's buses whose bits reach the netlist as they are."""
    names = [*(pin.name for pin in build.machine.switch_pins), LOAD, SELECT]
    return {pin.name: pin.width for pin in array_port(build) if pin.name in names}


def ports(build: Build) -> dict[str, list[str]]:
    """The subcircuit's ports in order, under the pin that each stands for."""
    cells, lanes = range(build.cells), build.machine.timing.converters
    return {
        **{pin: [pin] for pin in (RUN, GAIN)},
        NOISE: bus(NOISE, build.cells),
        **{pin: bus(pin, bits) for pin, bits in wire_buses(build).items()},
        SETTING: [*(x.weight for x in links(build)), *(bias_port(build, x) for x in cells)],
        **{pin: bus(pin, lanes) for pin in (DAC, ADC_U, ADC_V)},
    }
