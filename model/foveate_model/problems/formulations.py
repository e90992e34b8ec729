"""Turn anything that can be solved into a `Problem`."""

from foveate_model.language.expr import Clocked, Expr
from foveate_model.problems.instance import Instance
from foveate_model.problems.latent import LatentNetwork
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError, explaining_memory

Solvable = Problem | Instance | Clocked | Expr | LatentNetwork


@explaining_memory()
def formulate(source: Solvable) -> Problem:
    match source:
        case Problem():
            return source
        case Instance():
            objective, schedule = source.formulation()
            return Problem(objective, schedule, instance=source, standard_objective=objective)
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
