"""Generated problems with constraints, one of each kind that the multipliers are tuned on."""

from collections.abc import Callable
from itertools import combinations, count
from typing import Any

import networkx as nx
import numpy as np
from pysat.solvers import Cadical153

import foveate as fv

_random = np.random.default_rng


def random_clauses(size: int, clauses: int, length: int = 3, seed: int = 0) -> np.ndarray:
    chosen = np.argsort(_random(seed).random((clauses, size)))[:, :length] + 1
    return chosen * _random(seed + 1).choice([-1, 1], chosen.shape)


def satisfiable(size: int, ratio: float = 4.26, seed: int = 0) -> fv.Problem:
    formulas = (random_clauses(size, round(size * ratio), seed=x) for x in count(1000 * seed, 2))
    return fv.sat(next(x for x in formulas if Cadical153(bootstrap_with=x.tolist()).solve()), size)


def planted_colouring(size: int, colours: int, degree: float) -> fv.Problem:
    pairs = _random(0).integers(size, size=(round(size * degree / 2 * colours / (colours - 1)), 2))
    graph = nx.empty_graph(size)
    graph.add_edges_from(pairs[np.diff(pairs)[:, 0] % colours != 0].tolist())
    return fv.colouring(graph, colours)


def hidden_set(size: int, hidden: int, edges: int) -> fv.Problem:
    """After Sanchis: disjoint cliques, and more edges that spare one vertex of each."""
    random, graph = _random(0), nx.empty_graph(size)
    group = np.append(np.arange(hidden), random.integers(hidden, size=size - hidden))
    graph.add_edges_from(x for x in combinations(range(size), 2) if group[x[0]] == group[x[1]])
    while graph.number_of_edges() < edges:
        if max(pair := random.choice(size, 2, replace=False).tolist()) >= hidden:
            graph.add_edge(*pair)
    return fv.independent_set(graph)


def weighted_clauses(size: int, soft: int, length: int, hard: int = 0) -> fv.Problem:
    weights, clauses = _random(0).integers(1, 100, soft), random_clauses(size, soft, length)
    return fv.maxsat(clauses, weights, hard=random_clauses(size, hard, seed=5))


def knapsack(size: int, share: float, worth: Callable[[Any, np.ndarray], Any]) -> fv.Problem:
    random, x = _random(size), fv.binary("x", size)
    weights = random.integers(1, 1001, size)
    room = weights @ x <= int(share * weights.sum())
    return fv.Problem(worth(random, weights) @ x, constraints=[room], sense="max")


def several_knapsacks(size: int, rows: int) -> fv.Problem:
    random, x = _random(0), fv.binary("x", size)
    weights = np.rint(random.integers(0, 100, (rows, size)) * random.lognormal(size=size))
    worth = np.rint(weights.mean(axis=0) * random.uniform(0.7, 1.6, size) + 1)
    return fv.Problem(worth @ x, constraints=[weights @ x <= weights.sum(axis=1) // 2], sense="max")


def assignment(jobs: int, agents: int) -> fv.Problem:
    random, x = _random(0), fv.binary("x", (jobs, agents))
    times, costs = random.integers(5, 26, x.shape), random.integers(10, 51, x.shape)
    rules = [x.sum(axis=1) == 1, (times * x).sum(axis=0) <= 0.8 * times.sum(axis=0) // agents]
    return fv.Problem((costs * x).sum(), constraints=rules)


def facilities(sites: int, clients: int) -> fv.Problem:
    random, x, built = _random(0), fv.binary("x", (clients, sites)), fv.binary("built", sites)
    cost = random.integers(300, 900, sites) @ built + (random.integers(1, 100, x.shape) * x).sum()
    loads, capacities = random.integers(5, 35, clients) @ x, random.integers(60, 160, sites)
    return fv.Problem(cost, constraints=[x.sum(axis=1) == 1, loads <= capacities * built])


def budget(size: int, rows: int) -> fv.Problem:
    """Choices within groups, under rows of both signs that a planted answer just meets."""
    random, x = _random(0), fv.binary("x", (size // 4, 4))
    planted = np.eye(4)[random.integers(4, size=size // 4)].ravel()
    sizes = np.exp(random.uniform(3, 6.3, size))
    signs = random.choice([-1, 0, 1], (rows, size), p=[0.25, 0.7, 0.05])
    matrix = np.rint(signs * sizes * random.uniform(0.7, 1.3, signs.shape))
    rules = [matrix @ x.ravel() <= matrix @ planted + 20, x.sum(axis=1) <= 1]
    return fv.Problem(
        np.rint(sizes * random.uniform(0.4, 1.6, size)) @ x.ravel(), constraints=rules
    )


def partition(items: int, sets: int) -> fv.Problem:
    random, x = _random(0), fv.binary("x", sets)
    covers = np.argsort(random.random((items, sets)), axis=0) < random.integers(1, 6, sets)
    costs = np.rint(covers.sum(axis=0) ** 0.8 * random.uniform(50, 150, sets))
    return fv.Problem(costs @ x, constraints=[covers @ x == 1])


def _unrelated(random: Any, weights: np.ndarray) -> Any:
    return random.integers(1, 1001, len(weights))


def _related(random: Any, weights: np.ndarray) -> Any:
    return np.maximum(weights + random.integers(-100, 101, len(weights)), 1)


FAMILIES: dict[str, Callable[[], fv.Problem]] = {
    "3-SAT": lambda: satisfiable(200, seed=2),
    "dense colouring": lambda: fv.colouring(nx.gnp_random_graph(60, 0.5, 1), 11),
    "planted colouring": lambda: planted_colouring(200, 5, 17),
    "sparse set": lambda: fv.independent_set(nx.gnp_random_graph(250, 0.1, 1)),
    "dense set": lambda: fv.independent_set(nx.gnp_random_graph(200, 0.45, 1)),
    "hidden set": lambda: hidden_set(160, 24, 3500),
    "Max-2-SAT": lambda: weighted_clauses(200, 800, 2),
    "Max-3-SAT": lambda: weighted_clauses(120, 700, 3),
    "partial MaxSAT": lambda: weighted_clauses(150, 300, 2, hard=495),
    "knapsack": lambda: knapsack(200, 0.3, _unrelated),
    "related knapsack": lambda: knapsack(400, 0.02, _related),
    "several knapsacks": lambda: several_knapsacks(60, 5),
    "assignment": lambda: assignment(30, 5),
    "budget": lambda: budget(80, 10),
    "facilities": lambda: facilities(8, 20),
    "partition": lambda: partition(30, 200),
}
SMALL_FAMILIES: dict[str, Callable[[], fv.Problem]] = {
    "small 3-SAT": lambda: satisfiable(20, 4.55, seed=2),
    "middling 3-SAT": lambda: satisfiable(50, 4.36, seed=2),
    "small colouring": lambda: planted_colouring(30, 4, 7),
    "small set": lambda: fv.independent_set(nx.gnp_random_graph(30, 0.2, 1)),
    "small MaxSAT": lambda: weighted_clauses(20, 40, 2, hard=66),
    "small knapsack": lambda: knapsack(12, 0.5, _unrelated),
    "small knapsacks": lambda: several_knapsacks(15, 4),
    "small budget": lambda: budget(24, 5),
}
"""Of the size of a deck."""
