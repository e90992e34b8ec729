"""A sequencer's timetable: a problem's phases in whole clocks, and levels in DAC codes."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foveate_model.language.expr import Clocked, Phase, clocked
from foveate_model.machines.sequencing.monitor_words import MonitorWords
from foveate_model.machines.sequencing.nodes import GAIN_NODE, clock_node, parameter_node
from foveate_model.machines.sequencing.restoration import Restoration
from foveate_model.machines.sequencing.steps import Steps
from foveate_model.machines.timing import MAX_CLOCKS, Timing
from foveate_model.machines.words import MAX_WORD_BITS, Words
from foveate_model.network.schedule import Schedule
from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Floats, Ints

LEVEL_BITS = 16
MAX_CHANGES = 16_384


@dataclass(frozen=True)
class Span:
    """A time that the model gives in τ, and the nearest number of clocks."""

    taus: float
    clocks: int
    rounding: float
    """How much too long it is, as a share of its length."""


@dataclass(frozen=True)
class Levels:
    """A level in each cycle, as unsigned multiples of two to the `exponent`, plus `offset`."""

    codes: Ints
    exponent: int
    offset: float = 0.0

    @classmethod
    def of(cls, values: Floats) -> Self:
        offset = min(float(values.min()), 0.0)
        exponent = math.ceil(math.log2(values.max() - offset or 1) - math.log2(2**LEVEL_BITS - 1))
        codes = np.round(np.ldexp(values - offset, -exponent))
        return cls(codes.astype(np.int64), exponent, offset)

    def value(self, code: int) -> float:
        return math.ldexp(code, self.exponent) + self.offset

    @property
    def values(self) -> Floats:
        return np.ldexp(self.codes.astype(np.float64), self.exponent) + self.offset


@dataclass(frozen=True)
class NoiseLevels:
    """The noise's σ in each cycle, and the time for which each sample is held."""

    levels: Levels
    hold: Span


