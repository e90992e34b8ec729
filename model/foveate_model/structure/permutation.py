"""A square of neurons whose rows and columns are each held to a sum of 1 by multipliers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.operations import Constant, Linear, Named, Reading, Reshape, Sum
from foveate_model.language.variable import Variable
from foveate_model.network.network import Network
from foveate_model.structure.requirements import (
    Unrecognised,
    common_gradients,
    require_annealed,
    require_symmetric,
)
from foveate_model.support.types import Floats

Factors = tuple[Floats, Floats]
"""L and R of the map X ↦ L·X·Rᵀ, the Kronecker product L ⊗ R."""

_MIXED = "one of its maps mixes the rows with the columns"


@dataclass(frozen=True, eq=False)
class Permutation:
    """The cost of the square V has the gradient Σ L·V·Rᵀ + `bias`, over the factors in `maps`.

    It equals the objective at permutations, up to a constant. Penalties on the sums are left out,
    and the factors have zero diagonals.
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
    zero = {x.name: 0.0 for x in network.variables}
    gradient = gradients.pop(square)
    axes = {_summed_axis(x, square, drive) for x, drive in gradients.items()}
    if n > 1 and axes != {0, 1}:
        raise Unrecognised(f"the rows and the columns of {square.name} need multipliers both")
    found = _on_permutations(square, _maps(gradient, square), gradient.evaluate(zero))
    require_symmetric(lambda v: found.coupled(v.reshape(n, n)).ravel(), n * n)
    return found


def _on_permutations(square: Variable, maps: list[Factors], bias: Floats) -> Permutation:
    """There each line sums to 1, V² = V, and two neurons of one line are never both on."""
    kept = []
    for left, right in maps:
        if len(left) != len(right):
            raise Unrecognised(_MIXED)
        if not _is_uniform(left) and not _is_uniform(right):
            bias = bias + np.outer(left.diagonal(), right.diagonal()) / 2
            left, right = (factor - np.diag(factor.diagonal()) for factor in (left, right))
            if left.any() and right.any():
                kept.append((left, right))
    return Permutation(square, _merged(kept), np.array(bias))


def _summed_axis(multiplier: Variable, square: Variable, drive: Expr) -> int:
    """The axis of the square whose sums, less 1, drive a multiplier."""
    is_plain = multiplier.kind == "linear" and graph.variables([drive]) == [square]
    if is_plain and len(maps := _maps(drive, square)) == 1:
        for axis, (summed, kept) in enumerate([maps[0], maps[0][::-1]]):
            if len(summed) == 1 and _is_uniform(summed) and _is_scaling(kept):
                weight = summed[0, 0] * kept[0, 0]
                if weight and np.allclose(drive.evaluate({square.name: 0.0}) / weight, -1):
                    return axis
    raise Unrecognised(f"{multiplier.name} does not hold the lines of {square.name} to sums of 1")


def _maps(root: Expr, square: Variable) -> list[Factors]:
    """How an affine expression depends on the square."""
    n = square.shape[0]
    found: dict[bytes, list[Factors]] = {}
    for x in graph.walk([root]):
        operands = [found[operand.key] for operand in x.inputs]
        match x.operation:
            case Reading(variable, state=False) if variable is square:
                maps = [(np.eye(n), np.eye(n))]
            case Constant() | Reading(state=False):
                maps = []
            case Sum(weights):
                pairs = zip(weights, operands, strict=True)
                maps = [(weight * left, right) for weight, part in pairs for left, right in part]
            case Linear():
                maps = [_mapped(x.operation, left, right, n) for left, right in operands[0]]
            case Reshape() | Named():
                maps = operands[0]
            case _:
                raise Unrecognised(f"{x} is not a map along the rows and the columns")
        found[x.key] = maps
    return found[root.key]


def _mapped(linear: Linear, left: Floats, right: Floats, n: int) -> Factors:
    rows, columns = len(left), len(right)
    if linear.before == 1 and linear.after == columns > 1:
        return np.asarray(linear.matrix @ left), right
    if linear.after == 1 and linear.before == rows > 1:
        return left, np.asarray(linear.matrix @ right)
    matrix = linear.flattened()
    for width in (n, 1):
        if factors := _factorised(matrix, width, columns):
            return factors[0] @ left, factors[1] @ right
    raise Unrecognised(_MIXED)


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


def _is_uniform(matrix: Floats) -> bool:
    return bool(np.all(matrix == matrix[0, 0]))


def _is_scaling(matrix: Floats) -> bool:
    return np.array_equal(matrix, matrix[0, 0] * np.eye(len(matrix)))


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
