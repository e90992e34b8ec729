"""Expressions and clocked sums of them. `^` joins expressions into a sum, so they share a file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Number
from typing import Any

import numpy as np

from foveate_model.language import graph, notation
from foveate_model.language.algebra import broadcasts, finite, is_itself
from foveate_model.language.arrays import ArrayMethods
from foveate_model.language.operations import (
    AtRate,
    Control,
    Named,
    Output,
    Parameter,
    Reading,
    When,
)
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_between, require_count, require_taus
from foveate_model.support.types import Floats, Shape

# Long enough for a transient term to settle to within 5e-5 of its step.
DEFAULT_DURATION = 10.0
DEFAULT_POLL = 0.5
MAX_POLLS = 100_000


class Expr(ArrayMethods):
    """An array of values that depend on neurons, written as in numpy and kept as a graph."""

    @property
    def held(self) -> Expr:
        """The paper's x̄: the value at the start of the phase, with no gradient."""
        return graph.readings(self, held=True)

    @property
    def sensed(self) -> Expr:
        """The present value, with no gradient: it drives other neurons and feels nothing back."""
        return graph.readings(self, held=False)

    def when(self, gate: Any) -> Expr:
        """The paper's x{χ}: free where `gate` was above ½ at the start of the phase."""
        return self._controlled(When(), "gate", self.of(gate).held)

    def at_rate(self, rate: Any) -> Expr:
        """The 1987 paper's attention: the speed of each neuron is multiplied by `rate`."""
        return self._controlled(AtRate(), "rate", self.of(rate).sensed)

    def _controlled(self, operation: Control, role: str, control: Expr) -> Expr:
        graph.variable_of(self, f"a {role}")
        if not broadcasts(control.shape, self.shape):
            raise InputError(
                f"the {role} of {self} has shape {control.shape}; give it the shape {self.shape}"
            )
        return Expr(operation, (self, control._broadcast(self.shape)), self.shape)

    def subs(self, replacements: Mapping[Expr, Any]) -> Expr:
        """The paper's E[…]: this expression, with variables replaced where they are not held."""
        values = {}
        for old, new in replacements.items():
            variable, value = graph.variable_of(old, "subs"), self.of(new)
            if not broadcasts(value.shape, old.shape):
                raise InputError(
                    f"{value} of shape {value.shape} cannot stand for {old} of shape {old.shape}"
                )
            values[variable] = value._broadcast(old.shape)

        def swap(node: Expr) -> Expr:
            match node.operation:
                case Output(variable):
                    return values.get(variable, node)
                case When() | AtRate() if not graph.variables(node.operands[:1], free=True):
                    return node.operands[0]
                case When() | AtRate():
                    graph.variable_of(node, "a gate or a rate")
            return node

        return graph.rewrite(self, swap)

    def named(self, name: str) -> Expr:
        """The same expression, which prints as `name`."""
        return Expr(Named(str(name)), (self, *graph.arguments(self)), self.shape)

    def evaluate(self, outputs: Mapping[str, Any], gain: float = 1.0) -> Floats:
        """The value at these outputs and parameters, by name. Held values equal present ones."""

        def given(name: str, shape: Shape) -> Floats:
            if name not in outputs:
                raise InputError(f"{self} needs outputs under the name {name!r}; add them")
            v = finite(outputs[name])
            if not broadcasts(v.shape, shape):
                raise InputError(f"{name} has shape {shape}, not {v.shape}")
            return np.broadcast_to(v, shape)

        def read(reading: Reading) -> Floats:
            v = given(reading.variable.name, reading.variable.shape)
            return reading.variable.state(v, gain) if reading.state else v

        parameters = {name: float(given(name, ())) for name in graph.parameters([self])}
        return graph.Program([self])(read, gain, parameters)[0]

    def __xor__(self, other: Any) -> Clocked:
        """The paper's ⊕. Like it, `^` binds more loosely than `+`."""
        return _then(self, other)

    def __repr__(self) -> str:
        return notation.Printer(notation.TEXT, [self]).expression(self)

    def _repr_latex_(self) -> str:
        return f"${notation.Printer(notation.LATEX, [self]).expression(self)}$"


