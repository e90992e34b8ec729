"""Clauses and constraints on the circuit stepper, and with op-amps in ngspice."""

import os
from collections.abc import Iterator
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import foveate as fv
from benchmarks.constraints import formulas
from benchmarks.frame import Figure, instance, published, solve

_REPLICAS, _MOST_SECONDS = 32, 180
_KNAPSACK = "knapsack/f1_l-d_kp_10_269.lp"


def measure() -> Iterator[Figure]:
    colouring = [instance("colouring/myciel5.col", colours=6)]
    for name, problems in {"uf50": formulas("uf50"), "myciel5": colouring}.items():
        for dynamics in ("hopfield", "memory"):
            options = {"stepper": "circuit", "replicas": _REPLICAS, "target": 0, "threads": 1}
            runs = [solve(x, dynamics=dynamics, **options) for x in problems]
            shares, taus = [x.success for x in runs], median(x.tts_taus or 1e9 for x in runs)
            measured = f"{median(shares):.0%} of runs, at worst {min(shares):.0%}; {taus:.3g} τ"
            goal = ("50%", min(shares) >= 0.5) if dynamics == "hopfield" else ()
            yield Figure(f"{name}, {dynamics}", measured, "", *goal)

    decks = [_deck(formula) for formula in formulas("uf20")]
    solved = sum(x.feasible and x.agrees and seconds < _MOST_SECONDS for x, seconds in decks)
    yield Figure("uf20 in ngspice", f"{solved} solved; {_verdict(decks)}", "", "8", solved >= 8)
    sack, seconds = deck = _deck(instance(_KNAPSACK))
    best = published(_KNAPSACK)[_KNAPSACK][1]
    met = sack.feasible and sack.value >= 0.95 * best and sack.agrees and seconds < _MOST_SECONDS
    yield Figure(
        "knapsack in ngspice", f"{sack.value}; {_verdict([deck])}", f"best {best:g}", "5%", met
    )


def _deck(problem: Any) -> tuple[fv.SpiceResult, float]:
    """The result, and the processor time of Foveate and ngspice together."""
    started = sum(os.times()[:4])
    with TemporaryDirectory() as folder:
        return fv.spice.run(problem, folder), sum(os.times()[:4]) - started


def _verdict(decks: list[tuple[fv.SpiceResult, float]]) -> str:
    agreeing, error = sum(x.agrees for x, _ in decks), max(x.max_error for x, _ in decks)
    slowest = max(seconds for _, seconds in decks)
    return f"{agreeing} of {len(decks)} agree, to {error:.2g}, in at most {slowest:.0f} s"
