"""Generated quadratic problems, one of each kind that the recipes are chosen on."""

from collections.abc import Callable

import networkx as nx
import numpy as np
from scipy.sparse import csr_array, random_array, triu

from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.spins import SpinInstance

Weights = Callable[[np.random.Generator, int], np.ndarray]


def ones(random: np.random.Generator, count: int) -> np.ndarray:
    return np.ones(count, dtype=np.int64)


def signs(random: np.random.Generator, count: int) -> np.ndarray:
    return random.choice([-1, 1], count)


def normal(random: np.random.Generator, count: int) -> np.ndarray:
    return np.rint(100 * random.normal(size=count)).astype(np.int64)


def weighted(pattern: csr_array, weights: Weights, seed: int) -> MaxCut:
    upper = triu(pattern, k=1, format="csr")
    upper.data = weights(np.random.default_rng(seed), upper.nnz)
    return MaxCut.from_matrix(upper + upper.T)


def random_graph(size: int, degree: float, weights: Weights = ones, seed: int = 0) -> MaxCut:
    graph = nx.gnm_random_graph(size, round(size * degree / 2), seed)
    return weighted(nx.to_scipy_sparse_array(graph), weights, seed)


def hub_graph(size: int, degree: int, weights: Weights = ones, seed: int = 0) -> MaxCut:
    graph = nx.powerlaw_cluster_graph(size, degree // 2, 0.9, seed)
    return weighted(nx.to_scipy_sparse_array(graph), weights, seed)


def planar_union(size: int, seed: int = 0) -> MaxCut:
    """Two planar graphs on the same vertices, each grown by putting a vertex into a random face."""
    random, graph = np.random.default_rng(seed), nx.complete_graph(3)
    for _ in range(2):
        faces = [(0, 1, 2), (0, 1, 2)]
        for vertex in range(3, size):
            a, b, c = faces.pop(random.integers(len(faces)))
            graph.add_edges_from((vertex, corner) for corner in (a, b, c))
            faces += [(a, b, vertex), (a, c, vertex), (b, c, vertex)]
    return weighted(nx.to_scipy_sparse_array(graph), ones, seed)


def lattice(*sides: int, weights: Weights = signs, seed: int = 0) -> MaxCut:
    graph = nx.grid_graph(sides, periodic=True)
    return weighted(nx.to_scipy_sparse_array(graph, sorted(graph)), weights, seed)


def complete_graph(size: int, weights: Weights = signs, seed: int = 0) -> MaxCut:
    return weighted(csr_array(np.ones((size, size), dtype=np.int8)), weights, seed)


def random_qubo(size: int, density: float, seed: int = 0) -> Qubo:
    random = np.random.default_rng(seed)
    matrix = random_array((size, size), density=density, rng=random, format="csr")
    matrix.data = random.integers(-100, 101, matrix.nnz)
    return Qubo.from_matrix(matrix)


FAMILIES: dict[str, Callable[[], SpinInstance]] = {
    "degree 2": lambda: random_graph(4000, 2.2),
    "degree 3": lambda: random_graph(3000, 3),
    "degree 6": lambda: random_graph(2000, 6),
    "degree 16": lambda: random_graph(1500, 16),
    "degree 50": lambda: random_graph(700, 50),
    "degree 16, ±1": lambda: random_graph(1500, 16, signs),
    "degree 6, normal": lambda: random_graph(1500, 6, normal),
    "degree 5": lambda: random_graph(3000, 5),
    "planar": lambda: planar_union(700),
    "hubs": lambda: hub_graph(1000, 12),
    "lattice, ±1": lambda: lattice(40, 40),
    "lattice, normal": lambda: lattice(40, 40, weights=normal),
    "cubic lattice": lambda: lattice(11, 11, 11),
    "dense, ±1": lambda: complete_graph(600),
    "QUBO": lambda: random_qubo(700, 0.04),
}
SMALL_FAMILIES: dict[str, Callable[[], SpinInstance]] = {
    "small, dense": lambda: random_graph(80, 40),
    "small, ±1": lambda: random_graph(100, 8, signs),
    "small QUBO": lambda: random_qubo(80, 0.1),
}
"""Of the size of a deck."""
