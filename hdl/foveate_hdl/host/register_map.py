"""The bus address of each register and memory column, counted in 32-bit words."""

import zlib
from dataclasses import dataclass
from functools import cached_property

from foveate_hdl.fabric import topology_of
from foveate_hdl.fabric.registers import START, STOP, Register, one_to
from foveate_hdl.fabric.tables import MOST_TICKS, tick_table
from foveate_hdl.fabric.topology import Topology
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits

WORD_BITS, WORD_BYTES = 32, 4
COUNTER_BITS = 40
COUNTERS = {
    "visits": "visits made",
    "updates": "neuron steps; an analog array's run counts as one a cell",
    "scores": "stale scores evaluated",
    "words": "words moved between memory and array",
    "clocks": "clocks from start to done",
}

_WINDOWS = {
    "tick_levels": "a tick's gain and noise",
    "tick_visits": "a tick's number of visits",
    "neuron_state": "a neuron's u and v",
    "neuron_bias": "a neuron's bias",
}
_SEED_WINDOW = {"cell_seed": "a cell's noise generator, not 0; write only"}
_REGISTER_ROOM = 64


@dataclass(frozen=True)
class AddressRange:
    """One column of a table: entry i is at `address` + i."""

    name: str
    address: int
    meaning: str
    depth: int

    @property
    def table(self) -> str:
        return self.name.partition("_")[0]

    @property
    def column(self) -> str:
        return self.name.partition("_")[2]


class RegisterMap:
    """A build's address space, in regions of `index_bits`: the registers, then each window."""

    def __init__(self, build: Build) -> None:
        self.build, self.topology = build, topology_of(build)
        self.tables = {x.name: x for x in (*self.topology.tables(), tick_table(build))}
        self.problem_memory = next(iter(self.tables.values()))
        depths = {
            f"{x.name}_{column}": x.depth for x in self.tables.values() for column in x.columns
        }
        if build.array == "digital":
            depths["cell_seed"] = build.cells
        self.index_bits = index_bits(max(_REGISTER_ROOM, *depths.values()))
        meanings = {**_WINDOWS, **self.topology.windows, **_SEED_WINDOW}
        names = [name for name in meanings if name in depths]
        self.windows = {
            name: AddressRange(name, region << self.index_bits, meanings[name], depths[name])
            for region, name in enumerate(names, start=1)
        }
        self.address_bits = self.index_bits + index_bits(len(names) + 1)
        self.registers = {x.name: x for x in _registers(self.topology)}

    @cached_property
    def signature(self) -> int:
        """Tells this build from any other whose numbers or addresses differ."""
        widths = [x for name, x in vars(self.build.machine.words).items() if name.endswith("bits")]
        addresses = [(x.name, x.address) for x in (self.registers | self.windows).values()]
        return zlib.crc32(f"{self.build} {widths} {addresses}".encode())


def _registers(topology: Topology) -> list[Register]:
    build = topology.build
    mechanisms, sweeps = build.machine.fabric_attentions, range(build.machine.neurons + 1)
    attention = ", ".join(f"{code} {name}" for code, name in enumerate(mechanisms))
    dwell = "steps" if build.array == "digital" else "clocks"
    registers = [
        Register("signature", 0, "a constant that identifies this build"),
        Register("control", 1, "1 starts a run; 2 ends it after this visit", range(START | STOP)),
        Register("status", 2, "bit 0: busy; bit 1: done, until the next start"),
        Register("attention", 3, attention, range(len(mechanisms))),
        Register("ticks", 4, "the entries of the schedule", one_to(MOST_TICKS)),
        Register("dwell", 5, f"the array's {dwell} in a visit", one_to(build.longest_dwell)),
        Register("sweep", 6, "the visits after which bids age; 0 for never", sweeps),
        *topology.registers(),
    ]
    for place, (name, meaning) in enumerate(COUNTERS.items()):
        registers.append(Register(f"{name}_low", 16 + 2 * place, meaning))
        registers.append(Register(f"{name}_high", 17 + 2 * place, f"bits 32 to {COUNTER_BITS - 1}"))
    return registers
