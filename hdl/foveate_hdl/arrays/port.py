"""The port between the fabric and an array, analog or digital."""

from functools import reduce
from operator import and_
from typing import Any

from amaranth import Cat, signed
from amaranth.lib.wiring import In, Member, Out, Signature

from foveate_hdl.lib.streams import steady_stream
from foveate_model.machines.array_port import clear_slot
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits


def load_stream(build: Build) -> Any:
    """A state for a cell."""
    return steady_stream(cell=index_bits(build.cells), u=signed(build.numbers.state.bits))


def setting_stream(build: Build) -> Any:
    """The code for one of a cell's links, or for its bias."""
    words = build.machine.words
    return steady_stream(
        cell=index_bits(build.cells),
        slot=index_bits(clear_slot(build) + 1),
        code=signed(max(words.state_bits, words.weight_bits)),
    )


def sample_stream(build: Build) -> Any:
    """Where a cell has come to."""
    state, output = build.numbers.state, build.numbers.output
    return steady_stream(cell=index_bits(build.cells), u=signed(state.bits), v=signed(output.bits))


def switches_signature(build: Build) -> Signature:
    """The switches, by the names of their pins, and which places along each side hold odd neurons.

    An array that steps its cells by colour needs the second.
    """
    pins = {pin.name: Out(pin.width) for pin in build.machine.switch_pins}
    return Signature({**pins, "parities": Out(sum(build.machine.shape))})


def array_signature(build: Build) -> Signature:
    """The fabric's side of the port.

    `loads` and `settings` come at any rate, and the array raises `pause` well before it would drop
    one. `run` lets it relax for the `dwell`, pulsing `stepped` once for each step. `convert` asks
    for one of the `samples` from each enabled cell. It is `busy` until all that is done.
    """
    return Signature(
        {
            "gain": Out(build.numbers.level.bits - 1),
            "noise": Out(build.numbers.noise.bits - 1),
            "dwell": Out(range(build.longest_dwell + 1)),
            "switches": Out(switches_signature(build)),
            "loads": Out(load_stream(build)),
            "settings": Out(setting_stream(build)),
            "pause": In(1),
            "run": Out(1),
            "stepped": In(1),
            "convert": Out(1),
            "samples": In(sample_stream(build)),
            "busy": In(1),
        }
    )


def array_members(build: Build) -> dict[str, Member]:
    """What every array has. The fabric and its streams move only on the clocks of `advance`."""
    return {"fabric": In(array_signature(build)), "advance": In(1, init=1)}


def enabled_cells(build: Build, switches: Any) -> Any:
    """A bit for each cell."""
    wires = map(build.machine.enables, range(build.cells))
    return Cat(reduce(and_, (getattr(switches, pin)[bit] for pin, bit in cell)) for cell in wires)
