"""A clocked objective, checked and differentiated: the form that the back ends work from."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foveate_model.language import calculus, graph, notation
from foveate_model.language.expr import Clocked, Expr, Phase
from foveate_model.language.operations import (
    Apply,
    AtRate,
    Linear,
    Named,
    Output,
    Reading,
    Reshape,
    Sum,
)
from foveate_model.language.variable import Variable
from foveate_model.network.noise import START_SLOT, Noise
from foveate_model.network.schedule import Schedule
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats

MAX_CYCLE_LENGTH = 1_000_000


@dataclass(frozen=True, eq=False)
class Motion:
    """The equation of motion of one free variable in one phase."""

    variable: Variable
    gradient: Expr
    gate: Expr | None
    rate: Expr | None


@dataclass(frozen=True, eq=False)
class Stage:
    """A phase with its number, counted from 1, and its equations of motion."""

    number: int
    phase: Phase
    motions: tuple[Motion, ...]

    def __str__(self) -> str:
        return _title(self.number, self.phase)

    @property
    def tau(self) -> float:
        """The longest time constant of the free variables."""
        return max(float(np.max(motion.variable.tau)) for motion in self.motions)

    @property
    def shortest_tau(self) -> float:
        return min(float(np.min(motion.variable.tau)) for motion in self.motions)


@dataclass(frozen=True)
class Interval:
    """One run of one phase. Times are in τ; cycles count from 0.

    It is known by its `place` in the cycle, since self-timed phases move its `start`. `taken` is
    its duration, once that is decided.
    """

    stage: Stage
    cycle: int
    start: float = field(compare=False)
    gain: float
    noise: float
    parameters: Mapping[str, float] = field(default_factory=dict, compare=False)
    place: int = 0
    taken: float | None = field(default=None, compare=False)

    @property
    def duration(self) -> float:
        return self.stage.phase.duration if self.taken is None else self.taken

    @property
    def end(self) -> float:
        return self.start + self.duration

    @property
    def polls(self) -> Floats:
        """The times since its start at which a self-timed phase's detector is read."""
        poll = self.stage.phase.poll
        readings = poll * np.arange(1, int(self.duration / poll + 1e-9) + 1, dtype=np.float64)
        return np.minimum(readings, self.duration)

    def __str__(self) -> str:
        return f"{self.stage} of cycle {self.cycle + 1}"


def retimed(intervals: Iterable[Interval], durations: Iterable[float]) -> Iterator[Interval]:
    """The first intervals of a run, as they follow each other with these durations."""
    start = 0.0
    for duration, interval in zip(durations, intervals, strict=False):
        yield replace(interval, start=start, taken=duration)
        start += duration


@dataclass(frozen=True)
class Stretch:
    """The states at some times of one interval, from its start to its end."""

    interval: Interval
    times: Floats
    states: Floats


class Network:
    """The neurons of all variables lie in one state vector u, in the order of first use."""

    def __init__(self, objective: Clocked) -> None:
        if objective.cycle_length() > MAX_CYCLE_LENGTH:
            raise InputError(
                f"a cycle runs {objective.cycle_length():,} phases, and the limit is "
                f"{MAX_CYCLE_LENGTH:,}; lower the repeat counts"
            )
        phases = objective.phases()
        stages = {phase: _stage(number, phase) for number, phase in enumerate(phases, start=1)}
        self.stages = list(stages.values())
        self.cycle = [stages[phase] for phase in objective.cycle()]
        self.cycle_duration = sum(stage.phase.duration for stage in self.cycle)
        self.self_timed = [stage for stage in self.stages if stage.phase.settle is not None]
        self.energy = phases[-1].objective if objective.energy is None else objective.energy

        roots = [phase.objective for phase in phases] + [self.energy]
        nodes = graph.walk(roots + [p.winners[0] for p in phases if p.winners])
        self.variables, self.parameters = graph.variables(nodes), graph.parameters(nodes)
        name, uses = Counter(variable.name for variable in self.variables).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} different variables are named {name}; rename all but one")
        for variable in self.variables:
            if variable.name in self.parameters:
                raise InputError(
                    f"a variable and a parameter are named {variable.name}; rename one"
                )
        ends = np.cumsum([variable.size for variable in self.variables]).tolist()
        self.slices = {
            variable: slice(end - variable.size, end)
            for variable, end in zip(self.variables, ends, strict=True)
        }
        self.size: int = ends[-1]

    def label(self, neuron: int) -> str:
        variable, place = next(item for item in self.slices.items() if neuron < item[1].stop)
        return variable.label(neuron - place.start)

    def intervals(self, schedule: Schedule) -> Iterator[Interval]:
        """Those of a run in which no phase ends early."""
        offsets = np.cumsum([0.0] + [stage.phase.duration for stage in self.cycle]).tolist()
        levels = zip(schedule.gains(), schedule.noises(), strict=True)
        ramps = schedule.parameter_values()
        for cycle, (gain, noise) in enumerate(levels):
            parameters = {name: float(values[cycle]) for name, values in ramps.items()}
            for place, stage in enumerate(self.cycle):
                start = cycle * offsets[-1] + offsets[place]
                yield Interval(stage, cycle, start, float(gain), float(noise), parameters, place)

    def initial_state(self, gain: float, noise: Noise) -> Floats:
        u = noise.sample(self.size, START_SLOT)
        for variable, place in self.slices.items():
            start = np.broadcast_to(variable.state(variable.initial, gain), variable.shape)
            u[place] = start.ravel() + u[place] * variable.jitter / variable.own_gain(gain)
        return u

    def all_outputs(self, u: Floats, gain: float) -> Floats:
        """v for every neuron. The neurons lie along the last axis."""
        parts = [variable.output(u[..., place], gain) for variable, place in self.slices.items()]
        return np.concatenate(parts, axis=-1)

    def per_neuron(self, setting: Callable[[Variable], Any], dtype: Any = None) -> NDArray[Any]:
        """A setting of each variable, for each of its neurons. It is one value, or a row."""
        rows = [np.broadcast_to(np.asarray(setting(x), dtype), x.size) for x in self.variables]
        return np.concatenate(rows)

    def by_name(self, values: Floats) -> dict[str, Floats]:
        """One value for each neuron, split into the variables' own shapes."""
        return {x.name: values[place].reshape(x.shape) for x, place in self.slices.items()}

    def evaluate(
        self,
        program: graph.Program,
        u: Floats,
        held: Floats,
        gain: float,
        parameters: Mapping[str, float],
    ) -> list[Floats]:
        """A program's values at the state u, in a phase that started at the state `held`."""

        def read(reading: Reading) -> Floats:
            variable = reading.variable
            state = (held if reading.held else u)[self.slices[variable]].reshape(variable.shape)
            return state if reading.state else variable.output(state, gain)

        return program(read, gain, parameters)


