"""A problem and its run, quantised and packed into the words that a machine takes."""

import math
from dataclasses import dataclass

import numpy as np

from foveate_hdl.fabric import topology_of
from foveate_hdl.fabric.tables import MOST_TICKS, VISIT_BITS, Entries, consecutive, paired
from foveate_hdl.fabric.topology import Topology
from foveate_model.machines.build import Build
from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import Format, codes, outputs, quantised
from foveate_model.network.noise import Noise, xorshifted
from foveate_model.network.schedule import Schedule
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Ints


@dataclass(frozen=True, kw_only=True)
class Job:
    """A run of `visits` of `dwell` τ by the named `attention`, checked against the build."""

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
    def topology(self) -> Topology:
        return topology_of(self.build)

    @property
    def ticks(self) -> int:
        return min(self.schedule.cycles, self.visits)

    @property
    def numbers(self) -> Format:
        return self.build.numbers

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
        return self.topology.addresses(self.mapping)

    @property
    def cells(self) -> Ints:
        return self.topology.cells(self.mapping)

    @property
    def lost_weights(self) -> float:
        """The share of the couplings that round to zero."""
        weights = self.mapping.couplings.data
        kept = np.count_nonzero(codes(weights, self.numbers.weight))
        return 1 - kept / np.count_nonzero(weights) if weights.any() else 0.0

    def settings(self) -> dict[str, int]:
        mapping = self.mapping
        settings = {
            "attention": mapping.machine.fabric_attentions.index(self.attention),
            "ticks": self.ticks,
            "dwell": self.dwell_count,
            "sweep": math.ceil(mapping.size / len(self.cells)) if self.ages else 0,
        }
        return settings | self.topology.settings(mapping, self.jump)

    def contents(self) -> dict[str, Entries]:
        """What to write in each window."""
        mapping, numbers = self.mapping, self.numbers
        gains, noises, visits = np.transpose(self.schedule.ticks(self.visits))
        levels = paired(codes(gains, numbers.level), codes(noises, numbers.noise))
        contents = {
            "tick_levels": consecutive(levels),
            "tick_visits": consecutive(visits.astype(np.int64)),
            **self.start_contents(),
        }
        if not mapping.line_process:
            contents["neuron_bias"] = self.addresses, codes(mapping.biases, numbers.state)
        return contents | self.topology.contents(mapping)

    def start_contents(self) -> dict[str, Entries]:
        """Those of the windows that a run changes, or that depend on its seed."""
        mapping, numbers = self.mapping, self.numbers
        first_gain = float(self.schedule.gains()[0])
        start = mapping.problem.network.initial_state(first_gain, self.noise)
        u = quantised(mapping.paged(start), numbers.state)
        v = outputs(u, quantised(first_gain, numbers.level).item(), mapping.shape, numbers)
        state = paired(codes(u, numbers.state), codes(v, numbers.output))
        contents = {"neuron_state": (self.addresses, state)}
        if self.build.array == "digital":
            # The model steps a generator before each draw, and a cell after.
            seeds = xorshifted(self.noise.generators(len(self.cells)))
            contents["cell_seed"] = self.cells, seeds.astype(np.int64)
        # A membrane's lines are among its topology's windows.
        return contents | (self.topology.contents(mapping) if mapping.line_process else {})
