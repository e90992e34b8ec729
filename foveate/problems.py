"""Standard problems from data in memory. Each comes with its network and its schedule."""

from collections.abc import Callable
from typing import Any

from foveate_model.formats.dimod_models import cqm_program, polynomial_program
from foveate_model.formats.graph_problems import graph_problem, unweighted
from foveate_model.formats.python_data import adjacency, graph_of, ising_of, maxcut_of, qubo_of
from foveate_model.problems.bisection import Bisection
from foveate_model.problems.constrained.sat import MaxSat, Sat
from foveate_model.problems.formulations import formulate
from foveate_model.problems.latent import LatentNetwork
from foveate_model.problems.matching import GraphMatching
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.problem import Problem
from foveate_model.problems.qap import Qap
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.problems.tsp import Tsp
from foveate_model.support.errors import InputError


def maxcut(graph: Any) -> Problem:
    """The heaviest cut of a networkx graph, a symmetric matrix, or a dict of weights by pair."""
    return formulate(maxcut_of(graph))


def ising(couplings: Any, fields: Any = None, *, maximize: bool = False) -> Problem:
    """The least Σᵢ<ⱼ Jᵢⱼsᵢsⱼ + Σᵢ hᵢsᵢ. J is a graph, a matrix, a dict or a dimod model."""
    return formulate(ising_of(couplings, fields, maximize=maximize))


def qubo(matrix: Any, *, maximize: bool = False) -> Problem:
    """The least xᵀQx over x in {0, 1}ⁿ. Q is a matrix, a dict or a dimod model."""
    return formulate(qubo_of(matrix, maximize=maximize))


def tsp(points: Any = None, *, distances: Any = None, constraints: str = "multipliers") -> Problem:
    """The shortest tour of `points`, or by a symmetric matrix of `distances`.

    The network keeps to a tour by Lagrange "multipliers", or by Hopfield and Tank's "penalty".
    """
    if points is None and distances is None:
        raise InputError("a tour needs cities; give their points or their distances")
    instance = (
        Tsp.from_points(points) if distances is None else Tsp.from_distances(distances, points)
    )
    return Problem(*instance.formulation(constraints), instance=instance)


def qap(a: Any, b: Any) -> Problem:
    """The permutation p with the least Σᵢⱼ a[i, j]·b[p(i), p(j)]."""
    return formulate(Qap.from_matrices(a, b))


def matching(first: Any, second: Any) -> Problem:
    """The greatest overlap of two graphs, each networkx's or an adjacency matrix."""
    return formulate(GraphMatching.from_matrices(adjacency(first), adjacency(second)))


def segmentation(image: Any, *, means: Any = None, smoothness: float | None = None) -> Problem:
    """Two labels for rows of grey levels in 0…1. The defaults come from the image."""
    return formulate(TwoLabel.from_image(image, means, smoothness))


def membrane(
    image: Any, *, smoothness: float | None = None, line_cost: float | None = None
) -> Problem:
    """A smooth surface, broken by lines, for rows of grey levels in 0…1."""
    return formulate(Membrane.from_image(image, smoothness, line_cost))


def sat(clauses: Any, variables: int | None = None) -> Problem:
    """Satisfy every clause. Each is a list of literals, such as [1, -3] for x₁ ∨ ¬x₃."""
    return formulate(Sat.from_clauses(clauses, variables))


def maxsat(
    soft: Any, weights: Any = None, *, hard: Any = (), variables: int | None = None
) -> Problem:
    """Satisfy the `hard` clauses, and leave the least weight of the `soft` ones unsatisfied."""
    return formulate(MaxSat.from_parts(soft, weights, hard, variables))


def colouring(graph: Any, colours: int) -> Problem:
    """One of so many colours for each vertex, so that every edge joins two different ones."""
    return formulate(graph_problem("colouring", unweighted(graph_of(graph)), colours))


def clique(graph: Any) -> Problem:
    """The most vertices with an edge between each two."""
    return formulate(graph_problem("clique", unweighted(graph_of(graph))))


def independent_set(graph: Any) -> Problem:
    """The most vertices with no edge between them."""
    return formulate(graph_problem("independent-set", unweighted(graph_of(graph))))


def cqm(model: Any) -> Problem:
    """dimod's constrained quadratic model, over bits, spins and bounded integers."""
    return formulate(cqm_program(model))


def polynomial(terms: Any, vartype: Any = None, *, maximize: bool = False) -> Problem:
    """The least sum of `{(u, v, w): number}` over "BINARY" or "SPIN" variables, or dimod's own."""
    return formulate(polynomial_program(terms, vartype, maximize=maximize))


def bisection_tree(
    function: Callable[[float], float], low: float = 0, high: float = 1, *, tolerance: float = 1e-6
) -> LatentNetwork:
    """A root of a continuous function that changes sign, by an infinite tree of latent neurons."""
    return Bisection(function, low, high, tolerance)