def forceless_terms(network: Network) -> Iterator[str]:
    """Warnings of terms such as 50*(x.sum() > 1), which look like penalties and have no slope."""
    for stage in network.stages:
        for term in graph.walk([stage.phase.objective], into=_adds_up):
            if not _adds_up(term) and _has_output(term) and not _has_output(term, _has_slope):
                yield (
                    f"{stage}: {term!r:.200} has no slope, so it moves no neuron; "
                    "penalise a > b by np.maximum(a - b, 0)**2"
                )


def _adds_up(node: Expr) -> bool:
    return isinstance(node.operation, Sum | Linear | Reshape | Named)


def _has_slope(node: Expr) -> bool:
    return node.operation != Apply("step")


def _has_output(root: Expr, into: Callable[[Expr], bool] = lambda node: True) -> bool:
    return any(isinstance(node.operation, Output) for node in graph.walk([root], into))


def _title(number: int, phase: Phase) -> str:
    return f"phase {number}" + (f" ({phase.name})" if phase.name else "")


def _stage(number: int, phase: Phase) -> Stage:
    try:
        return Stage(number, phase, _motions(phase.objective))
    except InputError as error:
        raise InputError(f"{_title(number, phase)}: {error}") from None


def _motions(objective: Expr) -> tuple[Motion, ...]:
    for node in graph.walk([objective]):
        graph.require_circuit(node)
    gradients = calculus.gradients(graph.uncontrolled(objective))
    motions = tuple(
        Motion(variable, gradients[variable].sensed, *_controls(use))
        for variable, use in _uses(objective).items()
    )
    if not any(map(_can_move, motions)):
        names = ", ".join(variable.name for variable in graph.variables([objective]))
        cause = f"{names} can only be read there" if names else "it has no variable"
        raise InputError(f"nothing is free, since {cause}; leave a variable unheld and ungated")
    return motions


def _uses(objective: Expr) -> dict[Variable, Expr]:
    """How each free variable appears: bare, or with one gate and one rate throughout."""
    uses: dict[Variable, Expr] = {}
    for node in graph.arguments(objective):
        if not isinstance(node.operation, Reading):
            variable = graph.variable_of(node, "a gate or a rate")
            first = uses.setdefault(variable, node)
            if _keys(_controls(first)) != _keys(_controls(node)):
                printer = notation.Printer(notation.TEXT, [first, node])
                raise InputError(
                    f"{variable.name} appears both as {printer.expression(first)} and as "
                    f"{printer.expression(node)}; give it one gate and one rate in a phase"
                )
    return uses


def _controls(use: Expr) -> tuple[Expr | None, Expr | None]:
    """A variable's gate and rate. Rates multiply; a second gate is a conflict."""
    gate = rate = None
    while use.operands:
        inner, control = use.operands
        if isinstance(use.operation, AtRate):
            rate = control if rate is None else rate * control
        elif gate is None or gate.key == control.key:
            gate = control
        else:
            name = graph.variable_of(use, "a gate").name
            raise InputError(f"{name} has two gates; give it one, such as their product")
        use = inner
    return gate, rate


def _keys(controls: Sequence[Expr | None]) -> list[bytes | None]:
    return [None if control is None else control.key for control in controls]


def _can_move(motion: Motion) -> bool:
    gate = motion.gate
    if gate is None or not gate.size or graph.variables([gate]) or graph.parameters([gate]):
        return True
    return bool(np.any(gate.evaluate({}) > 0.5))
