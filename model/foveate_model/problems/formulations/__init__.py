"""The network that solves each kind of instance, with a schedule scaled from its own data."""

from foveate_model.language.clocked import Clocked
from foveate_model.language.expr import Expr
from foveate_model.problems.formulations import images, permutations, spins
from foveate_model.problems.instance import Instance
from foveate_model.problems.latent import LatentNetwork
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.problem import Problem
from foveate_model.problems.qap import Qap
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.problems.spins import SpinInstance
from foveate_model.problems.tsp import Tsp
from foveate_model.support.errors import InputError, explaining_memory

Solvable = Problem | Instance | Clocked | Expr | LatentNetwork


@explaining_memory()
def formulate(source: Solvable) -> Problem:
    match source:
        case Problem():
            return source
        case SpinInstance():
            return spins.spin_glass(source)
        case TwoLabel():
            return images.two_label(source)
        case Membrane():
            return images.weak_membrane(source)
        case Tsp():
            return permutations.tour(source)
        case Qap():
            return permutations.assignment(source)
        case LatentNetwork():
            raise InputError(
                "a network of latent neurons is never built whole; use `foveate solve`"
            )
        case Clocked() | Expr():
            return Problem(source)
    raise InputError(
        f"expected a problem, an expression or a clocked sum, not {source!r:.60}; "
        "make one with foveate.read(path), foveate.maxcut(graph) or the like"
    )
