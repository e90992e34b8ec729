"""Where each register and each column of memory lies on the bus. Addresses count 32-bit words."""

import zlib
from dataclasses import dataclass
from functools import cached_property

from foveate_hdl.host.tables import LINES, MOST_TICKS, tables
from foveate_model.machines.build import Build
from foveate_model.machines.words import fixed_point, index_bits

WORD_BITS, WORD_BYTES = 32, 4
SECOND_FIELD_SHIFT = 16
"""A column with two fields has one in each half of the word."""

START, STOP = BUSY, DONE = 1, 2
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
    "neuron_across": "the weights of its west and east neighbours",
    "neuron_down": "the weights of its north and south neighbours",
    "row_start": "the place of a neuron's first link",
    "row_length": "the number of its links",
    "link_source": "the neuron that a link comes from",
    "link_weight": "a link's weight",
    "neuron_datum": "a pixel's grey level",
    **{f"neuron_{line}": f"the {line.removeprefix('line_')} line of a pixel" for line in LINES},
    "share_weight": "entry n: λ / (1 + λn/64)",
    "cell_seed": "a cell's noise generator, not 0; write only",
}
_REGISTER_ROOM = 64


@dataclass(frozen=True)
class Register:
    """One that can be written takes the values in its `span`, and is reset to the first."""

    name: str
    address: int
    meaning: str
    span: range | None = None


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
    """The address space is cut into regions of `index_bits`: the registers, then each window."""

    def __init__(self, build: Build) -> None:
        self.build, self.tables = build, tables(build)
        self.problem_memory = next(iter(self.tables.values()))
        depths = {
            f"{x.name}_{column}": x.depth for x in self.tables.values() for column in x.columns
        }
        if build.array == "digital":
            depths["cell_seed"] = build.cells
        self.index_bits = index_bits(max(_REGISTER_ROOM, *depths.values()))
        names = [name for name in _WINDOWS if name in depths]
        self.windows = {
            name: AddressRange(name, region << self.index_bits, _WINDOWS[name], depths[name])
            for region, name in enumerate(names, start=1)
        }
        self.address_bits = self.index_bits + index_bits(len(names) + 1)
        self.registers = {x.name: x for x in _registers(build)}

    @cached_property
    def signature(self) -> int:
        """Tells this build from any other whose numbers or addresses differ."""
        widths = [x for name, x in vars(self.build.machine.words).items() if name.endswith("bits")]
        addresses = [(x.name, x.address) for x in (self.registers | self.windows).values()]
        return zlib.crc32(f"{self.build} {widths} {addresses}".encode())


def _registers(build: Build) -> list[Register]:
    mechanisms = build.machine.fabric_attentions
    attention = ", ".join(f"{code} {name}" for code, name in enumerate(mechanisms))
    dwell = "steps" if build.array == "digital" else "clocks"
    registers = [
        Register("signature", 0, "a constant that identifies this build"),
        Register("control", 1, "1 starts a run; 2 ends it after this visit", range(START | STOP)),
        Register("status", 2, "bit 0: busy; bit 1: done, until the next start"),
        Register("attention", 3, attention, range(len(mechanisms))),
        Register("ticks", 4, "the entries of the schedule", _counts(MOST_TICKS)),
        Register("dwell", 5, f"the array's {dwell} in a visit", _counts(build.longest_dwell)),
        Register(
            "sweep",
            6,
            "the visits after which bids age; 0 for never",
            range(build.words + 1 if build.is_torus else build.neurons + 1),
        ),
        *_problem_registers(build),
    ]
    for place, (name, meaning) in enumerate(COUNTERS.items()):
        registers.append(Register(f"{name}_low", 16 + 2 * place, meaning))
        registers.append(Register(f"{name}_high", 17 + 2 * place, f"bits 32 to {COUNTER_BITS - 1}"))
    return registers


def _problem_registers(build: Build) -> list[Register]:
    mesh, numbers = build.machine.mesh, fixed_point(build.machine.words)
    if mesh is None:
        return [Register("neurons", 7, "the size of the network", _counts(build.neurons))]
    registers = [
        Register("width", 7, "the mesh's width", _counts(mesh.width)),
        Register("height", 8, "the mesh's height", _counts(mesh.height)),
        Register("periodic", 9, "bit 0: x wraps round; bit 1: y does", range(4)),
        Register("jump", 10, "jump if a block bids over so many times the best roll", _counts(255)),
    ]
    if build.line_phase:
        words = range(numbers.state.greatest_code + 1)
        registers.append(Register("line_cost", 11, "μ, as a state", words))
        registers.append(Register("sharpness", 12, "√(λ/μ), as a level", words))
    return registers


def _counts(most: int) -> range:
    return range(1, most + 1)
