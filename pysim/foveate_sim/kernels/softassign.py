"""Exponential neurons on a square, whose multipliers settle between steps (Sinkhorn's scaling).

A square is stored row by row, with the lanes as its last axis.
"""

from typing import NamedTuple

import numpy as np

from foveate_sim.kernels.functions import exp, interpolate
from foveate_sim.kernels.lanes import (
    Lanes,
    Singles,
    Words,
    inlined,
    kernel,
    load,
    maximum,
    splat,
    store,
)
from foveate_sim.kernels.noise import draw, stream
from foveate_sim.kernels.sparse import CsrMatrix

BLOCK = 4
"""So many columns share each weight."""
SPARE_ROWS = BLOCK - 1
"""Past its end a square needs room for a last block."""


class SoftassignSchedule(NamedTuple):
    """Knots for each lane, of logarithms. A step lasts `length` τ, then takes `scalings`."""

    gain: Singles
    feedback: Singles
    noise: Singles
    length: Singles
    scalings: int


class SoftassignState(NamedTuple):
    """A batch's state. v = exp(gain·(u + the row's multiplier + the column's))."""

    u: Singles
    v: Singles
    column_multipliers: Singles
    column_scales: Singles
    row_scales: Singles
    forces: Singles
    work: Singles


@kernel
def add_transposed_product(
    rows: CsrMatrix, first: int, n: int, span: tuple[int, int], x: Singles, total: Singles
) -> None:
    """total += (M·x)ᵀ over a `span` of x's columns, where M is the n rows from `first`."""
    starts, columns, weights = rows
    for j in range(span[0], span[1], BLOCK):
        for i in range(n):
            a = b = c = d = splat(0.0)
            for k in range(np.int64(starts[first + i]), np.int64(starts[first + i + 1])):
                weight, place = load(weights, k), columns[np.uint64(k)] * n + j
                a += weight * load(x, place)
                b += weight * load(x, place + 1)
                c += weight * load(x, place + 2)
                d += weight * load(x, place + 3)
            place = j * n + i
            store(total, place, load(total, place) + a)
            store(total, place + n, load(total, place + n) + b)
            store(total, place + 2 * n, load(total, place + 2 * n) + c)
            store(total, place + 3 * n, load(total, place + 3 * n) + d)


@inlined
def _fill(array: Singles, value: float) -> None:
    for k in range(len(array)):
        store(array, k, splat(value))


@inlined
def _find_forces(factors: CsrMatrix, n: int, square: SoftassignState) -> None:
    """Σ L·v·Rᵀ. `factors` stacks them, each L above its R."""
    _fill(square.forces, 0.0)
    for first in range(0, len(factors.starts) - 1, 2 * n):
        _fill(square.work, 0.0)
        add_transposed_product(factors, first, n, (0, n), square.v, square.work)
        add_transposed_product(factors, first + n, n, (0, n), square.work, square.forces)


@inlined
def _exponentiate(n: int, gain: Lanes, square: SoftassignState) -> None:
    """The largest output of each row becomes 1, so that none overflows."""
    u, multipliers = square.u, square.column_multipliers
    for row in range(0, n * n, n):
        top = splat(-np.inf)
        for j in range(n):
            top = maximum(top, load(u, row + j) + load(multipliers, j))
        for j in range(n):
            store(square.v, row + j, exp(gain * (load(u, row + j) + load(multipliers, j) - top)))


@inlined
def _settle_multipliers(n: int, gain: Lanes, scalings: int, square: SoftassignState) -> None:
    v, rows, columns, sums = square.v, square.row_scales, square.column_scales, square.work[:n]
    _fill(columns, 1.0)
    for _ in range(scalings):
        _fill(sums, 0.0)
        for i in range(n):
            total = splat(0.0)
            for j in range(n):
                total += load(v, i * n + j) * load(columns, j)
            scale = 1 / total
            store(rows, i, scale)
            for j in range(n):
                store(sums, j, load(sums, j) + load(v, i * n + j) * scale)
        for j in range(n):
            store(columns, j, 1 / load(sums, j))
    for i in range(n):
        for j in range(n):
            store(v, i * n + j, load(v, i * n + j) * (load(rows, i) * load(columns, j)))
    for j in range(n):
        # The next step starts from here, so a bounded stand-in for the logarithm will do.
        logarithm = 2 * (load(columns, j) - 1) / (load(columns, j) + 1)
        store(square.column_multipliers, j, load(square.column_multipliers, j) + logarithm / gain)


@kernel
def anneal(
    factors: CsrMatrix,
    bias: Singles,
    schedule: SoftassignSchedule,
    keys: Words,
    span: tuple[int, int, int],
    square: SoftassignState,
    has_forces: bool,
) -> None:
    """Take the steps from `span[0]` up to `span[1]`, of `span[2]` in all."""
    n, u = len(square.row_scales), square.u
    for step in range(span[0], span[1]):
        progress = (step + 1) / span[2]
        gain = exp(interpolate(schedule.gain, progress))
        feedback = exp(interpolate(schedule.feedback, progress))
        noise = exp(interpolate(schedule.noise, progress))
        length = exp(interpolate(schedule.length, progress))
        if not has_forces:
            _find_forces(factors, n, square)
        state = stream(load(keys, 0), step)
        for k in range(n * n):
            state, xi = draw(state)
            drive = feedback * load(square.v, k) - load(square.forces, k) - load(bias, k)
            store(u, k, load(u, k) + length * (drive + noise * xi - load(u, k)))
        _exponentiate(n, gain, square)
        _settle_multipliers(n, gain, schedule.scalings, square)
