"""Leaky multipliers at an infinite gain: one bit after another, and then every multiplier.

A monitor ranks the state after each flip.
"""

from typing import NamedTuple

import numpy as np

from foveate_model.problems.constrained.monitor import FAULT
from foveate_model.support.types import Floats
from foveate_sim.kernels.functions import Span, exp
from foveate_sim.kernels.lanes import (
    Lanes,
    Singles,
    Words,
    convert,
    if_negative,
    if_zero,
    inlined,
    kernel,
    largest,
    load,
    maximum,
    minimum,
    splat,
    store,
)
from foveate_sim.kernels.noise import draw, stream
from foveate_sim.kernels.sparse import CsrMatrix, span_of

_MOST_ROW_WEIGHT = 1e6


class Incidence(NamedTuple):
    """For each bit, its `hard` and `soft` clauses with its sign in each, and its `rows`.

    The soft clauses through which it reaches a row are the `products` of that entry, with the
    row's coefficients times the bit's signs. `scales` has each clause's size of weight, and
    `severities` and `costs` are what the monitor counts, all by the clause's number.
    """

    hard: CsrMatrix
    soft: CsrMatrix
    rows: CsrMatrix
    products: CsrMatrix
    product_signs: Singles
    scales: Singles
    severities: Singles
    costs: Floats
    lower: Floats
    upper: Floats
    per_unit: Singles


class Rates(NamedTuple):
    """Each is one row, with each replica's own value. The stepper's `RANGES` explains them."""

    noise: Singles
    cooling: Singles
    inhibition: Singles
    base: Singles
    growth: Singles
    leak: Singles
    soft_swell: Singles
    soft_leak: Singles
    row_base: Singles
    row_growth: Singles
    row_compounding: Singles
    row_leak: Singles
    margin: Singles


class MultiplierState(NamedTuple):
    """`s` is ±1, and was `before` as the step began. A clause's `depth` is −1 while it is broken,
    and 2 more for each true literal. `totals` has the faults, the cost and the broken constraints.
    """

    s: Singles
    before: Singles
    depths: Singles
    weights: Singles
    sums: Floats
    row_weights: Singles
    totals: Floats


@kernel
def sweep(
    links: Incidence,
    rates: Rates,
    keys: Words,
    span: Span,
    epoch_length: int,
    state: MultiplierState,
    best: Singles,
    ranks: Floats,
) -> None:
    """Steps within an epoch, which ends at the last of the `span`. `best` has the least `ranks`."""
    s, totals = state.s, state.totals
    faults, cost, least = load(totals, 0), load(totals, 1), load(ranks, 0)
    margin = load(rates.margin, 0)
    for step in range(span[0], span[1]):
        noise = load(rates.noise, 0) * exp(
            load(rates.cooling, 0) * ((span[2] - step) / epoch_length)
        )
        inhibition, random = noise * load(rates.inhibition, 0), stream(load(keys, 0), step)
        seen_after = convert(splat(0.0), np.float64)
        for i in range(len(s)):
            own = load(s, i)
            store(state.before, i, own)
            field, mended, saved = _clause_field(links, state, i, own)
            field += _row_field(links, state, i, own, margin)
            random, x = draw(random)
            square = x * x  # the noise has long tails
            field += noise * x * (1 + 3 * square * square * square) - inhibition * own
            change = if_negative(field, -1.0, 1.0) - own
            if largest(change * change) > 0:
                rise = convert(change / 2, np.float64)
                faults += _move_rows(links, state, i, own, rise) - rise * convert(
                    mended, np.float64
                )
                cost -= rise * saved
                store(s, i, own + change)
                _move_depths(links.hard, state.depths, i, change)
                _move_depths(links.soft, state.depths, i, change)
                rank = if_zero(faults, cost, faults * FAULT)
                seen_after = if_negative(rank - least, i + 1.0, seen_after)
                least = minimum(rank, least)
        if largest(convert(seen_after, np.float32)) > 0:
            # The best state had the new bits up to where it was seen, and the old ones after.
            for i in range(len(s)):
                seen = if_negative(i - seen_after, load(s, i), load(state.before, i))
                store(best, i, if_zero(seen_after, load(best, i), seen))
        store(totals, 2, convert(_adapt(links, rates, state), np.float64))
    store(totals, 0, faults)
    store(totals, 1, cost)
    store(ranks, 0, least)


