"""A problem and its run, quantised and packed into the words that a machine takes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foveate_hdl.host.register_map import SECOND_FIELD_SHIFT
from foveate_hdl.host.tables import LINES, MOST_TICKS, VISIT_BITS
from foveate_model.machines.build import Build
from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import Format, codes, fixed_point, outputs, quantised
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools, Ints

Entries = tuple[Ints, Ints]
"""Places in a window, and the word for each."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """`visits` of `dwell` τ, by the named `attention`. The build must be able to run them."""

    build: Build
    mapping: MachineMapping
    schedule: Schedule
    visits: int
    dwell: float
    attention: str
    jump: int
    ages: bool
    noise: Noise

    def __post_init__(self) -> None:
        self.build.require_room(self.mapping.machine, self.mapping.line_process is not None)
        if self.ticks > MOST_TICKS:
            raise InputError(
                f"the schedule has {self.ticks:,} ticks, and the fabric holds {MOST_TICKS}; "
                "give fewer cycles"
            )
        gains, noises, shares = zip(*self.schedule.ticks(self.visits), strict=True)
        limits = (
            ("gain", gains, self.numbers.level.limit),
            ("noise", noises, self.numbers.noise.limit),
        )
        for name, levels, limit in limits:
            if max(levels) > limit:
                raise InputError(
                    f"the {name} reaches {max(levels):g}, and the fabric's stops at {limit:.3g}; "
                    "scale the objective to suit"
                )
        require_count("the number of visits in one tick", max(shares), most=2**VISIT_BITS - 1)
        longest, pace = self.build.longest_dwell, self.build.counts_in_tau
        if self.dwell * pace >= longest + 0.5:
            counts = "steps" if self.build.array == "digital" else f"clocks at {pace:,} to a τ"
            raise InputError(
                f"the dwell is {self.dwell:g} τ, and the fabric counts up to {longest:,} {counts}; "
                f"give {longest / pace:.10g} at most"
            )

    @property
    def ticks(self) -> int:
        return min(self.schedule.cycles, self.visits)

    @property
    def numbers(self) -> Format:
        return fixed_point(self.build.machine.words)

    @property
    def last_gain(self) -> float:
        return float(self.schedule.gains()[-1])

    @property
    def dwell_count(self) -> int:
        """The dwell in a digital array's steps, or in clocks for an analog one."""
        return max(round(self.dwell * self.build.counts_in_tau), 1)

    @property
    def counted_dwell(self) -> float:
        """In τ, as the machine makes it."""
        return self.dwell_count / self.build.counts_in_tau

    @property
    def addresses(self) -> Ints:
        """Each neuron's place in memory. A row there is as wide as the widest mesh."""
        neurons, mesh, room = (
            np.arange(self.mapping.size),
            self.mapping.machine.mesh,
            self.build.machine.mesh,
        )
        return (
            neurons // mesh.width * room.width + neurons % mesh.width if mesh and room else neurons
        )

    @property
    def cells(self) -> Ints:
        """The array's cells that this problem uses, in the order that the model numbers them."""
        if not self.build.is_torus:
            return np.arange(min(self.build.cells, self.mapping.size))
        across, down = self.mapping.machine.axes
        cells: Ints = np.arange(down.span)[:, None] * across.cells + np.arange(across.span)
        return cells.ravel()

    @property
    def lost_weights(self) -> float:
        """The share of the couplings that round to zero."""
        weights = self.mapping.couplings.data
        kept = np.count_nonzero(codes(weights, self.numbers.weight))
        return 1 - kept / np.count_nonzero(weights) if weights.any() else 0.0

    def by_direction(self) -> tuple[Bools, Ints]:
        """For a mesh: whether each neuron has a link each way, and which entry of the couplings."""
        assert self.mapping.machine.mesh is not None
        table = neighbour_table(self.mapping.machine.mesh)
        exists = table != NO_NEIGHBOUR
        rank = ((table[:, None, :] < table[:, :, None]) & exists[:, None, :]).sum(axis=2)
        return exists, (self.mapping.couplings.indptr[:-1, None] + rank)[exists]

    def settings(self) -> dict[str, int]:
        mapping, mesh = self.mapping, self.mapping.machine.mesh
        settings = {
            "attention": mapping.machine.fabric_attentions.index(self.attention),
            "ticks": self.ticks,
            "dwell": self.dwell_count,
            "sweep": math.ceil(mapping.size / len(self.cells)) if self.ages else 0,
        }
        if mesh is None:
            return settings | {"neurons": mapping.size}
        periodic = ("x" in mesh.periodic) + 2 * ("y" in mesh.periodic)
        settings |= {"width": mesh.width, "height": mesh.height, "periodic": periodic}
        if mapping.line_process:
            _, line_cost, sharpness = mapping.line_constants
            settings["line_cost"] = codes(line_cost, self.numbers.state).item()
            settings["sharpness"] = codes(sharpness, self.numbers.level).item()
        return settings | {"jump": self.jump}

    def contents(self) -> dict[str, Entries]:
        """What to write in each window."""
        mapping, numbers = self.mapping, self.numbers
        gains, noises, visits = np.transpose(self.schedule.ticks(self.visits))
        first_gain = float(self.schedule.gains()[0])
        start = mapping.problem.network.initial_state(first_gain, self.noise)
        u = quantised(mapping.paged(start), numbers.state)
        v = outputs(u, quantised(first_gain, numbers.level).item(), mapping.shape, numbers)
        state = _pair(codes(u, numbers.state), codes(v, numbers.output))
        contents = {
            "tick_levels": _from_0(
                _pair(codes(gains, numbers.level), codes(noises, numbers.noise))
            ),
            "tick_visits": _from_0(visits.astype(np.int64)),
            "neuron_state": (self.addresses, state),
        }
        if self.build.array == "digital":
            contents["cell_seed"] = self.cells, _xorshifted(self.noise.generators(len(self.cells)))
        if mapping.line_process:
            return contents | self._membrane()
        contents["neuron_bias"] = self.addresses, codes(mapping.biases, numbers.state)
        return contents | (self._mesh() if self.build.is_torus else self._matrix())

    def _mesh(self) -> dict[str, Entries]:
        exists, entries = self.by_direction()
        weights = np.zeros(exists.shape, dtype=np.int64)
        weights[exists] = codes(self.mapping.couplings.data[entries], self.numbers.weight)
        west, east, north, south = weights.T
        return {
            "neuron_across": (self.addresses, _pair(west, east)),
            "neuron_down": (self.addresses, _pair(north, south)),
        }

    def _matrix(self) -> dict[str, Entries]:
        couplings = self.mapping.couplings
        return {
            "row_start": _from_0(couplings.indptr[:-1]),
            "row_length": _from_0(np.diff(couplings.indptr)),
            "link_source": _from_0(couplings.indices),
            "link_weight": _from_0(codes(couplings.data, self.numbers.weight)),
        }

    def _membrane(self) -> dict[str, Entries]:
        """The fabric works out the weights and biases itself, from lines that all start broken."""
        numbers, stiffness = self.numbers, self.mapping.line_constants[0]
        broken = self.addresses, codes(np.ones(self.mapping.size), numbers.line)
        intact = np.arange(len(LINES) * numbers.line.scale + 1) / numbers.line.scale
        return {
            "neuron_datum": (self.addresses, codes(-self.mapping.biases, numbers.state)),
            **{f"neuron_{line}": broken for line in LINES},
            "share_weight": _from_0(codes(stiffness / (1 + stiffness * intact), numbers.share)),
        }


def _xorshifted(words: NDArray[np.uint32]) -> Ints:
    """The model steps a generator before each draw, and a cell after."""
    words ^= words << 13
    words ^= words >> 17
    return (words ^ words << 5).astype(np.int64)


def _pair(first: Ints, second: Ints) -> Ints:
    half = (1 << SECOND_FIELD_SHIFT) - 1
    return first & half | (second & half) << SECOND_FIELD_SHIFT


def _from_0(words: Ints) -> Entries:
    return np.arange(len(words)), words
