"""A square of neurons whose rows and columns are each held to a sum of 1 by multipliers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.operations import (
    Constant,
    Linear,
    Named,
    Reading,
    Reshape,
    Sum,
)
from foveate_model.language.variable import Variable
from foveate_model.network import Network
from foveate_model.structure.motions import (
    Unrecognised,
    common_gradients,
    inputs,
    require_annealed,
)
from foveate_model.types import Floats

Factors = tuple[Floats, Floats]
"""L and R of the map X ↦ L·X·Rᵀ, the Kronecker product L ⊗ R."""

_Terms = list[tuple[Variable, Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Permutation:
    """The cost of the square V has the gradient Σ L·V·Rᵀ + `bias`, over the factors in `maps`.

    Terms that are equal for all permutations are left out: penalties on the sums, and ΣV².
    """

    variable: Variable
    maps: tuple[Factors, ...]
    bias: Floats

    def coupled(self, v: Floats) -> Floats:
        """The gradient without the bias. V lies along the last two axes."""
        return sum((left @ v @ right.T for left, right in self.maps), np.zeros_like(v))


def permutation(network: Network) -> Permutation:
    squares = [variable for variable in network.variables if not variable.ascends]
    if len(squares) != 1 or squares[0].shape != squares[0].shape[:1] * 2 or not squares[0].shape:
        raise Unrecognised("its multipliers do not serve one square of neurons")
    (square,), n = squares, squares[0].shape[0]
    require_annealed(square, "binary", "exponential")
    if not n:
        return Permutation(square, (), np.zeros((0, 0)))
    gradients = common_gradients(network)
    terms = {x: _kronecker_terms(gradient, n) for x, gradient in gradients.items()}
    zero = {x.name: 0.0 for x in network.variables}
    offsets = {x: gradient.evaluate(zero) for x, gradient in gradients.items()}
    axes = {_summed_axis(x, square, terms[x], offsets[x]) for x in gradients if x is not square}
    if n > 1 and axes != {0, 1}:
        raise Unrecognised(f"the rows and the columns of {square.name} need multipliers both")
    maps = [(left, right) for x, left, right in terms[square] if x is square]
    return Permutation(square, _merged([m for m in maps if not _is_idle(*m)]), offsets[square])


def _summed_axis(multiplier: Variable, square: Variable, terms: _Terms, offset: Floats) -> int:
    """The axis of the square whose sums, less 1, drive a multiplier."""
    n = square.shape[0]
    if multiplier.kind == "linear" and len(terms) == 1 and terms[0][0] is square:
        for axis, (summed, kept) in enumerate([terms[0][1:], terms[0][:0:-1]]):
            if summed.shape == (1, n) and _is_level(summed) and _is_scaling(kept):
                weight = summed[0, 0] * kept[0, 0]
                if weight and np.allclose(offset / weight, -1):
                    return axis
    raise Unrecognised(f"{multiplier.name} does not hold the lines of {square.name} to sums of 1")


def _kronecker_terms(root: Expr, n: int) -> _Terms:
    """The linear part of an affine expression, as a sum of L·X·Rᵀ. A vector X is one column."""
    found: dict[bytes, _Terms] = {}
    for x in graph.walk([root]):
        operands = [found[operand.key] for operand in inputs(x)]
        match x.operation:
            case Constant():
                terms = []
            case Reading(variable, state=False):
                sides = (n, n) if x.size == n * n else (x.size, 1)
                terms = [(variable, np.eye(sides[0]), np.eye(sides[1]))]
            case Sum(weights):
                pairs = zip(weights, operands, strict=True)
                terms = [(y, w * left, right) for w, part in pairs for y, left, right in part]
            case Linear():
                terms = [
                    (y, *_mapped(x.operation, left, right, n)) for y, left, right in operands[0]
                ]
            case Reshape() | Named():
                terms = operands[0]
            case _:
                raise Unrecognised(f"{x} is not a map along the rows and the columns")
        found[x.key] = terms
    return found[root.key]


def _mapped(linear: Linear, left: Floats, right: Floats, n: int) -> Factors:
    rows, columns = len(left), len(right)
    if (linear.before, linear.after) == (1, columns):
        return np.asarray(linear.matrix @ left), right
    if (linear.before, linear.after) == (rows, 1):
        return left, np.asarray(linear.matrix @ right)
    matrix = linear.flattened()
    for width in (n, 1):
        if factors := _factorised(matrix, width, columns):
            return factors[0] @ left, factors[1] @ right
    raise Unrecognised("one of its maps mixes the rows with the columns")


def _factorised(matrix: csr_array, rows: int, columns: int) -> Factors | None:
    """L, and R of the given shape, such that the matrix is L ⊗ R."""
    if matrix.shape[0] % rows:
        return None
    entries = matrix.tocoo()
    (i, k), (j, m) = np.divmod(entries.row, rows), np.divmod(entries.col, columns)
    left = np.zeros((matrix.shape[0] // rows, matrix.shape[1] // columns))
    right = np.zeros((rows, columns))
    if entries.data.any():
        pivot = np.abs(entries.data).argmax()
        in_block, in_place = (i == i[pivot]) & (j == j[pivot]), (k == k[pivot]) & (m == m[pivot])
        right[k[in_block], m[in_block]] = entries.data[in_block] / entries.data[pivot]
        left[i[in_place], j[in_place]] = entries.data[in_place]
    count = np.count_nonzero
    is_product = count(left) * count(right) == count(entries.data) and np.allclose(
        left[i, j] * right[k, m], entries.data, rtol=1e-12, atol=0
    )
    return (left, right) if is_product else None


def _is_level(matrix: Floats) -> bool:
    return bool(np.all(matrix == matrix[0, 0]))


def _is_scaling(matrix: Floats) -> bool:
    return np.array_equal(matrix, matrix[0, 0] * np.eye(len(matrix)))


def _is_idle(left: Floats, right: Floats) -> bool:
    return _is_level(left) or _is_level(right) or (_is_scaling(left) and _is_scaling(right))


def _merged(maps: list[Factors]) -> tuple[Factors, ...]:
    """The same sum in fewer terms: two whose left factors are in proportion become one."""
    merged: list[Factors] = []
    for left, right in maps:
        for place, (known, total) in enumerate(merged):
            pivot = np.abs(known).argmax()
            ratio = left.flat[pivot] / known.flat[pivot]
            if np.allclose(left, ratio * known, rtol=1e-12, atol=0):
                merged[place] = known, total + ratio * right
                break
        else:
            merged.append((left, right))
    return tuple(merged)