def parameter(name: str) -> Expr:
    """A number that the schedule ramps: `Schedule(parameters={name: (first, last)})`."""
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"a parameter needs a name, as in parameter('pump'), not {name!r:.60}")
    return Expr(Parameter(name), (), ())


@dataclass(frozen=True, eq=False)
class Phase:
    """`winners` is an expression, and how many of its entries should end the phase above ½.

    With a `settle` it is self-timed: it ends at the first reading, of one each `poll` τ, at which
    no free neuron's τ·du/dt is larger than that. Its `duration` is then the longest.
    """

    objective: Expr
    name: str | None
    duration: float
    winners: tuple[Expr, int] | None = None
    settle: float | None = field(default=None, metadata={"since": 5})
    poll: float = field(default=DEFAULT_POLL, metadata={"since": 5})

    @property
    def timing(self) -> str:
        if self.settle is None:
            return f"{self.duration:g} τ"
        polled = "" if self.poll == DEFAULT_POLL else f" at a poll of {self.poll:g} τ"
        return f"up to {self.duration:g} τ, until settled to {self.settle:g}{polled}"


@dataclass(frozen=True, eq=False, repr=False)
class Clocked:
    """The paper's E₁ ⊕ E₂ ⊕ …, made by `phase`, `clocked` and `^`.

    `energy` is the objective that a whole cycle is meant to lower, where there is one.
    """

    parts: tuple[Phase | Clocked, ...]
    repeat: int = 1
    energy: Expr | None = None

    def phases(self) -> list[Phase]:
        """Each phase once, in the order of first use."""
        nested = ([part] if isinstance(part, Phase) else part.phases() for part in self.parts)
        return list(dict.fromkeys(phase for phases in nested for phase in phases))

    def cycle(self) -> Iterator[Phase]:
        """The phases of one cycle, as the clocks run them."""
        for _ in range(self.repeat):
            for part in self.parts:
                yield from [part] if isinstance(part, Phase) else part.cycle()

    def cycle_length(self) -> int:
        lengths = (1 if isinstance(part, Phase) else part.cycle_length() for part in self.parts)
        return self.repeat * sum(lengths)

    def __xor__(self, other: Any) -> Clocked:
        return _then(self, other)

    def __add__(self, other: Any) -> Clocked:
        """Eq. 15: two sums on the same clocks are added phase by phase."""
        if isinstance(other, int) and other == 0:  # with which Python's `sum` starts
            return self
        if not isinstance(other, Clocked):
            raise InputError("a term cannot be added to a clocked sum; add it to one of the phases")
        total = _added(self, other, cache(_joint_phase))
        if self.energy is None and other.energy is None:
            return total
        first, second = (
            x.phases()[-1].objective if x.energy is None else x.energy for x in (self, other)
        )
        return replace(total, energy=first + second)

    __radd__ = __add__

    def __eq__(self, other: object) -> bool:
        return is_itself(self, other)

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return "\n".join(self._rows(notation.TEXT))

    def _repr_latex_(self) -> str:
        rows = r" \\ ".join(self._rows(notation.LATEX))
        return rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$"

    def _rows(self, style: notation.Style) -> list[str]:
        printer = notation.Printer(style, [phase.objective for phase in self.phases()])
        return style.rows(self._terms(printer))

    def _terms(self, printer: notation.Printer) -> list[tuple[str, str]]:
        """Each phase's formula and its caption, with brackets round a repeated run of them."""
        terms = []
        for part in self.parts:
            if isinstance(part, Phase):
                terms.append((printer.expression(part.objective), part.name or ""))
            else:
                terms += part._terms(printer)
        if self.repeat > 1:
            terms[0] = f"({terms[0][0]}", terms[0][1]
            terms[-1] = printer.style.repeat.format(terms[-1][0], self.repeat), terms[-1][1]
        return terms


