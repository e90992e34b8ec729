"""Memcomputing, by Euler steps of all the neurons at once. A monitor ranks each step's start."""

from typing import NamedTuple

import numpy as np

from foveate_model.problems.constrained.monitor import FAULT
from foveate_model.support.types import Floats
from foveate_sim.kernels.lanes import (
    Singles,
    clip,
    convert,
    if_negative,
    if_zero,
    kernel,
    load,
    maximum,
    minimum,
    splat,
    store,
)
from foveate_sim.kernels.sparse import CsrMatrix, span_of


class Clauses(NamedTuple):
    """Hard and soft alike. A monitor counts each broken one's severity and cost."""

    literals: CsrMatrix
    strengths: Singles
    severities: Singles
    costs: Floats


class MemoryRates(NamedTuple):
    """The constants of `Memcomputing` that have these names, with the rates for one step."""

    step: float
    short_rate: float
    short_threshold: float
    short_floor: float
    long_rate: float
    long_threshold: float
    most_long: float
    rigidity: float
    steepness: float


@kernel
def relax(
    formula: Clauses,
    rates: MemoryRates,
    steps: int,
    x: Singles,
    short: Singles,
    long: Singles,
    drives: Singles,
    best: Singles,
    ranks: Floats,
    counts: Singles,
) -> None:
    """`best` has the states of the least `ranks`, and `counts` the hard clauses last broken."""
    clauses, strengths = formula.literals, formula.strengths
    for _ in range(steps):
        count = splat(0.0)
        faults = cost = convert(count, np.float64)
        for c in range(len(strengths)):
            least = second = broken = splat(1.0)
            for k in range(*span_of(clauses, c)):
                sign, v = load(clauses.weights, k), load(x, clauses.columns[np.uint64(k)])
                false = 0.5 - 0.5 * sign * v
                broken = if_negative(if_negative(0 - v, 0 - sign, sign), 0.0, broken)
                least, second = minimum(least, false), minimum(second, maximum(least, false))
            count += minimum(broken, load(formula.severities, c))
            faults += convert(broken * load(formula.severities, c), np.float64)
            cost += convert(broken, np.float64) * load(formula.costs, c)
            s, w = load(short, c), load(long, c)
            pull = load(strengths, c) * w * s
            hold = load(strengths, c) * (1 + rates.rigidity * w) * (1 - s)
            for k in range(*span_of(clauses, c)):
                i, sign = clauses.columns[np.uint64(k)], load(clauses.weights, k)
                false = 0.5 - 0.5 * sign * load(x, i)
                others = if_zero(false - least, second, least)
                is_least = clip(0.5 + rates.steepness * (others - false), 0.0, 1.0)
                store(drives, i, load(drives, i) + sign * (pull * others + hold * false * is_least))
            s += rates.short_rate * (s + rates.short_floor) * (least - rates.short_threshold)
            w += rates.long_rate * (least - rates.long_threshold)
            store(short, c, clip(s, 0.0, 1.0))
            store(long, c, clip(w, 1.0, rates.most_long))
        rank = if_zero(faults, cost, faults * FAULT)
        worsening = rank - load(ranks, 0)
        store(ranks, 0, minimum(rank, load(ranks, 0)))
        store(counts, 0, count)
        for i in range(len(x)):
            store(best, i, if_negative(worsening, load(x, i), load(best, i)))
            store(x, i, clip(load(x, i) + rates.step * load(drives, i), -1.0, 1.0))
            store(drives, i, splat(0.0))
