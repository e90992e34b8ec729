"""What a machine keeps in memory, and how it is packed."""

from typing import Any

from amaranth import signed

from foveate_hdl.lib.ram import MemoryTable
from foveate_model.machines.build import Build
from foveate_model.machines.words import WAIT_BITS, fixed_point, index_bits
from foveate_model.network.mesh import DIRECTIONS

MOST_TICKS = 256
VISIT_BITS = 24

LINES = tuple(f"line_{direction}" for direction in DIRECTIONS)


def tables(build: Build) -> dict[str, MemoryTable]:
    """The first is the problem memory, which may be external."""
    numbers = fixed_point(build.machine.words)
    levels = {"gain": numbers.level.bits - 1, "noise": numbers.noise.bits - 1}
    ticks = {"levels": levels, "visits": {"visits": VISIT_BITS}}
    own = _mesh_tables(build) if build.is_torus else _matrix_tables(build)
    return {table.name: table for table in (*own, MemoryTable("tick", MOST_TICKS, ticks))}


def _neuron_columns(build: Build) -> dict[str, dict[str, Any]]:
    """A neuron's `stamp` is the sweep of its last visit. One that is `listed` awaits a new bid."""
    words = build.machine.words
    return {
        "bias": {"bias": signed(words.state_bits)},
        "state": {"u": signed(words.state_bits), "v": signed(words.output_bits)},
        "stamp": {"stamp": WAIT_BITS},
        "listed": {"listed": 1},
        "stale": {"stale": 1},
    }


def _mesh_tables(build: Build) -> list[MemoryTable]:
    numbers = fixed_point(build.machine.words)
    weight = signed(numbers.weight.bits)
    columns: dict[str, dict[str, Any]] = {
        "across": {"west": weight, "east": weight},
        "down": {"north": weight, "south": weight},
        **_neuron_columns(build),
        "bid": {"bid": numbers.bid.bits - 1},
    }
    if not build.line_phase:
        return [MemoryTable("neuron", build.words, columns)]
    columns |= {"datum": {"datum": signed(numbers.state.bits)}}
    columns |= {line: {line: numbers.line.bits - 1} for line in LINES}
    shares = {"weight": {"share": numbers.share.bits - 1}}
    intact = len(LINES) * round(numbers.line.scale)
    return [MemoryTable("neuron", build.words, columns), MemoryTable("share", intact + 1, shares)]


def _matrix_tables(build: Build) -> list[MemoryTable]:
    label = index_bits(build.neurons)
    link: dict[str, dict[str, Any]] = {
        "source": {"source": label},
        "weight": {"weight": signed(build.machine.words.weight_bits)},
    }
    row = {"start": {"start": index_bits(build.words)}, "length": {"length": label}}
    return [
        MemoryTable("link", build.words, link),
        MemoryTable("row", build.neurons, row),
        MemoryTable("neuron", build.neurons, _neuron_columns(build)),
    ]