def phase(
    objective: Expr,
    name: str | None = None,
    *,
    duration: float = DEFAULT_DURATION,
    winners: tuple[Expr, int] | None = None,
    settle: float | None = None,
    poll: float = DEFAULT_POLL,
) -> Clocked:
    """One clock phase, in which the variables that are not held relax for `duration` τ.

    With `winners=(x, k)`, a run reports each time the phase ends without k entries of x above ½.
    With `settle`, it ends early once no free neuron's τ·du/dt exceeds that, read each `poll` τ.
    """
    title = "a phase" if name is None else f"the phase {name!r}"
    if not isinstance(objective, Expr):
        raise InputError(f"{title} is {objective!r:.60}, so nothing is free; give an expression")
    if winners is not None:
        if not (isinstance(winners, tuple) and len(winners) == 2 and isinstance(winners[0], Expr)):
            raise InputError(f"the winners of {title} are {winners!r:.60}; give (x, k)")
        winners = (
            winners[0].sensed,
            require_count(f"the number of winners of {title}", winners[1], least=0),
        )
    duration = require_taus(f"the duration of {title}", duration)
    poll = require_taus(f"the poll of {title}", poll)
    if settle is not None:
        settle = require_between(f"the settle of {title}", settle, 1e-6, 1e9)
        if not poll < duration <= MAX_POLLS * poll:
            raise InputError(
                f"{title} lasts up to {duration:g} τ, and is polled each {poll:g} τ; "
                f"give a poll that is shorter, by a factor of at most {MAX_POLLS:,}"
            )
    elif poll != DEFAULT_POLL:
        raise InputError(f"{title} has a poll, and nothing to wait for; give it a settle")
    name = None if name is None else str(name)
    return Clocked((Phase(objective, name, duration, winners, settle, poll),))


def clocked(
    *parts: Expr | Clocked,
    repeat: int = 1,
    duration: float = DEFAULT_DURATION,
    energy: Expr | None = None,
) -> Clocked:
    """The clocked sum of `parts`, run `repeat` times. A bare expression lasts for `duration` τ.

    `energy` is the objective that the cycle serves: runs report it, and may stop by it.
    """
    if not parts:
        raise InputError("a clocked sum has no phases; give it at least one")
    sums = [part if isinstance(part, Clocked) else phase(part, duration=duration) for part in parts]
    if energy is None:
        energy = next((part.energy for part in reversed(sums) if part.energy is not None), None)
    elif not isinstance(energy, Expr) or energy.shape:
        raise InputError(f"the energy is {energy!r:.60}; give a scalar expression")
    flat = tuple(inner for part in sums for inner in (part.parts if part.repeat == 1 else [part]))
    return Clocked(flat, require_count("the repeat count", repeat), energy)


def _then(first: Expr | Clocked, second: Any) -> Clocked:
    if isinstance(second, Number):
        raise InputError(f"^ is the clocked sum ⊕; write ** {second} for a power")
    return clocked(first, second)


def _added(first: Clocked, second: Clocked, join: Callable[[Phase, Phase], Phase]) -> Clocked:
    outlines = [(x.repeat, [type(part) for part in x.parts]) for x in (first, second)]
    if outlines[0] != outlines[1]:
        raise InputError(
            f"clocked sums of {first.cycle_length():,} and {second.cycle_length():,} phases are "
            "not on the same clocks; to add them, give both the same phases and repeats"
        )
    pairs: Iterator[tuple[Any, Any]] = zip(first.parts, second.parts, strict=True)
    parts = (join(a, b) if isinstance(a, Phase) else _added(a, b, join) for a, b in pairs)
    return Clocked(tuple(parts), first.repeat)


def _joint_phase(first: Phase, second: Phase) -> Phase:
    name = ", ".join(dict.fromkeys(x.name for x in (first, second) if x.name)) or None
    title = "two phases" if name is None else f"the phases {name!r}"
    if len({(x.duration, x.settle, x.poll) for x in (first, second)}) > 1:
        raise InputError(
            f"{title} last {first.timing} and {second.timing}; "
            "to add them, give both the same duration, settle and poll"
        )
    if first.winners and second.winners:
        raise InputError(f"{title} both count winners; to add them, count those of only one")
    objective, winners = first.objective + second.objective, first.winners or second.winners
    return replace(first, objective=objective, name=name, winners=winners)
