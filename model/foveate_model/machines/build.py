"""A paged machine as it is built: its array, its memory, and the largest problem that it takes."""

from dataclasses import dataclass

from foveate_model.machines.machine import MAX_CLOCKS, Machine, Words
from foveate_model.network.mesh import DIRECTIONS
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice, require_count

ARRAYS = ("analog", "digital")
MEMORIES = ("internal", "external")
ATTENTIONS = {"torus": ("rolling", "blocks", "cyclic"), "crossbar": ("queue", "cyclic")}
"""The mechanisms that each fabric has, the default first. One's place here is its register code."""

PHASES = ("score", "choose", "swap", "relax", "read")
"""Those of a visit."""

DEFAULT_NEURONS = 2048
LINKS_PER_NEURON = 16

MOST_CELLS = {"torus": 1024, "crossbar": 128}
MOST_WORDS = {"internal": 1 << 18, "external": 1 << 24}
FEWEST_STATE_BITS = 8


@dataclass(frozen=True, kw_only=True)
class Build:
    """A torus takes any mesh within its machine's. A crossbar takes up to so many `neurons`, and so
    many `links`, of which a coupling needs two. A `membrane` build has a line phase.
    """

    machine: Machine
    array: str = "analog"
    memory: str = "internal"
    neurons: int = 0
    links: int = 0
    membrane: bool = False

    def __post_init__(self) -> None:
        machine = self.machine
        require_choice("the array", self.array, ARRAYS)
        require_choice("the memory", self.memory, MEMORIES)
        require_count(
            f"the number of cells of {machine}", self.cells, most=MOST_CELLS[machine.kind]
        )
        require_count("the number of converters", machine.timing.converters, most=self.cells)
        require_count("the number of state bits", machine.words.state_bits, least=FEWEST_STATE_BITS)
        on_chip = MOST_WORDS["internal"]
        if machine.kind == "crossbar":
            require_count("the number of neurons", self.neurons, most=on_chip)
            require_count("the number of links", self.links, most=MOST_WORDS["external"])
        elif (blocks := self.blocks[0] * self.blocks[1]) > on_chip:
            raise InputError(
                f"{machine} cuts a {self._capacity} into {blocks:,} blocks, and the fabric ranks "
                f"{on_chip:,} at most; use a larger array or a smaller mesh"
            )
        if self.words > MOST_WORDS[self.memory]:
            fits_outside = self.words <= MOST_WORDS["external"]
            remedy = "use --memory external" if fits_outside else "build a smaller one"
            raise InputError(
                f"a {self._capacity} takes {self.words:,} words of memory, and {self.memory} "
                f"memory holds {MOST_WORDS[self.memory]:,}; {remedy}"
            )

    def __str__(self) -> str:
        array = f"{self.array} array{' for the weak membrane' if self.membrane else ''}"
        text = f"{self.machine} over a {self._capacity}; {array}, {self.memory} memory"
        reach = self.machine.words.weight_range
        return text if reach == Words.weight_range else f"{text}, weights to ±{reach:g}"

    @property
    def _capacity(self) -> str:
        if mesh := self.machine.mesh:
            return f"mesh of {mesh.width}x{mesh.height}"
        return f"network of {self.neurons:,} neurons and {self.links:,} links"

    @property
    def is_torus(self) -> bool:
        return self.machine.kind == "torus"

    @property
    def cells(self) -> int:
        """A torus's are numbered row by row."""
        return self.machine.neurons or 0

    @property
    def slots(self) -> int:
        """A cell's links: one for each direction, or one for each cell."""
        return len(DIRECTIONS) if self.is_torus else self.cells

    def visits_in(self, sweeps: int, neurons: int) -> int:
        """A sweep is as many visits as could cover the neurons once."""
        return sweeps * max(-(-neurons // self.cells), 1)

    @property
    def blocks(self) -> tuple[int, int]:
        """The most blocks along a torus's x and y."""
        across, down = (-(-axis.neurons // axis.cells) for axis in self.machine.axes)
        return across, down

    @property
    def words(self) -> int:
        """The depth of the problem memory: a torus's neurons, or a crossbar's links."""
        mesh = self.machine.mesh
        return mesh.width * mesh.height if mesh else self.links

    @property
    def longest_dwell(self) -> int:
        """In a digital array's steps, or in clocks for an analog one."""
        return (1 << 10 if self.array == "digital" else MAX_CLOCKS) - 1

    @property
    def counts_in_tau(self) -> int:
        """A digital array's steps, or an analog one's clocks."""
        return self.machine.timing.tau_clocks if self.array == "analog" else 1

    @property
    def stepper(self) -> str:
        """The simulator's name for the way that this array moves."""
        return "coarse" if self.array == "digital" else "circuit"


def usual_words(array: str, membrane: bool) -> Words:
    if membrane:
        # A surface is a grey level, not a sign, and its steps are small.
        return Words(score_bits=24, weight_bits=16, output_bits=14)
    # These solve as well as wider ones, and fit a small FPGA.
    return Words(state_bits=12, score_bits=8) if array == "digital" else Words()