@inlined
def _clause_field(
    links: Incidence, state: MultiplierState, i: int, own: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """How much less the clauses' weights, faults and costs are with the bit at 1 than at 0."""
    field = mended = splat(0.0)
    saved = convert(field, np.float64)
    for k in range(*span_of(links.hard, i)):
        clause, sign = links.hard.columns[np.uint64(k)], load(links.hard.weights, k)
        deciding = if_zero(load(state.depths, clause) - sign * own, sign, 0.0)
        field += deciding * load(state.weights, clause)
        mended += deciding * load(links.severities, clause)
    for k in range(*span_of(links.soft, i)):
        clause, sign = links.soft.columns[np.uint64(k)], load(links.soft.weights, k)
        deciding = if_zero(load(state.depths, clause) - sign * own, sign, 0.0)
        field += deciding * load(state.weights, clause)
        saved += convert(deciding, np.float64) * load(links.costs, clause)
    return field, mended, saved


@inlined
def _slope(links: Incidence, state: MultiplierState, entry: int, own: Lanes) -> Lanes:
    """How much more a row's sum is with the bit at 1 than at 0."""
    slope, products = load(links.rows.weights, entry), links.products
    for k in range(*span_of(products, entry)):
        depth = load(state.depths, products.columns[np.uint64(k)])
        slope -= if_zero(depth - load(links.product_signs, k) * own, load(products.weights, k), 0.0)
    return slope


@inlined
def _excess(links: Incidence, row: int, total: Lanes) -> Lanes:
    return maximum(total - load(links.upper, row), load(links.lower, row) - total)


@inlined
def _row_field(
    links: Incidence, state: MultiplierState, i: int, own: Lanes, margin: Lanes
) -> Lanes:
    """A row's penalty rises in a straight line, from a `margin` inside each of its bounds."""
    field, wide = splat(0.0), convert(own, np.float64)
    for k in range(*span_of(links.rows, i)):
        row = links.rows.columns[np.uint64(k)]
        total, per_unit = load(state.sums, row), load(links.per_unit, row)
        flipped = _excess(links, row, total - wide * _slope(links, state, k, own))
        after = maximum(convert(flipped, np.float32) * per_unit + margin, 0.0)
        now = maximum(convert(_excess(links, row, total), np.float32) * per_unit + margin, 0.0)
        field += load(state.row_weights, row) * (after - now)
    return field * own


@inlined
def _is_outside(links: Incidence, row: int, total: Lanes) -> Lanes:
    return if_negative(0 - _excess(links, row, total), 1.0, 0.0)


@inlined
def _move_rows(links: Incidence, state: MultiplierState, i: int, own: Lanes, rise: Lanes) -> Lanes:
    """Gives the change in the number of broken rows."""
    change = convert(splat(0.0), np.float64)
    for k in range(*span_of(links.rows, i)):
        row = links.rows.columns[np.uint64(k)]
        old = load(state.sums, row)
        new = old + rise * _slope(links, state, k, own)
        change += _is_outside(links, row, new) - _is_outside(links, row, old)
        store(state.sums, row, new)
    return change


@inlined
def _move_depths(clauses: CsrMatrix, depths: Singles, i: int, change: Lanes) -> None:
    for k in range(*span_of(clauses, i)):
        clause = clauses.columns[np.uint64(k)]
        store(depths, clause, load(depths, clause) + load(clauses.weights, k) * change)


@inlined
def _adapt(links: Incidence, rates: Rates, state: MultiplierState) -> Lanes:
    """Move every multiplier. Gives the number of broken constraints."""
    weights, hard, count = state.weights, len(links.severities), splat(0.0)
    base, growth, leak = load(rates.base, 0), load(rates.growth, 0), load(rates.leak, 0)
    for k in range(hard):
        broken, weight = if_negative(load(state.depths, k), 1.0, 0.0), load(weights, k)
        store(
            weights,
            k,
            weight + load(links.scales, k) * (growth * broken + leak * base) - leak * weight,
        )
        count += broken
    swell, leak = load(rates.soft_swell, 0), load(rates.soft_leak, 0)
    for k in range(hard, len(weights)):
        scale, weight = load(links.scales, k), load(weights, k)
        # A negative weight costs while its clause holds.
        aim = scale + if_negative(load(state.depths, k) * scale, swell * scale, 0.0)
        store(weights, k, weight + leak * (aim - weight))
    base, growth = load(rates.row_base, 0), load(rates.row_growth, 0)
    compounding = load(rates.row_compounding, 0)
    leak = compounding * load(rates.row_leak, 0)
    for k in range(len(state.row_weights)):
        broken = convert(_is_outside(links, k, load(state.sums, k)), np.float32)
        weight = load(state.row_weights, k)
        weight += if_zero(broken, leak * (base - weight), growth + compounding * weight)
        store(state.row_weights, k, minimum(weight, _MOST_ROW_WEIGHT))
        count += broken
    return count
