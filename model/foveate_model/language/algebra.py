"""Elementwise arithmetic, simplified as it is built: a circuit pays for every term that stays."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import issparse, spmatrix

from foveate_model.language import maps
from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.operations import Apply, Constant, Operation, Product, Sum
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Shape

if TYPE_CHECKING:
    from foveate_model.language.expr import Expr


def node(operation: Operation, operands: tuple[Expr, ...], shape: Shape) -> Expr:
    from foveate_model.language.expr import Expr  # whose operators are built on this module

    return Expr(operation, operands, tuple(map(int, shape)))


def finite(value: Any) -> Floats:
    """A private copy of real, finite numbers."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise InputError(f"expected real numbers or an expression, not {value!r:.60}")
    if not np.isfinite(array).all():
        raise InputError(f"a constant holds {array[~np.isfinite(array)][0]}; give finite numbers")
    return array.astype(np.float64)


def constant(value: Any, shape: Shape | None = None) -> Expr:
    array = finite(value)
    shape = array.shape if shape is None else shape
    if array.size == 0 or np.all(array == array.flat[0]):
        return node(Constant(np.array(array.flat[0] + 0.0 if array.size else 0.0)), (), shape)
    return node(Constant(np.broadcast_to(array, shape).copy()), (), shape)


def is_expression(value: Any) -> bool:
    return isinstance(getattr(value, "operation", None), Operation)


def expression(value: Any) -> Expr:
    if is_expression(value):
        result: Expr = value
        return result
    return constant(value.toarray() if issparse(value) else value)


def broadcasts(shape: Shape, target: Shape) -> bool:
    ends = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(length in (1, goal) for length, goal in ends)


def _aligned(verb: str, *values: Any) -> list[Expr]:
    operands = [expression(value) for value in values]
    try:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    except ValueError:
        listed = " and ".join(f"{operand} of shape {operand.shape}" for operand in operands)
        raise InputError(f"cannot {verb} {listed}; make the shapes match") from None
    return [maps.broadcast(operand, shape) for operand in operands]


def factored(x: Expr) -> tuple[float, Expr]:
    """A number and an expression whose product is x."""
    if isinstance(x.operation, Sum) and len(x.operands) == 1:
        return x.operation.weights[0], x.operands[0]
    return 1.0, x


def add(*weighted: tuple[float, Any]) -> Expr:
    operands = _aligned("add", *(value for _, value in weighted))
    shape = operands[0].shape
    terms = _merged((weight, x) for (weight, _), x in zip(weighted, operands, strict=True))
    if len(terms) > 1:
        terms = _merged((outer * w, x) for outer, term in terms for w, x in _terms(term))
    constants = [(w, x.operation) for w, x in terms if isinstance(x.operation, Constant)]
    offset = sum(weight * operation.value for weight, operation in constants)
    # A variable with no weight stays: it is still free, and its neurons still leak.
    terms = [(weight, x) for weight, x in terms if not isinstance(x.operation, Constant)]
    if np.any(offset) or not terms:
        # x − d keeps its sign, and so prints as it was written.
        sign = -1.0 if terms and all(weight < 0 for weight, _ in constants) else 1.0
        terms.append((sign, constant(sign * offset, shape)))
    if len(terms) == 1 and terms[0][0] == 1:
        return terms[0][1]
    return node(Sum(tuple(weight for weight, _ in terms)), tuple(x for _, x in terms), shape)


def _terms(x: Expr) -> Iterable[tuple[float, Expr]]:
    if isinstance(x.operation, Sum):
        return zip(x.operation.weights, x.operands, strict=True)
    return [(1.0, x)]


def _merged(terms: Iterable[tuple[float, Expr]]) -> list[tuple[float, Expr]]:
    merged: dict[bytes, tuple[float, Expr]] = {}
    for outer, term in terms:
        inner, term = factored(term)
        so_far, term = merged.get(term.key, (0.0, term))
        merged[term.key] = so_far + outer * inner, term
    return list(merged.values())


def multiply(first: Any, second: Any) -> Expr:
    if isinstance(first, spmatrix) or isinstance(second, spmatrix):
        raise InputError("* is elementwise here, but not for a scipy matrix; write @ instead")
    a, b = _aligned("multiply", first, second)
    if isinstance(a.operation, Constant) and isinstance(b.operation, Constant):
        return constant(a.operation.value * b.operation.value, a.shape)
    for factor, other in ((a, b), (b, a)):
        if isinstance(factor.operation, Constant) and not factor.operation.value.shape:
            return add((float(factor.operation.value), other))
    (p, a), (q, b) = factored(a), factored(b)
    return add((p * q, node(Product(), (a, b), a.shape)))


def apply(function: str, value: Any) -> Expr:
    """A function outside the table is refused later, when its phase can be named."""
    x = expression(value)
    if isinstance(x.operation, Constant) and function in FUNCTIONS:
        with np.errstate(all="ignore"):
            return constant(FUNCTIONS[function].numpy(x.operation.value), x.shape)
    return node(Apply(function), (x,), x.shape)


def power(x: Expr, exponent: Any) -> Expr:
    if not isinstance(exponent, Real):
        raise InputError(f"the power of {x} must be a number, not {exponent}; use exp and log")
    p = float(finite(exponent))
    if p < 0:
        return apply("reciprocal", power(x, -p))
    if p == 0.5:
        return apply("sqrt", x)
    if not p.is_integer():
        return apply("exp", p * apply("log", x))
    if p < 2:
        return x if p else constant(1.0, x.shape)
    half = power(x, p // 2)
    return half * half * x if p % 2 else half * half