class Timetable:
    """All that a sequencer is built from. `noise` is None if the deck has no noise sources.

    `dacs` has all the levels by pin: the gain, the noise and the `parameters`, which are by name.
    `polls` has the time between two readings of each self-timed phase, whose span is its longest.
    A problem with constraints has the words of a `monitor`.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        tau_clocks: int = Timing.tau_clocks,
        dead_clocks: int = Timing.dead_clocks,
        score_bits: int = Words.score_bits,
    ) -> None:
        self.problem, network, schedule = problem, problem.network, problem.schedule
        self.tau_clocks = require_count("the number of clocks in a τ", tau_clocks, most=MAX_CLOCKS)
        self.dead_clocks = require_count("the number of dead clocks", dead_clocks, most=MAX_CLOCKS)
        self.score_bits = require_count("the number of score bits", score_bits, most=MAX_WORD_BITS)
        self.spans = {x: self._span(str(x), x.phase.duration) for x in network.stages}
        self.polls = {x: self._span(f"a poll of {x}", x.phase.poll) for x in network.self_timed}
        self.steps = Steps(clocked(problem.objective))
        self.restoration = Restoration(network)
        self.monitor: MonitorWords | None = None
        if isinstance(problem.instance, ConstrainedInstance):
            if len(network.cycle) > 1 or self.restoration.kwta_rounds:
                raise InputError("a monitor serves a cycle of one phase; keep the problem's own")
            self.monitor = MonitorWords(problem.instance.system)

        gains, noises = schedule.gains(), schedule.noises()
        self.gain = Levels.of(gains)
        if not self.gain.codes.all():
            raise InputError(
                f"the gain runs from {gains.min():g} to {gains.max():g}, which {LEVEL_BITS} bits "
                "cannot span; narrow the schedule"
            )
        self.noise: NoiseLevels | None = None
        if noises.any() and any(variable.noisy for variable in network.variables):
            hold = self._span("a sample of noise", schedule.noise_hold)
            self.noise = NoiseLevels(Levels.of(noises), hold)
        ramps = schedule.parameter_values()
        self.parameters = {name: Levels.of(ramps[name]) for name in network.parameters}
        self.dacs = {GAIN_NODE: self.gain} | ({"noise": self.noise.levels} if self.noise else {})
        self.dacs |= {parameter_node(k): x for k, x in enumerate(self.parameters.values(), start=1)}
        self.changes = self._changes()

    @property
    def cycles(self) -> int:
        return self.problem.schedule.cycles

    @property
    def switches(self) -> list[str]:
        """The nodes that are only ever high or low: the clocks and the clamp enables."""
        clocks = (clock_node(stage.number) for stage in self.spans)
        return [*clocks, *(gate.node for gate in self.restoration.enables)]

    def run_clocks(self, cycles: int) -> int:
        """Those of a run of so many cycles, if the ADC answers at once and no phase ends early."""
        lengths = {stage: self.dead_clocks + span.clocks for stage, span in self.spans.items()}
        for stage, kwta_round in self.restoration.kwta_rounds.items():
            read = len(kwta_round.channels)
            lengths[stage] += self.dead_clocks + read + min(read, self.restoration.most_winners)
        return (
            cycles * sum(lengths[stage] for stage in self.problem.network.cycle) + self.dead_clocks
        )

    def cycles_if_solved(self, taus: float) -> int:
        """Those of a run whose monitor is solved then. One dead clock is too few to tell it in."""
        return round(taus / self.problem.network.cycle_duration) + (self.dead_clocks == 1)

    @property
    def running_clocks(self) -> int:
        """Those of a whole run in which some phase is high."""
        return self.cycles * sum(self.spans[stage].clocks for stage in self.problem.network.cycle)

    @property
    def rounding(self) -> float:
        """The largest error in a time, as a share of its length."""
        spans = [*self.spans.values(), *self.polls.values()]
        spans += [self.noise.hold] if self.noise else []
        return max(abs(span.rounding) for span in spans)

    @property
    def hold_clocks(self) -> int:
        """Those of a sample of noise. A circuit may have noise of its own where `noise` is None."""
        return max(1, _nearest(self.problem.schedule.noise_hold * self.tau_clocks))

    def rounded_problem(self) -> Problem:
        """The problem as the sequencer runs it: in whole clocks, and at the DACs' levels."""
        phases = {
            stage.phase: replace(stage.phase, duration=span.clocks / self.tau_clocks)
            for stage, span in self.spans.items()
        }
        for stage, span in self.polls.items():
            phases[stage.phase] = replace(phases[stage.phase], poll=span.clocks / self.tau_clocks)

        def rounded(objective: Clocked) -> Clocked:
            parts = (phases[x] if isinstance(x, Phase) else rounded(x) for x in objective.parts)
            return replace(objective, parts=tuple(parts))

        noise = self.noise.levels.values.tolist() if self.noise else 0.0
        hold = self.hold_clocks / self.tau_clocks
        ramps = {name: levels.values.tolist() for name, levels in self.parameters.items()}
        schedule = Schedule(self.cycles, self.gain.values.tolist(), noise, hold, parameters=ramps)
        objective = rounded(clocked(self.problem.objective))
        return replace(self.problem, objective=objective, schedule=schedule)

    def _changes(self) -> list[int]:
        """The cycles after which a level changes."""
        codes = [levels.codes for levels in self.dacs.values()]
        changes: list[int] = np.flatnonzero(np.diff(codes).any(axis=0)).tolist()
        if len(changes) > MAX_CHANGES:
            raise InputError(
                f"the schedule changes its levels {len(changes):,} times, and a sequencer holds "
                f"{MAX_CHANGES:,} changes; give fewer cycles, each with a repeat count"
            )
        return changes

    def _span(self, what: str, taus: float) -> Span:
        exact = taus * self.tau_clocks
        if not 0.5 <= exact <= MAX_CLOCKS:
            fault, remedy = (
                ("under one clock", "lengthen it, or give more clocks to a τ")
                if exact < 1
                else (f"over {MAX_CLOCKS:,} clocks", "shorten it, or give fewer clocks to a τ")
            )
            raise InputError(
                f"{what} lasts {taus:g} τ, which is {fault} at {self.tau_clocks} to a τ; {remedy}"
            )
        clocks = _nearest(exact)
        return Span(taus, clocks, round(clocks / exact - 1, 12))


def _nearest(clocks: float) -> int:
    return math.floor(clocks + 0.5)
