"""Local fields of 16 bits from outputs of 8, on couplings in the quickest form that holds them.

A kernel calls `local_field` and `set_output`, and numba compiles it for the form that it is given.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray
from scipy.sparse import csr_array

from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.lanes import (
    LANES,
    WIDE_LANES,
    Bytes,
    Lanes,
    Shorts,
    Words,
    convert,
    high_product,
    inlined,
    kernel,
    load_at,
    load_wide,
    splat_wide,
    store,
    store_at,
    zeros,
)
from foveate_sim.kernels.sparse import CsrMatrix, rows_of

FULL_SCALE = 32_000
"""What a local field may reach. The rest of its 16 bits is room for rounding."""

MOST_OUTPUT = 31
"""So that four outputs add up within a byte."""

_GROUP = 4
_LEAST_DENSE_DEGREE = 256
_LEAST_DENSITY = 0.25
_INLINE: Any = {"forceinline": True, "_nrt": False}


class UnitRows(NamedTuple):
    """Weights of ±1, which need no multiplier. Each link is the offset of an output.

    If any is negative, the outputs are followed by their negatives, `mirror` rows on. The links
    come in groups of four, which are filled up with a last output that stays at 0.
    """

    starts: Words
    offsets: Words
    mirror: int


class DenseRows(NamedTuple):
    """The first few lanes each keep their `sums`, and add a row for each output that changes.

    The rows are padded to whole vectors. `scales` bring each sum within 16 bits, and `vector` is
    room for one.
    """

    weights: NDArray[Any]
    scales: Floats
    sums: NDArray[Any]
    vector: Shorts


Couplings = UnitRows | DenseRows | CsrMatrix


class FieldGains(NamedTuple):
    """For each row, the local field is (`whole` + `fraction`/2¹⁶)·sum + `bias`."""

    whole: Shorts
    fraction: Shorts
    bias: Shorts

    @classmethod
    def of(cls, gains: Floats, biases: Floats) -> Self:
        whole = np.floor(gains + 0.5)
        # Half a unit makes up for the fraction's product, which is rounded down.
        columns = whole, np.floor((gains - whole) * 2**16), np.rint(biases + 0.5)
        return cls(*(column.astype(np.int16) for column in columns))


def is_dense(matrix: csr_array) -> bool:
    size = int(matrix.shape[0])
    return bool(matrix.nnz > size * max(_LEAST_DENSE_DEGREE, _LEAST_DENSITY * size))


def narrowed(matrix: csr_array, loads: Floats, amplitude: int) -> tuple[Couplings, Floats]:
    """For outputs within ±`amplitude`, on rows whose weights' sizes add up to the `loads`.

    Also gives the field, at outputs of ±1, that one unit of each row's sum stands for.
    """
    sizes = np.abs(matrix.data)
    least, most = (float(sizes.min()) or 1.0, float(sizes.max())) if matrix.nnz else (1.0, 1.0)
    multiples, greatest_sum = matrix.data / least, amplitude * loads.max(initial=0) / least
    is_whole = least == most or bool(np.all(np.abs(multiples - multiples.round()) < 1e-9))
    units = np.where(loads > 0, loads / FULL_SCALE, 0.0)
    scales = 1 / (amplitude * np.where(loads > 0, units, 1.0))
    if is_dense(matrix):
        if is_whole and most < 128 * least and greatest_sum < 2**31:
            weights, scales = multiples.round().astype(np.int8), scales * least
            summed: Any = np.int16 if greatest_sum < 2**15 else np.int32
        else:
            # Sums of single precision would drift, over the millions of changes in a run.
            weights, scales, summed = (matrix.data / most).astype(np.float32), scales * most, float
        shape = len(loads), -(-len(loads) // WIDE_LANES) * WIDE_LANES
        square = csr_array((weights, matrix.indices, matrix.indptr), shape).toarray()
        return _dense(square, scales, summed), units
    if not is_whole or greatest_sum > FULL_SCALE:
        weights = matrix.data * np.repeat(scales, np.diff(matrix.indptr))
        return rows_of(csr_array((weights, matrix.indices, matrix.indptr), matrix.shape)), units
    rows, units = rows_of(matrix), np.where(loads > 0, least / amplitude, 0.0)
    if least < most:
        return rows._replace(weights=multiples.round().astype(np.int16)), units
    mirror = len(loads) * bool(np.any(multiples < 0))
    return _grouped(matrix.indptr, matrix.indices + mirror * (multiples < 0), mirror), units


def _grouped(starts: Ints, outputs: Ints, mirror: int) -> UnitRows:
    degrees = np.diff(starts)
    groups = np.append(0, np.cumsum(-(-degrees // _GROUP)))
    offsets = np.full(_GROUP * groups[-1], len(degrees) + mirror, dtype=np.uint32)
    shifts = np.repeat(_GROUP * groups[:-1] - starts[:-1], degrees)
    offsets[shifts + np.arange(len(outputs))] = outputs
    return UnitRows(groups.astype(np.uint32), WIDE_LANES * offsets, mirror)


def with_outputs(couplings: Couplings, first: Bytes) -> tuple[Couplings, Bytes]:
    """A batch's own copy of all that changes as it runs, from these `first` outputs."""
    if isinstance(couplings, DenseRows):
        couplings = _dense(couplings.weights, couplings.scales, couplings.sums.dtype)
    mirror = couplings.mirror if isinstance(couplings, UnitRows) else 0
    outputs = zeros(len(first) + mirror + 1, lanes=WIDE_LANES, dtype=np.int8)
    _set_outputs(couplings, outputs, np.ascontiguousarray(first))
    return couplings, outputs


