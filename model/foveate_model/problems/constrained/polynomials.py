"""Arrays of sparse polynomials, and the expansion of an expression into one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, vstack

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.operations import Constant, Linear, Named, Output, Product, Reshape, Sum
from foveate_model.language.variable import Variable
from foveate_model.problems.limits import MAX_CLAUSES, check_size
from foveate_model.support.csr import entry_rows, row_lengths
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Polynomials:
    """A row of `coefficients` for each polynomial, with a column for each of the `monomials`.

    Each of those is a row of powers, with a column for each variable.
    """

    coefficients: csr_array
    monomials: csr_array

    @classmethod
    def affine(cls, matrix: Any, constants: Any = 0.0) -> Self:
        count, size = matrix.shape
        column = csr_array(np.broadcast_to(np.asarray(constants, np.float64), count)[:, None])
        monomials = eye_array(size + 1, size, dtype=np.int64, format="csr")
        return cls(hstack([csr_array(matrix), column], format="csr", dtype=np.float64), monomials)

    @classmethod
    def of_terms(cls, rows: Sequence[Sequence[tuple[Sequence[int], float]]], size: int) -> Self:
        """Each term is the numbers of its variables, and its coefficient."""
        terms = [term for row in rows for term in row]
        factors = np.array([x for variables, _ in terms for x in variables], np.int64)
        powers = np.ones_like(factors), factors, np.cumsum([0, *(len(x) for x, _ in terms)])
        values = np.array([coefficient for _, coefficient in terms], np.float64)
        parts = values, np.arange(len(terms)), np.cumsum([0, *map(len, rows)])
        coefficients = csr_array(parts, (len(rows), len(terms)))
        return cls(coefficients, csr_array(powers, (len(terms), size))).merged()

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        coefficients = [part.coefficients for part in parts]
        firsts = np.cumsum([0, *(x.shape[1] for x in coefficients)])
        shifted = [
            csr_array((x.data, x.indices + first, x.indptr), (x.shape[0], firsts[-1]))
            for x, first in zip(coefficients, firsts, strict=False)
        ]
        monomials = vstack([part.monomials for part in parts], format="csr")
        return cls(vstack(shifted, format="csr"), monomials).merged()

    def __len__(self) -> int:
        return int(self.coefficients.shape[0])

    def mapped(self, matrix: Any) -> Self:
        """The sums of these that a matrix's rows weigh."""
        matrix = csr_array(matrix)
        check_size(int(row_lengths(self.coefficients)[matrix.indices].sum()), MAX_CLAUSES, "terms")
        return type(self)(csr_array(matrix @ self.coefficients), self.monomials)

    def plus(self, other: Self) -> Self:
        return self.stacked([self, other]).mapped(hstack([eye_array(len(self))] * 2)).merged()

    def times(self, other: Self, *, of_bits: bool = False) -> Self:
        """Each times the other's in the same row. A bit is its own square."""
        a, b = self.coefficients, other.coefficients
        counts = row_lengths(b)[entry_rows(a)].astype(np.int64)
        check_size(int(counts.sum()), MAX_CLAUSES, "terms of a product that is multiplied out")
        left = np.repeat(np.arange(a.nnz), counts)
        row = entry_rows(a)[left]
        right = b.indptr[row] + np.arange(len(left)) - (np.cumsum(counts) - counts)[left]
        monomials = self.monomials[a.indices[left]] + other.monomials[b.indices[right]]
        if of_bits:
            monomials.data[:] = 1
        entries = a.data[left] * b.data[right], (row, np.arange(len(left)))
        return type(self)(csr_array(entries, (len(self), len(left))), monomials).merged()

    def merged(self) -> Self:
        """With each monomial once, and none that is unused."""
        self.monomials.sum_duplicates()
        first, given = _first_equals(self.monomials), self.coefficients
        total = csr_array((given.data, (entry_rows(given), first[given.indices])), given.shape)
        total.eliminate_zeros()
        used, columns = np.unique(total.indices, return_inverse=True)
        coefficients = csr_array((total.data, columns, total.indptr), (len(self), len(used)))
        return type(self)(coefficients, self.monomials[used])

    def in_bits(self, variables: Self) -> Self:
        """With each variable replaced by its polynomial over bits."""
        monomials, size = self.monomials, variables.monomials.shape[1]
        factors = np.repeat(monomials.indices, monomials.data)
        degrees = np.asarray(monomials.sum(axis=1), np.int64)
        starts, parts, order = np.cumsum(degrees) - degrees, [], []
        for degree in np.unique(np.append(degrees, 0)).tolist():
            order.append(own := np.flatnonzero(degrees == degree))
            product = self.affine(csr_array((len(own), size)), 1.0)
            for place in range(degree):
                factor = variables.coefficients[factors[starts[own] + place]]
                product = product.times(type(self)(factor, variables.monomials), of_bits=True)
            parts.append(product)
        return self.stacked(parts).mapped(self.coefficients[:, np.concatenate(order)]).merged()

    def terms(self, values: Floats) -> Floats:
        """Each monomial's value."""
        products, monomials = np.ones(self.monomials.shape[0]), self.monomials
        np.multiply.at(products, entry_rows(monomials), values[monomials.indices] ** monomials.data)
        return products


def _first_equals(matrix: csr_array) -> Ints:
    """For each row, the first that equals it."""
    first, sizes = np.arange(matrix.shape[0]), row_lengths(matrix)
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        places = matrix.indptr[rows, None] + np.arange(size)
        keys = np.vstack([rows * 0, matrix.indices[places].T, matrix.data[places].T])
        order = np.lexsort(keys)
        is_new = np.append(True, np.diff(keys[:, order]).any(axis=0))
        first[rows[order]] = rows[order][is_new][np.cumsum(is_new) - 1]
    return first


def expanded(root: Expr, firsts: Mapping[Variable, int], size: int) -> Polynomials:
    """An expression's entries. `firsts` has the number of each variable's first entry."""
    found: dict[bytes, Polynomials] = {}
    for node in graph.walk([root]):
        operands = [found[x.key] for x in node.inputs]
        match node.operation:
            case Constant(value):
                constants = np.broadcast_to(value, node.shape).ravel()
                result = Polynomials(
                    csr_array(constants[:, None]), csr_array((1, size), dtype=np.int64)
                )
            case Output(variable):
                powers = eye_array(
                    node.size, size, k=firsts[variable], dtype=np.int64, format="csr"
                )
                result = Polynomials(eye_array(node.size, format="csr"), powers)
            case Sum(weights):
                each = hstack([weight * eye_array(node.size) for weight in weights])
                result = Polynomials.stacked(operands).mapped(each)
            case Product():
                result = operands[0].times(operands[1])
            case Linear():
                result = operands[0].mapped(node.operation.flattened())
            case Reshape() | Named():
                result = operands[0]
            case _:
                raise InputError(
                    f"{node!r:.200} is no polynomial; with constraints or a sense, build the "
                    "objective and the constraints from whole variables by + − * @ and sums"
                )
        found[node.key] = result
    return found[root.key]
