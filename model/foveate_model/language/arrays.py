"""An expression as a numpy array: its sums, indexing, matrix products and numpy's functions."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from inspect import signature
from itertools import pairwise
from math import prod
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from scipy.sparse import csr_array, issparse

from foveate_model.language.algebra import Arithmetic, finite, incomparable
from foveate_model.language.functions import no_circuit
from foveate_model.language.notation import index_text
from foveate_model.language.operations import Constant, Linear, Reshape
from foveate_model.support.errors import InputError
from foveate_model.support.types import Ints

_UFUNCS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "greater": operator.gt,
    "less": operator.lt,
    "greater_equal": operator.ge,
    "less_equal": operator.le,
    "equal": operator.eq,
    "negative": operator.neg,
    "absolute": operator.abs,
    "square": lambda x: x * x,
    "maximum": lambda a, b: (a - b).apply("relu") + b,
    "minimum": lambda a, b: a - (a - b).apply("relu"),
}


class ArrayMethods(Arithmetic):
    """numpy's array interface. Most methods build a constant linear map."""

    def sum(self, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Self:
        axes = range(self.ndim) if axis is None else self._axes(axis)
        if not axes:
            return self
        kept = tuple(1 if k in axes else length for k, length in enumerate(self.shape))
        targets = np.broadcast_to(np.arange(prod(kept)).reshape(kept), self.shape).ravel()
        entries = np.ones(self.size), (targets, np.arange(self.size))
        matrix = csr_array(entries, shape=(prod(kept), self.size))
        shape = kept if keepdims else tuple(n for k, n in enumerate(self.shape) if k not in axes)
        detail = "" if len(axes) == self.ndim else ",".join(map(str, axes))
        return self.mapped(Linear(matrix, notation=("sum", detail)).compacted(), shape)

    def mean(self, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Self:
        total = self.sum(axis, keepdims)
        return total * total.size / self.size

    def prod(self, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Self:
        """A balanced tree of multipliers along each axis."""
        x = self
        for k in sorted(range(self.ndim) if axis is None else self._axes(axis), reverse=True):
            leading = (slice(None),) * k
            if not x.shape[k]:
                x = x.sum(k, keepdims=True) + 1
            while (length := x.shape[k]) > 1:
                ends = 0, length // 2, length // 2 * 2, length
                left, right, odd = (x[(*leading, slice(*part))] for part in pairwise(ends))
                x = self._concatenate([left * right, odd], k) if length % 2 else left * right
            x = x if keepdims else x.reshape(x.shape[:k] + x.shape[k + 1 :])
        return x

    def clip(self, min: Any = None, max: Any = None) -> Self:
        x = self
        for limit, no_limit, name in ((min, -np.inf, "maximum"), (max, np.inf, "minimum")):
            if not (limit is None or (isinstance(limit, float) and limit == no_limit)):
                x = _UFUNCS[name](x, self.of(limit))
        return x

    def ravel(self) -> Self:
        return self.reshape(self.size)

    def reshape(self, *shape: Any) -> Self:
        try:
            shape = np.broadcast_to(0, self.shape).reshape(*shape or [()]).shape
        except (ValueError, TypeError):
            raise InputError(
                f"{self} has shape {self.shape}, which cannot become {shape}"
            ) from None
        return self if shape == self.shape else self.mapped(Reshape(), shape)

    def roll(self, shift: int, axis: int | None = None) -> Self:
        return self._rearranged(lambda a: np.roll(a, shift, axis), "roll", f"{shift}, {axis}")

    def diff(self, axis: int = -1) -> Self:
        leading = (slice(None),) * self._axes(axis)[0]
        return self[(*leading, slice(1, None))] - self[(*leading, slice(None, -1))]

    @property
    def T(self) -> Self:
        return self._rearranged(np.transpose, "transpose")

    def __getitem__(self, index: Any) -> Self:
        return self._rearranged(lambda a: a[index], "index", index_text(index))

    def __iter__(self) -> Iterator[Self]:
        if not self.shape:
            raise TypeError(f"{self} is a scalar, and has no entries to go through")
        return (self[row] for row in range(self.shape[0]))

    def __matmul__(self, other: Any) -> Self:
        return self._matmul(self, other)

    def __rmatmul__(self, other: Any) -> Self:
        return self._matmul(other, self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name, (first, *rest) = ufunc.__name__, inputs
        if name == "not_equal":
            raise incomparable("!=", self)
        if method == "__call__" and not options:
            if name == "matmul":
                return self._matmul(*inputs)
            if name == "power" and first is not self:
                return self.__rpow__(first)
            if name in _UFUNCS:
                return _UFUNCS[name](self.of(first), *rest)
            if not rest:
                return self.apply(name)
        raise no_circuit(f"numpy's {name} of {self}")

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        name = function.__name__
        if name == "where":
            raise InputError(
                f"numpy's where of {self} has no circuit; for np.where(g, a, b) write "
                "g*a + (1 - g)*b, with g an array of 0s and 1s or a gate such as x > 0"
            )
        functions: dict[str, Callable[..., Any]] = {
            "sum": lambda x, axis=None, *, keepdims=False: x.sum(axis, keepdims),
            "mean": lambda x, axis=None, *, keepdims=False: x.mean(axis, keepdims),
            "prod": lambda x, axis=None, *, keepdims=False: x.prod(axis, keepdims),
            "clip": lambda x, a_min=None, a_max=None, *, min=None, max=None: (
                self.of(x).clip(a_min, a_max).clip(min, max)
            ),
            "ravel": ArrayMethods.ravel,
            "concatenate": self._concatenate,
            "stack": lambda arrays, axis=0: self._joined(arrays, partial(np.stack, axis=axis)),
            "hstack": lambda arrays: self._joined(arrays, np.hstack),
            "vstack": lambda arrays: self._joined(arrays, np.vstack),
            "roll": ArrayMethods.roll,
            "reshape": lambda x, shape: x.reshape(shape),
            "transpose": lambda x: x.T,
            "dot": lambda a, b: self._matmul(a, b),
            "outer": lambda a, b: self.of(a).reshape(-1, 1) * self.of(b).reshape(-1),
            "diff": lambda x, *, axis=-1: x.diff(axis),
        }
        if name not in functions:
            raise no_circuit(f"numpy's {name} of {self}")
        try:
            signature(functions[name]).bind(*arguments, **options)
        except TypeError as error:
            raise InputError(f"numpy's {name} of {self}: {error}; give fewer options") from None
        return functions[name](*arguments, **options)

    def _axes(self, axis: int | tuple[int, ...]) -> tuple[int, ...]:
        try:
            return normalize_axis_tuple(axis, self.ndim)
        except ValueError:
            raise InputError(f"{self} has shape {self.shape}, which has no axis {axis}") from None

    @classmethod
    def _concatenate(cls, values: Sequence[Any], axis: int = 0) -> Self:
        return cls._joined(values, partial(np.concatenate, axis=axis))

    @classmethod
    def _joined(cls, values: Sequence[Any], join: Callable[[list[Ints]], Ints]) -> Self:
        parts = [cls.of(value) for value in values]
        try:
            owners = join([np.full(part.shape, k) for k, part in enumerate(parts)])
        except ValueError as error:
            raise InputError(f"cannot join {', '.join(map(str, parts))}: {error}") from None
        placed = []
        for k, part in enumerate(parts):
            entries = np.ones(part.size), (np.flatnonzero(owners == k), np.arange(part.size))
            matrix = csr_array(entries, shape=(owners.size, part.size))
            placed.append((1.0, part.mapped(Linear(matrix), owners.shape)))
        return cls.weighted_sum(*placed)

    @classmethod
    def _matmul(cls, left: Any, right: Any) -> Self:
        """`left @ right`, for one or two axes each. A constant matrix becomes resistors."""
        a, b = cls._matrix_or_expression(left), cls._matrix_or_expression(right)
        if not (1 <= a.ndim <= 2 and 1 <= b.ndim <= 2 and a.shape[-1] == b.shape[0]):
            first, second = (x if isinstance(x, cls) else "a matrix" for x in (a, b))
            raise InputError(
                f"cannot take {first} of shape {a.shape} @ {second} of shape {b.shape}; "
                "each needs one or two axes, and the inner lengths must match"
            )
        shape = a.shape[:-1] + b.shape[1:]
        if not isinstance(a, cls):
            return cls.of(b).mapped(Linear(a, after=prod(b.shape[1:])).compacted(), shape)
        if not isinstance(b, cls):
            matrix = csr_array(b.T) if issparse(b) else b.T.copy()
            linear = Linear(matrix, prod(a.shape[:-1]), notation=("right", ""))
            return a.mapped(linear.compacted(), shape)
        return ((a.reshape(*a.shape, 1) if b.ndim == 2 else a) * b).sum(a.ndim - 1)

    @classmethod
    def _matrix_or_expression(cls, value: Any) -> Any:
        if issparse(value) and value.ndim == 2:
            matrix = csr_array(value, copy=True)
            matrix.data = finite(matrix.data)
            matrix.sum_duplicates()
            return matrix
        x = cls.of(value)
        if x.ndim == 2 and isinstance(x.operation, Constant):
            return np.broadcast_to(x.operation.value, x.shape).copy()
        return x
