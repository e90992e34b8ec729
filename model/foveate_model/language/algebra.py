"""Elementwise arithmetic, simplified as it is built: a circuit pays for every term that stays."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np
from scipy.sparse import csr_array, issparse, spmatrix

from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.graph import Node
from foveate_model.language.operations import Apply, Constant, Linear, Product, Reshape, Sum
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints, Shape


class Arithmetic(Node):
    """The operators of an expression, with numpy's broadcasting."""

    operands: tuple[Self, ...]

    @classmethod
    def constant(cls, value: Any, shape: Shape | None = None) -> Self:
        array = finite(value)
        shape = array.shape if shape is None else shape
        if array.size == 0 or np.all(array == array.flat[0]):
            return cls(Constant(np.array(array.flat[0] + 0.0 if array.size else 0.0)), (), shape)
        return cls(Constant(np.broadcast_to(array, shape).copy()), (), shape)

    @classmethod
    def of(cls, value: Any) -> Self:
        """An expression as it is, or numbers as a constant."""
        if isinstance(value, cls):
            return value
        return cls.constant(value.toarray() if issparse(value) else value)

    @classmethod
    def weighted_sum(cls, *weighted: tuple[float, Any]) -> Self:
        operands = cls._aligned("add", *(value for _, value in weighted))
        shape = operands[0].shape
        terms = cls._merged((w, x) for (w, _), x in zip(weighted, operands, strict=True))
        if len(terms) > 1:
            terms = cls._merged((outer * w, x) for outer, term in terms for w, x in term._terms())
        constants = [(w, x.operation) for w, x in terms if isinstance(x.operation, Constant)]
        offset = sum(weight * operation.value for weight, operation in constants)
        # A variable with no weight stays: it is still free, and its neurons still leak.
        terms = [(weight, x) for weight, x in terms if not isinstance(x.operation, Constant)]
        if np.any(offset) or not terms:
            # x − d keeps its sign, and so prints as it was written.
            sign = -1.0 if terms and all(weight < 0 for weight, _ in constants) else 1.0
            terms.append((sign, cls.constant(sign * offset, shape)))
        if len(terms) == 1 and terms[0][0] == 1:
            return terms[0][1]
        return cls(Sum(tuple(weight for weight, _ in terms)), tuple(x for _, x in terms), shape)

    @classmethod
    def _product(cls, first: Any, second: Any) -> Self:
        if isinstance(first, spmatrix) or isinstance(second, spmatrix):
            raise InputError("* is elementwise here, but not for a scipy matrix; write @ instead")
        a, b = cls._aligned("multiply", first, second)
        if isinstance(a.operation, Constant) and isinstance(b.operation, Constant):
            return cls.constant(a.operation.value * b.operation.value, a.shape)
        for factor, other in ((a, b), (b, a)):
            if isinstance(factor.operation, Constant) and not factor.operation.value.shape:
                return cls.weighted_sum((float(factor.operation.value), other))
        (p, a), (q, b) = a._factored(), b._factored()
        return cls.weighted_sum((p * q, cls(Product(), (a, b), a.shape)))

    @classmethod
    def _aligned(cls, verb: str, *values: Any) -> list[Self]:
        operands = [cls.of(value) for value in values]
        try:
            shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        except ValueError:
            listed = " and ".join(f"{operand} of shape {operand.shape}" for operand in operands)
            raise InputError(f"cannot {verb} {listed}; make the shapes match") from None
        return [operand._broadcast(shape) for operand in operands]

    @classmethod
    def _merged(cls, terms: Iterable[tuple[float, Self]]) -> list[tuple[float, Self]]:
        merged: dict[bytes, tuple[float, Self]] = {}
        for outer, term in terms:
            inner, term = term._factored()
            so_far, term = merged.get(term.key, (0.0, term))
            merged[term.key] = so_far + outer * inner, term
        return list(merged.values())

    def _terms(self) -> list[tuple[float, Self]]:
        if isinstance(self.operation, Sum):
            return list(zip(self.operation.weights, self.operands, strict=True))
        return [(1.0, self)]

    def _factored(self) -> tuple[float, Self]:
        """A number and an expression whose product is this one."""
        return self._terms()[0] if len(self.operands) == 1 else (1.0, self)

    def mapped(self, operation: Linear | Reshape, shape: Shape) -> Self:
        """A linear map of this expression. A constant is mapped at once."""
        if isinstance(self.operation, Constant):
            values = np.broadcast_to(self.operation.value, self.shape)
            values = operation(values) if isinstance(operation, Linear) else values
            return self.constant(values.reshape(shape))
        weight, x = self._factored()
        return self.weighted_sum((weight, type(self)(operation, (x,), tuple(map(int, shape)))))

    def _rearranged(self, move: Callable[[Ints], Any], kind: str, detail: str = "") -> Self:
        """The map that does to the entries what `move` does to an array of their positions."""
        try:
            sources = np.asarray(move(np.arange(self.size).reshape(self.shape)))
        except (IndexError, ValueError) as error:
            raise InputError(f"{self} has shape {self.shape}: {error}") from None
        picks = (np.ones(sources.size), sources.ravel(), np.arange(sources.size + 1))
        matrix = csr_array(picks, shape=(sources.size, self.size))
        return self.mapped(Linear(matrix, notation=(kind, detail)).compacted(), sources.shape)

    def _broadcast(self, shape: Shape) -> Self:
        if self.shape == shape:
            return self
        if isinstance(self.operation, Constant):
            return self.constant(self.operation.value, shape)
        return self._rearranged(lambda positions: np.broadcast_to(positions, shape), "broadcast")

    def apply(self, function: str) -> Self:
        """An elementwise function, by name. An unknown one is refused once its phase is known."""
        if isinstance(self.operation, Constant) and function in FUNCTIONS:
            with np.errstate(all="ignore"):
                return self.constant(FUNCTIONS[function].numpy(self.operation.value), self.shape)
        return type(self)(Apply(function), (self,), self.shape)

    def __add__(self, other: Any) -> Self:
        return self.weighted_sum((1.0, self), (1.0, other))

    def __radd__(self, other: Any) -> Self:
        return self.weighted_sum((1.0, other), (1.0, self))

    def __sub__(self, other: Any) -> Self:
        return self.weighted_sum((1.0, self), (-1.0, other))

    def __rsub__(self, other: Any) -> Self:
        return self.weighted_sum((1.0, other), (-1.0, self))

    def __neg__(self) -> Self:
        return self.weighted_sum((-1.0, self))

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return self.apply("relu") + (-self).apply("relu")

    def __mul__(self, other: Any) -> Self:
        return self._product(self, other)

    def __rmul__(self, other: Any) -> Self:
        return self._product(other, self)

    def __truediv__(self, other: Any) -> Self:
        return self * self.of(other).apply("reciprocal")

    def __rtruediv__(self, other: Any) -> Self:
        return self._product(other, self.apply("reciprocal"))

    def __pow__(self, exponent: Any) -> Self:
        if not isinstance(exponent, Real):
            raise InputError(
                f"the power of {self} must be a number, not {exponent}; use exp and log"
            )
        p = float(finite(exponent))
        if p < 0:
            return self.__pow__(-p).apply("reciprocal")
        if p == 0.5:
            return self.apply("sqrt")
        if not p.is_integer():
            return (p * self.apply("log")).apply("exp")
        if p < 2:
            return self if p else self.constant(1.0, self.shape)
        half = self.__pow__(p // 2)
        return half * half * self if p % 2 else half * half

    def __rpow__(self, base: Any) -> Self:
        return (self * self.of(base).apply("log")).apply("exp")

    def __gt__(self, other: Any) -> Self:
        """1 where it is so, and 0 elsewhere: a gate."""
        return self.weighted_sum((1.0, self), (-1.0, other)).apply("step")

    def __lt__(self, other: Any) -> Self:
        return self.weighted_sum((1.0, -self), (1.0, other)).apply("step")

    def __ge__(self, other: Any) -> "Constraint":
        return Constraint(self - other, ">=")

    def __le__(self, other: Any) -> "Constraint":
        return Constraint(self - other, "<=")

    def __eq__(self, other: object) -> Any:
        if self is other or other is None or isinstance(other, str):
            return self is other
        try:
            return Constraint(self - other, "==")
        except InputError:
            if isinstance(other, Arithmetic | np.ndarray):
                raise
            raise incomparable("==, != or `in`", self) from None

    # By identity, so that a dict or a set never has to compare two expressions.
    __hash__ = object.__hash__

    def __contains__(self, other: Any) -> NoReturn:
        raise incomparable("`in`", self)

    def __bool__(self) -> bool:
        raise InputError(
            f"{self} has no value until it runs, so Python's if, and, or, not, min and max cannot "
            "judge it; use np.minimum or np.maximum, a product with a > b, or `when`"
        )

    def __float__(self) -> float:
        raise InputError(f"{self} has no value until it runs; use numpy's functions, not math's")


@dataclass(frozen=True, eq=False)
class Constraint:
    """Each entry of the `difference` must be in this `relation` to 0. A `Problem` takes these."""

    difference: Any
    relation: str

    def __repr__(self) -> str:
        return f"{self.difference} {self.relation} 0"

    def _refuse(self, *others: Any, **options: Any) -> NoReturn:
        relation = "==, != or `in`" if self.relation == "==" else self.relation
        raise incomparable(relation, self.difference)

    __bool__ = __float__ = __array__ = __neg__ = __invert__ = __and__ = __or__ = sum = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __matmul__ = _refuse


def incomparable(comparison: str, subject: object) -> InputError:
    return InputError(
        f"{comparison} cannot compare {subject!r:.200}, which has no value until it runs; "
        "penalise a ≠ b by (a - b)**2 and a > b by np.maximum(a - b, 0)**2, gate by > or <, "
        "tell two objects apart by `is`, or list each comparison by itself, as in "
        "Problem(objective, constraints=[a <= b, b <= c])"
    )


def is_itself(subject: object, other: object) -> bool:
    """Python's ==. A bool in place of an equation would drop it from the objective unseen."""
    if subject is other or other is None or isinstance(other, str):
        return subject is other
    raise incomparable("==, != or `in`", subject)


def finite(value: Any) -> Floats:
    """A private copy of real, finite numbers."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise InputError(f"expected real numbers or an expression, not {value!r:.60}")
    if not np.isfinite(array).all():
        raise InputError(f"a constant holds {array[~np.isfinite(array)][0]}; give finite numbers")
    return array.astype(np.float64)


def broadcasts(shape: Shape, target: Shape) -> bool:
    ends = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(length in (1, goal) for length, goal in ends)
