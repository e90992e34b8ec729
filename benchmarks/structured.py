"""Orthogonal windows on 20-city tours, and latent neurons in bisection and graph matching."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import networkx as nx
import numpy as np

import foveate as fv
from benchmarks.frame import Figure

_TOURS = 20
_GRAPHS = 5


def measure() -> Iterator[Figure]:
    yield from _tours()
    found: Any = fv.solve(fv.bisection_tree(lambda x: x * x - 2, 1, 2))
    error = abs(found.solution["root"] - math.sqrt(2))
    yield Figure(
        "bisection for √2", f"off by {error:.1e}, {found.stored} stored", "", "1e-6", error <= 1e-6
    )
    yield _matching(
        "matching, 200 vertices", [nx.gnm_random_graph(200, 600, k) for k in range(_GRAPHS)]
    )
    yield _matching(
        "the same, 6-regular", [nx.random_regular_graph(6, 200, k) for k in range(_GRAPHS)]
    )


def _tours() -> Iterator[Figure]:
    problems = [fv.tsp(np.random.default_rng(k).random((20, 2))) for k in range(_TOURS)]
    full = [fv.solve(problem, stepper="circuit", threads=1) for problem in problems]
    peer = f"full network: {sum(x.feasible for x in full)} valid"
    for attention in ("orthogonal", "orthogonal:candidates=0.5", "queue", "cyclic"):
        runs = [
            fv.solve(x, machine="virtual:100", attention=attention, dwell=5, threads=1)
            for x in problems
        ]
        ratios = [a.value / b.value for a, b in zip(runs, full, strict=True) if a.value and b.value]
        valid, excess = sum(x.feasible for x in runs), fmean(ratios or [math.nan]) - 1
        scores = fmean(run.cost["scores"] for run in runs)
        measured = f"{valid} of {_TOURS} valid, {excess:+.1%}, {scores:,.0f} scores"
        if attention == "orthogonal":
            yield Figure(
                attention, measured, peer, "all valid, +3%", valid == _TOURS and excess <= 0.03
            )
        else:
            yield Figure(attention, measured, peer)


def _matching(work: str, graphs: list[Any]) -> Figure:
    """Each graph against a shuffled copy of itself, so that every edge can be matched."""
    shares, given, stored = [], [], 0
    for seed, graph in enumerate(graphs):
        edges, order = nx.to_numpy_array(graph), np.random.default_rng(seed).permutation(len(graph))
        problem: Any = fv.matching(edges, edges[order][:, order])
        result: Any = fv.solve(problem, attention="spreading")
        shares.append(result.value / edges.sum() if result.feasible else 0.0)
        stored = max(stored, result.stored)
        start = problem.instance.latent_network().start()["M"]
        given.append(sum(order[pair % len(order)] == pair // len(order) for pair in start))
    measured = (
        f"edges matched: {', '.join(f'{x:.0%}' for x in shares)}; at most {stored} stored; "
        f"{min(given)} to {max(given)} right pairs among the {len(start)} of the start"
    )
    return Figure(work, measured, "", "90%", min(shares) >= 0.9)
