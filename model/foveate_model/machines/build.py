"""A paged machine as it is built: its array, its memory, and the largest problem that it takes."""

from dataclasses import dataclass
from functools import cached_property

from foveate_model.machines.machine import MOST_WORDS, FabricMachine
from foveate_model.machines.timing import MAX_CLOCKS
from foveate_model.machines.words import Format, Words, fixed_point
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice, require_count

ARRAYS = ("analog", "digital")
MEMORIES = ("internal", "external")
PHASES = ("score", "choose", "swap", "relax", "read")
"""Those of a visit."""

FEWEST_STATE_BITS = 8


@dataclass(frozen=True, kw_only=True)
class Build:
    """A machine with its capacity, array and memory. With a `line_phase` it runs line processes."""

    machine: FabricMachine
    array: str = "analog"
    memory: str = "internal"
    line_phase: bool = False

    def __post_init__(self) -> None:
        machine = self.machine
        require_choice("the array", self.array, ARRAYS)
        require_choice("the memory", self.memory, MEMORIES)
        require_count(f"the number of cells of {machine}", self.cells, most=machine.most_cells)
        require_count("the number of converters", machine.timing.converters, most=self.cells)
        require_count("the number of state bits", machine.words.state_bits, least=FEWEST_STATE_BITS)
        machine.require_buildable()
        if (words := machine.memory_words) > MOST_WORDS[self.memory]:
            fits_outside = words <= MOST_WORDS["external"]
            remedy = "use --memory external" if fits_outside else "build a smaller one"
            raise InputError(
                f"a {machine.capacity} takes {words:,} words of memory, and "
                f"{self.memory} memory holds {MOST_WORDS[self.memory]:,}; {remedy}"
            )

    def __str__(self) -> str:
        array = f"{self.array} array{' for the weak membrane' if self.line_phase else ''}"
        text = f"{self.machine} over a {self.machine.capacity}; {array}, {self.memory} memory"
        reach = self.machine.words.weight_range
        return text if reach == Words.weight_range else f"{text}, weights to ±{reach:g}"

    def require_room(self, needed: FabricMachine, line_phase: bool) -> None:
        """Refuse a problem that needs another capacity, or another kind of array."""
        if not needed.neurons:
            raise InputError("the problem has no neurons to load; use `foveate solve`")
        if self.line_phase != line_phase:
            kind, remedy = ("not ", "without") if self.line_phase else ("", "with")
            raise InputError(
                f"the problem is {kind}a weak membrane; build the torus {remedy} --membrane"
            )
        self.machine.require_room(needed)

    @cached_property
    def numbers(self) -> Format:
        """The fixed-point format of each of its words."""
        return fixed_point(self.machine.words)

    @property
    def cells(self) -> int:
        return self.machine.cells

    @property
    def slots(self) -> int:
        return self.machine.slots

    def visits_in(self, sweeps: int, neurons: int) -> int:
        """A sweep is as many visits as could cover the neurons once."""
        return sweeps * max(-(-neurons // self.cells), 1)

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


def usual_words(array: str, line_phase: bool) -> Words:
    if line_phase:
        # A surface is a grey level, not a sign, and its steps are small.
        return Words(score_bits=24, weight_bits=16, output_bits=14)
    # These solve as well as wider ones, and fit a small FPGA.
    return Words(state_bits=12, score_bits=8) if array == "digital" else Words()
