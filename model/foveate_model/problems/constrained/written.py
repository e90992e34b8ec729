"""The integer program of an objective and constraints that are written in the language."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from foveate_model.language import graph
from foveate_model.language.algebra import Constraint
from foveate_model.language.expr import Expr
from foveate_model.language.variable import Variable
from foveate_model.problems.constrained.polynomials import Polynomials, expanded
from foveate_model.problems.constrained.program import IntegerProgram
from foveate_model.support.errors import InputError

_BOUNDS = {"<=": (-np.inf, 0.0), ">=": (0.0, np.inf), "==": (0.0, 0.0)}


def written_program(objective: Any, constraints: Any, *, maximize: bool) -> IntegerProgram:
    if not isinstance(objective, Expr | Real) or Expr.of(objective).shape:
        raise InputError(
            f"the objective is {objective!r:.60}; with constraints or a sense, give one scalar "
            "expression, or 0 to ask only for a feasible answer"
        )
    named = _named(constraints)
    roots = [Expr.of(objective), *(x.difference for x in named.values())]
    variables = _variables(roots)
    sizes = [x.size for x in variables]
    firsts = dict(zip(variables, np.cumsum([0, *sizes]).tolist(), strict=False))
    whole = Polynomials.stacked([expanded(root, firsts, sum(sizes)) for root in roots])
    bounds = np.reshape([_BOUNDS[x.relation] for x in named.values()], (-1, 2))
    lower, upper = np.repeat(bounds, [root.size for root in roots[1:]], axis=0).T
    lowest = np.repeat([int(x.potential.low) for x in variables], sizes)
    row_names = tuple(
        f"{name}[{','.join(map(str, index))}]" if index else name
        for name, x in named.items()
        for index in np.ndindex(x.difference.shape)
    )
    return IntegerProgram(
        tuple(x.name for x in variables),
        lowest,
        np.ones_like(lowest),
        1 - lowest,
        whole.coefficients,
        whole.monomials,
        row_names,
        lower,
        upper,
        maximize=maximize,
        shapes=tuple(x.shape for x in variables),
    )


def _named(constraints: Any) -> dict[str, Constraint]:
    """A list's constraints are named as Python would index it."""
    if not isinstance(constraints, Mapping):
        given = [] if constraints is None else constraints
        constraints = {"constraints": given if _is_collection(given) else [given]}
    listed = [each for name, x in constraints.items() for each in _flattened(str(name), x)]
    if len(named := dict(listed)) < len(listed):
        raise InputError("two constraints have names that are the same as text; rename one")
    return named


def _flattened(name: str, given: Any) -> Iterator[tuple[str, Constraint]]:
    if isinstance(given, Constraint):
        yield name, given
    elif _is_collection(given):
        for key, each in given.items() if isinstance(given, Mapping) else enumerate(given):
            yield from _flattened(f"{name}[{key}]", each)
    else:
        raise InputError(
            f"{name} is {given!r:.60}, which is no constraint; compare an expression "
            "by <=, >= or ==, since < and > make gates"
        )


def _is_collection(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, Expr | str | np.ndarray)


def _variables(roots: list[Expr]) -> list[Variable]:
    variables = graph.variables(roots)
    if not variables:
        raise InputError("the problem has no variable; make one with foveate.binary")
    for variable, uses in zip(variables, Counter(x.name for x in variables).values(), strict=False):
        if uses > 1:
            raise InputError(
                f"{uses} different variables are named {variable.name}; rename all but one"
            )
        if not variable.is_sigmoid:
            raise InputError(
                f"the variable {variable.name!r} is continuous; with constraints or a sense, make "
                "it binary or a spin"
            )
    return variables
