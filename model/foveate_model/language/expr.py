"""An expression: an array that is written as in numpy, and kept as a graph of operations."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from inspect import signature
from math import prod
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from foveate_model.language import algebra, graph, maps, notation
from foveate_model.language.operations import (
    AtRate,
    Control,
    Named,
    Operation,
    Product,
    When,
    digest,
    identity,
)
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Shape

if TYPE_CHECKING:
    from foveate_model.language.clocked import Clocked


@dataclass(frozen=True, eq=False, repr=False)
class Expr:
    """Made by `spin` and its kin, and combined with + - * / ** @, indexing and numpy's functions.

    Two expressions with the same `key` compute the same thing, so it is computed once.
    """

    operation: Operation
    operands: tuple[Expr, ...]
    shape: Shape
    key: bytes = field(init=False)

    def __post_init__(self) -> None:
        keys = [operand.key for operand in self.operands]
        if isinstance(self.operation, Product):
            keys.sort()
        key = digest(type(self.operation).__name__, identity(self.operation), keys, self.shape)
        object.__setattr__(self, "key", key)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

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
        return self._controlled(When(), "gate", algebra.expression(gate).held)

    def at_rate(self, rate: Any) -> Expr:
        """The 1987 paper's attention: the speed of each neuron is multiplied by `rate`."""
        return self._controlled(AtRate(), "rate", algebra.expression(rate).sensed)

    def _controlled(self, operation: Control, role: str, control: Expr) -> Expr:
        graph.variable_of(self, f"a {role}")
        if not algebra.broadcasts(control.shape, self.shape):
            raise InputError(
                f"the {role} of {self} has shape {control.shape}; give it the shape {self.shape}"
            )
        return Expr(operation, (self, maps.broadcast(control, self.shape)), self.shape)

    def subs(self, replacements: Mapping[Expr, Any]) -> Expr:
        """The paper's E[…]: this expression, with variables replaced where they are not held."""
        return graph.substitute(self, replacements)

    def named(self, name: str) -> Expr:
        """The same expression, which prints as `name`."""
        return Expr(Named(str(name)), (self, *graph.arguments(self)), self.shape)

    def apply(self, function: str) -> Expr:
        """An elementwise function from the table, by name."""
        return algebra.apply(function, self)

    def evaluate(self, outputs: Mapping[str, Any], gain: float = 1.0) -> Floats:
        """The value at these outputs, given by variable name. Held values equal present ones."""
        return graph.evaluate(self, outputs, gain)

    def sum(self, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Expr:
        return maps.total(self, axis, keepdims)

    def mean(self, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Expr:
        total = self.sum(axis, keepdims)
        return total * total.size / self.size

    def ravel(self) -> Expr:
        return self.reshape(self.size)

    def reshape(self, *shape: Any) -> Expr:
        return maps.reshape(self, shape)

    def roll(self, shift: int, axis: int | None = None) -> Expr:
        return maps.rearrange(self, lambda a: np.roll(a, shift, axis), "roll", f"{shift}, {axis}")

    def diff(self, axis: int = -1) -> Expr:
        return maps.difference(self, axis)

    @property
    def T(self) -> Expr:
        return maps.rearrange(self, np.transpose, "transpose")

    def __getitem__(self, index: Any) -> Expr:
        return maps.rearrange(self, lambda a: a[index], "index", notation.index_text(index))

    def __iter__(self) -> Iterator[Expr]:
        if not self.shape:
            raise TypeError(f"{self} is a scalar, and has no entries to go through")
        return (self[row] for row in range(self.shape[0]))

    def __add__(self, other: Any) -> Expr:
        return algebra.add((1.0, self), (1.0, other))

    def __radd__(self, other: Any) -> Expr:
        return algebra.add((1.0, other), (1.0, self))

    def __sub__(self, other: Any) -> Expr:
        return algebra.add((1.0, self), (-1.0, other))

    def __rsub__(self, other: Any) -> Expr:
        return algebra.add((1.0, other), (-1.0, self))

    def __neg__(self) -> Expr:
        return algebra.add((-1.0, self))

    def __pos__(self) -> Expr:
        return self

    def __abs__(self) -> Expr:
        return self.apply("relu") + (-self).apply("relu")

    def __mul__(self, other: Any) -> Expr:
        return algebra.multiply(self, other)

    def __rmul__(self, other: Any) -> Expr:
        return algebra.multiply(other, self)

    def __truediv__(self, other: Any) -> Expr:
        return self * algebra.apply("reciprocal", other)

    def __rtruediv__(self, other: Any) -> Expr:
        return algebra.multiply(other, self.apply("reciprocal"))

    def __pow__(self, exponent: float) -> Expr:
        return algebra.power(self, exponent)

    def __rpow__(self, base: Any) -> Expr:
        return (self * algebra.apply("log", base)).apply("exp")

    def __gt__(self, other: Any) -> Expr:
        """1 where it is so, and 0 elsewhere: a gate."""
        return algebra.apply("step", self - other)

    def __lt__(self, other: Any) -> Expr:
        return algebra.apply("step", -self + other)

    def __ge__(self, other: Any) -> NoReturn:
        raise incomparable(">=", self)

    def __le__(self, other: Any) -> NoReturn:
        raise incomparable("<=", self)

    def __eq__(self, other: object) -> bool:
        return is_itself(self, other)

    # By identity, so that a dict or a set never has to compare two expressions.
    __hash__ = object.__hash__

    def __contains__(self, other: Any) -> NoReturn:
        raise incomparable("`in`", self)

    def __matmul__(self, other: Any) -> Expr:
        return maps.matmul(self, other)

    def __rmatmul__(self, other: Any) -> Expr:
        return maps.matmul(other, self)

    def __xor__(self, other: Any) -> Clocked:
        """The paper's ⊕. Like it, `^` binds more loosely than `+`."""
        from foveate_model.language.clocked import then

        return then(self, other)

    def __bool__(self) -> bool:
        raise InputError(
            f"{self} has no value until it runs, so Python's if, and, or, not, min and max cannot "
            "judge it; use np.minimum or np.maximum, a product with a > b, or `when`"
        )

    def __float__(self) -> float:
        raise InputError(f"{self} has no value until it runs; use numpy's functions, not math's")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if name in _COMPARISONS:
            raise incomparable(_COMPARISONS[name], self)
        if method == "__call__" and not options:
            if name in _UFUNCS:
                return _UFUNCS[name](*inputs)
            if len(inputs) == 1:
                return self.apply(name)
        raise InputError(notation.no_circuit(f"numpy's {name} of {self}"))

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        name = function.__name__
        if name == "where":
            raise InputError(
                f"numpy's where of {self} has no circuit; for np.where(g, a, b) write "
                "g*a + (1 - g)*b, with g an array of 0s and 1s or a gate such as x > 0"
            )
        if name not in _ARRAY_FUNCTIONS:
            raise InputError(notation.no_circuit(f"numpy's {name} of {self}"))
        try:
            signature(_ARRAY_FUNCTIONS[name]).bind(*arguments, **options)
        except TypeError as error:
            raise InputError(f"numpy's {name} of {self}: {error}; give fewer options") from None
        return _ARRAY_FUNCTIONS[name](*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        """A key depends on which objects the variables are, so a copy works out its own."""
        return Expr, (self.operation, self.operands, self.shape)

    def __repr__(self) -> str:
        return notation.Printer(notation.TEXT, [self]).expression(self)

    def _repr_latex_(self) -> str:
        return f"${notation.Printer(notation.LATEX, [self]).expression(self)}$"


def incomparable(comparison: str, subject: object) -> InputError:
    return InputError(
        f"{comparison} cannot compare {subject!r:.200}, which has no value until it runs; "
        "penalise a ≠ b by (a - b)**2 and a > b by np.maximum(a - b, 0)**2, gate by > or <, "
        "or tell two objects apart by `is`"
    )


def is_itself(subject: object, other: object) -> bool:
    """Python's ==. A bool in place of an equation would drop it from the objective unseen."""
    if subject is other or other is None or isinstance(other, str):
        return subject is other
    raise incomparable("==, != or `in`", subject)


def _on_expressions(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda first, *rest: function(algebra.expression(first), *rest)


_COMPARISONS = {"equal": "==", "not_equal": "!=", "greater_equal": ">=", "less_equal": "<="}

_UFUNCS: dict[str, Callable[..., Any]] = {
    "add": _on_expressions(operator.add),
    "subtract": _on_expressions(operator.sub),
    "multiply": _on_expressions(operator.mul),
    "divide": _on_expressions(operator.truediv),
    "power": lambda a, b: a**b if isinstance(a, Expr) else b.__rpow__(a),
    "greater": _on_expressions(operator.gt),
    "less": _on_expressions(operator.lt),
    "matmul": lambda a, b: maps.matmul(a, b),
    "negative": operator.neg,
    "absolute": operator.abs,
    "square": lambda x: x * x,
    "maximum": lambda a, b: algebra.apply("relu", a - b) + b,
    "minimum": lambda a, b: a - algebra.apply("relu", a - b),
}

_ARRAY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": lambda x, axis=None, *, keepdims=False: x.sum(axis, keepdims),
    "mean": lambda x, axis=None, *, keepdims=False: x.mean(axis, keepdims),
    "ravel": Expr.ravel,
    "concatenate": lambda parts, axis=0: maps.concatenate(parts, axis),
    "roll": Expr.roll,
    "reshape": lambda x, shape: x.reshape(shape),
    "transpose": lambda x: x.T,
    "dot": lambda a, b: maps.matmul(a, b),
    "outer": lambda a, b: algebra.expression(a).reshape(-1, 1) * algebra.expression(b).reshape(-1),
    "diff": lambda x, *, axis=-1: x.diff(axis),
}