def _dense(weights: NDArray[Any], scales: Floats, summed: Any) -> DenseRows:
    vector = zeros(1, lanes=WIDE_LANES, dtype=np.int16)
    return DenseRows(weights, scales, zeros(LANES, lanes=weights.shape[1], dtype=summed), vector)


@inlined
def local_field(couplings: Couplings, gains: FieldGains, outputs: Bytes, i: int) -> Lanes:
    total = _row_sum(couplings, outputs, i)
    fraction = high_product(total, load_wide(gains.fraction, i))
    return total * load_wide(gains.whole, i) + fraction + load_wide(gains.bias, i)


def _row_sum(couplings: Couplings, outputs: Bytes, i: int) -> Lanes:
    """One of the `_FORMS` stands for it in a kernel."""


def set_output(couplings: Couplings, outputs: Bytes, i: int, value: Lanes) -> None:
    """One of the `_FORMS` stands for it in a kernel."""


def _unit_sum(couplings: Any, outputs: Bytes, i: int) -> Lanes:
    starts, offsets, _ = couplings
    total = convert(splat_wide(0), np.int16)
    for k in range(starts[np.uint64(i)], starts[np.uint64(i + 1)]):
        group = load_at(outputs, offsets[np.uint64(_GROUP * k)])
        for link in range(1, _GROUP):
            group += load_at(outputs, offsets[np.uint64(_GROUP * k + link)])
        total += convert(group, np.int16)
    return total


def _weighted_sum(couplings: Any, outputs: Bytes, i: int) -> Lanes:
    starts, columns, weights = couplings
    total = convert(splat_wide(0), weights.dtype)
    for k in range(starts[np.uint64(i)], starts[np.uint64(i + 1)]):
        output = convert(load_wide(outputs, columns[np.uint64(k)]), weights.dtype)
        total += load_wide(weights, k) * output
    return convert(total, np.int16)


def _dense_sum(couplings: Any, outputs: Bytes, i: int) -> Lanes:
    _, scales, sums, vector = couplings
    for lane in range(LANES):
        vector[0, lane] = sums[lane, i] * scales[i]
    return load_wide(vector, 0)


def _set_unit(couplings: Any, outputs: Bytes, i: int, value: Lanes) -> None:
    store(outputs, i + couplings.mirror, 0 - value)
    store(outputs, i, value)


def _set_weighted(couplings: Any, outputs: Bytes, i: int, value: Lanes) -> None:
    store(outputs, i, value)


def _set_dense(couplings: Any, outputs: Bytes, i: int, value: Lanes) -> None:
    weights, _, sums, changes = couplings
    store(changes, 0, convert(value, np.int16) - convert(load_wide(outputs, i), np.int16))
    store(outputs, i, value)
    width = weights.shape[1]
    for lane in range(LANES):
        change = changes[0, lane]
        if change:
            for j in range(0, width, WIDE_LANES):
                row = convert(load_at(weights, i * width + j), sums.dtype)
                store_at(sums, lane * width + j, load_at(sums, lane * width + j) + row * change)


_FORMS = {
    UnitRows: (_unit_sum, _set_unit),
    CsrMatrix: (_weighted_sum, _set_weighted),
    DenseRows: (_dense_sum, _set_dense),
}
overload(_row_sum, _INLINE, strict=False)(lambda form, *_: _FORMS[form.instance_class][0])
overload(set_output, _INLINE, strict=False)(lambda form, *_: _FORMS[form.instance_class][1])


@kernel
def _set_outputs(couplings: Couplings, outputs: Bytes, values: Bytes) -> None:
    for i in range(len(values)):
        set_output(couplings, outputs, i, load_wide(values, i))
