"""Constant linear maps: matrix products, sums, broadcasting and indexing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from scipy.sparse import csr_array, get_index_dtype, issparse

from foveate_model.language import algebra
from foveate_model.language.operations import Constant, Linear, Reshape
from foveate_model.support.errors import InputError
from foveate_model.support.types import Ints, Shape

if TYPE_CHECKING:
    from foveate_model.language.expr import Expr


def linear(operation: Linear, x: Expr, shape: Shape) -> Expr:
    if isinstance(x.operation, Constant):
        values = np.broadcast_to(x.operation.value, x.shape)
        return algebra.constant(operation(values).reshape(shape))
    weight, x = algebra.factored(x)
    return algebra.add((weight, algebra.node(operation, (x,), shape)))


def transposed(operation: Linear, x: Expr, shape: Shape) -> Expr:
    """The transposed map of x. A constant is mapped at once, so the matrix need not be kept."""
    owner = replace(operation) if isinstance(x.operation, Constant) else operation
    return linear(owner.transposed, x, shape)


def _compact(matrix: csr_array) -> csr_array:
    """The same matrix with indices of 32 bits, where they fit."""
    index = get_index_dtype(maxval=max(*matrix.shape, matrix.nnz))
    matrix.indices, matrix.indptr = matrix.indices.astype(index), matrix.indptr.astype(index)
    return matrix


def reshape(x: Expr, shape: Any) -> Expr:
    try:
        shape = np.broadcast_to(0, x.shape).reshape(*shape or [()]).shape
    except (ValueError, TypeError):
        raise InputError(f"{x} has shape {x.shape}, which cannot become {shape}") from None
    if shape == x.shape:
        return x
    if isinstance(x.operation, Constant):
        return algebra.constant(np.broadcast_to(x.operation.value, x.shape).reshape(shape))
    weight, x = algebra.factored(x)
    return algebra.add((weight, algebra.node(Reshape(), (x,), shape)))


def rearrange(x: Expr, move: Callable[[Ints], Any], kind: str, detail: str = "") -> Expr:
    """The map that does to x what `move` does to an array of its positions."""
    try:
        sources = np.asarray(move(np.arange(x.size).reshape(x.shape)))
    except (IndexError, ValueError) as error:
        raise InputError(f"{x} has shape {x.shape}: {error}") from None
    picks = (np.ones(sources.size), sources.ravel(), np.arange(sources.size + 1))
    matrix = csr_array(picks, shape=(sources.size, x.size))
    return linear(Linear(_compact(matrix), notation=(kind, detail)), x, sources.shape)


def broadcast(x: Expr, shape: Shape) -> Expr:
    if x.shape == shape:
        return x
    if isinstance(x.operation, Constant):
        return algebra.constant(x.operation.value, shape)
    return rearrange(x, lambda positions: np.broadcast_to(positions, shape), "broadcast")


def concatenate(values: Sequence[Any], axis: int) -> Expr:
    parts = [algebra.expression(value) for value in values]
    try:
        owners = np.concatenate([np.full(part.shape, k) for k, part in enumerate(parts)], axis)
    except ValueError as error:
        raise InputError(f"cannot join {', '.join(map(str, parts))}: {error}") from None
    placed = []
    for k, part in enumerate(parts):
        entries = np.ones(part.size), (np.flatnonzero(owners == k), np.arange(part.size))
        matrix = csr_array(entries, shape=(owners.size, part.size))
        placed.append((1.0, linear(Linear(matrix), part, owners.shape)))
    return algebra.add(*placed)


def _axes(x: Expr, axis: int | tuple[int, ...]) -> tuple[int, ...]:
    try:
        return normalize_axis_tuple(axis, x.ndim)
    except ValueError:
        raise InputError(f"{x} has shape {x.shape}, which has no axis {axis}") from None


def difference(x: Expr, axis: int) -> Expr:
    """Each entry less the one before it, as `numpy.diff`."""
    leading = (slice(None),) * _axes(x, axis)[0]
    return x[(*leading, slice(1, None))] - x[(*leading, slice(None, -1))]


def total(x: Expr, axis: int | tuple[int, ...] | None, keepdims: bool) -> Expr:
    axes = range(x.ndim) if axis is None else _axes(x, axis)
    if not axes:
        return x
    kept = tuple(1 if k in axes else length for k, length in enumerate(x.shape))
    targets = np.broadcast_to(np.arange(prod(kept)).reshape(kept), x.shape).ravel()
    matrix = csr_array((np.ones(x.size), (targets, np.arange(x.size))), shape=(prod(kept), x.size))
    shape = kept if keepdims else tuple(n for k, n in enumerate(x.shape) if k not in axes)
    detail = "" if len(axes) == x.ndim else ",".join(map(str, axes))
    return linear(Linear(_compact(matrix), notation=("sum", detail)), x, shape)


def matmul(left: Any, right: Any) -> Expr:
    """`left @ right`, for one or two axes each. A constant matrix becomes resistors."""
    a, b = _operand(left), _operand(right)
    if not (1 <= a.ndim <= 2 and 1 <= b.ndim <= 2 and a.shape[-1] == b.shape[0]):
        first, second = (x if algebra.is_expression(x) else "a matrix" for x in (a, b))
        raise InputError(
            f"cannot take {first} of shape {a.shape} @ {second} of shape {b.shape}; "
            "each needs one or two axes, and the inner lengths must match"
        )
    shape = a.shape[:-1] + b.shape[1:]
    if not algebra.is_expression(a):
        return linear(Linear(a, after=prod(b.shape[1:])), algebra.expression(b), shape)
    if not algebra.is_expression(b):
        matrix = csr_array(b.T) if issparse(b) else b.T.copy()
        return linear(Linear(matrix, prod(a.shape[:-1]), notation=("right", "")), a, shape)
    result: Expr = (a.reshape(*a.shape, 1) if b.ndim == 2 else a) * b
    return result.sum(a.ndim - 1)


def _operand(value: Any) -> Any:
    """A constant matrix, or else an expression."""
    if issparse(value) and value.ndim == 2:
        matrix = csr_array(value, copy=True)
        matrix.data = algebra.finite(matrix.data)
        matrix.sum_duplicates()
        return _compact(matrix)
    x = algebra.expression(value)
    if x.ndim == 2 and isinstance(x.operation, Constant):
        return np.broadcast_to(x.operation.value, x.shape).copy()
    return x
