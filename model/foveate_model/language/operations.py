"""The operations that expressions are made of. Each has one numpy meaning and one circuit."""

import hashlib
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, eye_array, get_index_dtype, issparse, kron

from foveate_model.language.variable import Variable
from foveate_model.support.types import Floats


def digest(*parts: Any) -> bytes:
    """A fingerprint of arrays and of plain values."""
    total = hashlib.blake2b(digest_size=16)
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        total.update(repr((part.shape, part.dtype) if is_array else part).encode())
        if is_array:
            total.update(np.ravel(part).view(np.uint8).data)
    return total.digest()


@dataclass(frozen=True, eq=False)
class Constant:
    """`value` has the expression's shape, or no axes if it is the same everywhere."""

    value: Floats


@dataclass(frozen=True)
class Output:
    """A variable's v. It has a gradient, and makes the variable free in its phase."""

    variable: Variable


@dataclass(frozen=True)
class Reading:
    """A variable's v or its `state` u, with no gradient: live, or `held` as the phase began."""

    variable: Variable
    held: bool
    state: bool = False


@dataclass(frozen=True)
class Gain:
    """The schedule's gain."""


@dataclass(frozen=True)
class Parameter:
    """A number that the schedule sets in each cycle."""

    stored_since = 4

    name: str


@dataclass(frozen=True)
class Force:
    """A term of value 0, whose gradient by its first operand is minus the second."""

    stored_since = 4


@dataclass(frozen=True)
class When:
    """Its first operand, which is free only where the second was above ½."""


@dataclass(frozen=True)
class AtRate:
    """Its first operand, whose speed is multiplied by the second."""


@dataclass(frozen=True)
class Sum:
    weights: tuple[float, ...]


@dataclass(frozen=True)
class Product:
    """The elementwise product of two operands."""


@dataclass(frozen=True)
class Apply:
    function: str


@dataclass(frozen=True)
class Reshape:
    """The same entries in the same order."""


@dataclass(frozen=True)
class Named:
    """Its first operand, which prints as `name` with the other operands as its arguments."""

    name: str


@dataclass(frozen=True, eq=False)
class Linear:
    """`matrix` times the middle axis of an operand seen as (before, columns, after).

    One of these along each axis makes a Kronecker product, which is never multiplied out.
    `notation` is the kind of map and its detail, for printing alone. `given_index_type` is that of
    a sparse matrix's indices before they were `compacted`.
    """

    matrix: Floats | csr_array
    before: int = 1
    after: int = 1
    notation: tuple[str, str] = ("left", "")
    given_index_type: Any = field(default=None, metadata={"stored": False})

    def __call__(self, x: Floats) -> Floats:
        rows, columns = self.matrix.shape
        if self.before == 1:
            return np.asarray(self.matrix @ x.reshape(columns, self.after))
        if self.after == 1:
            return np.asarray(self.matrix @ x.reshape(self.before, columns).T).T
        stacked = np.moveaxis(x.reshape(self.before, columns, self.after), 1, 0)
        result = self.matrix @ stacked.reshape(columns, self.before * self.after)
        return np.moveaxis(result.reshape(rows, self.before, self.after), 0, 1)

    @cached_property
    def transposed(self) -> Self:
        matrix = csr_array(self.matrix.T) if issparse(self.matrix) else self.matrix.T.copy()
        if issparse(matrix) and _are_alike(matrix, self.matrix):
            matrix = self.matrix  # couplings are symmetric, and too large to keep twice
        return replace(self, matrix=matrix, notation=("left" if self.before == 1 else "right", ""))

    def compacted(self) -> Self:
        """The same map with indices of 32 bits, where they fit, to save memory."""
        m: Any = self.matrix
        if not issparse(m):
            return self
        narrow = self.indexed_by(get_index_dtype(maxval=max(*m.shape, m.nnz)))
        return replace(narrow, given_index_type=m.indices.dtype)

    def indexed_by(self, index_type: Any) -> Self:
        m: Any = copy(self.matrix)
        m.indices, m.indptr = (x.astype(index_type, copy=False) for x in (m.indices, m.indptr))
        return replace(self, matrix=m)

    def flattened(self) -> csr_array:
        """The map on the flattened operand, as a circuit wires it."""
        inner = kron(csr_array(self.matrix), eye_array(self.after), format="csr")
        return csr_array(kron(eye_array(self.before), inner, format="csr"))

    @cached_property
    def fingerprint(self) -> bytes:
        m: Any = self.matrix
        if not issparse(m):
            return digest(m)
        return digest(m.shape, m.data, m.indices.astype(np.int64), m.indptr.astype(np.int64))


def _are_alike(a: csr_array, b: csr_array) -> bool:
    pairs = (a.shape, b.shape), (a.indptr, b.indptr), (a.indices, b.indices), (a.data, b.data)
    return all(np.array_equal(*pair) for pair in pairs)


Leaf = Constant | Output | Reading | Gain | Parameter
Control = When | AtRate
Operation = Leaf | Control | Force | Sum | Product | Apply | Linear | Reshape | Named


def identity(operation: Operation) -> Any:
    """A value that is equal for two operations if they compute the same thing."""
    match operation:
        case Constant(value):
            return digest(value)
        case Output(variable):
            return id(variable)
        case Reading(variable, held, state):
            return id(variable), held, state
        case Linear(_, before, after):
            return operation.fingerprint, before, after
    return operation
