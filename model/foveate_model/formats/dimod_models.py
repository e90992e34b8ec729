"""dimod's constrained quadratic models and higher-order polynomials, as integer programs."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from foveate_model.formats.python_data import plain_names
from foveate_model.formats.source import Source, naming
from foveate_model.problems.constrained.polynomials import Polynomials
from foveate_model.problems.constrained.program import IntegerProgram, whole_bounds
from foveate_model.problems.validation import numbers
from foveate_model.support.errors import InputError, install_advice
from foveate_model.support.quantities import require_choice

CQM_SIGNATURE = b"DIMODCQM"


def cqm_program(model: Any) -> IntegerProgram:
    if not hasattr(model, "constraints") or not hasattr(model, "objective"):
        raise InputError(f"expected dimod's ConstrainedQuadraticModel, not {model!r:.60}")
    labels, constraints = list(model.variables), dict(model.constraints)
    for label, constraint in constraints.items():
        if constraint.lhs.is_soft():
            raise InputError(
                f"the constraint {label!r:.60} is soft: leave out its weight, or add its penalty "
                "to the objective"
            )
    kinds = np.array([model.vartype(label).name for label in labels], str)
    bounds = ([bound(x) for x in labels] for bound in (model.lower_bound, model.upper_bound))
    lowest, highest = whole_bounds(labels, kinds != "REAL", *bounds)
    places = {label: k for k, label in enumerate(labels)}
    rows = [
        [
            ((), x.offset),
            *(((places[label],), bias) for label, bias in x.iter_linear()),
            *(((places[u], places[v]), bias) for u, v, bias in x.iter_quadratic()),
        ]
        for x in (model.objective, *(x.lhs for x in constraints.values()))
    ]
    whole = Polynomials.of_terms(rows, len(labels))
    lower, upper = (
        np.array([free if x.sense.value == side else x.rhs for x in constraints.values()], float)
        for side, free in (("<=", -np.inf), (">=", np.inf))
    )
    return IntegerProgram(
        plain_names(labels),
        lowest,
        highest,
        1 + (kinds == "SPIN").astype(np.int64),
        whole.coefficients,
        whole.monomials,
        tuple(map(str, constraints)),
        lower,
        upper,
    )


def read_cqm(file: Source) -> IntegerProgram:
    """A file that `ConstrainedQuadraticModel.to_file` wrote."""
    with naming(file.path):
        try:
            import dimod
        except ModuleNotFoundError:
            raise InputError(f"reading it needs dimod; {install_advice('dimod')}") from None
        try:
            model = dimod.ConstrainedQuadraticModel.from_file(io.BytesIO(file.content))
        except Exception as error:  # a damaged archive can raise any kind
            raise InputError(f"dimod cannot read it ({error!s:.200}): save it again") from None
        return cqm_program(model)


def polynomial_program(terms: Any, vartype: Any, *, maximize: bool) -> IntegerProgram:
    """dimod's polynomial knows its own `vartype`."""
    own = getattr(terms, "vartype", None)
    kind, *others = {str(getattr(x, "name", x)).upper() for x in (own, vartype) if x} or {"BINARY"}
    if others:
        raise InputError(f"the polynomial has its own vartype, not {vartype}: leave that out")
    is_spin = require_choice("the vartype", kind, ("BINARY", "SPIN")) == "SPIN"
    if not isinstance(terms, Mapping) or not all(isinstance(x, tuple | frozenset) for x in terms):
        raise InputError(f"the terms are {terms!r:.60}: write {{(u, v, w): number, (u,): number}}")
    labels = polynomial_labels(terms)
    places = {label: k for k, label in enumerate(labels)}
    biases = numbers(list(terms.values()), "the coefficients").tolist()
    row = [([places[x] for x in term], bias) for term, bias in zip(terms, biases, strict=True)]
    whole, ones, none = (
        Polynomials.of_terms([row], len(labels)),
        np.ones(len(labels), int),
        np.empty(0),
    )
    return IntegerProgram(
        plain_names(labels),
        -ones * is_spin,
        ones,
        ones + is_spin,
        whole.coefficients,
        whole.monomials,
        (),
        none,
        none,
        maximize=maximize,
    )


def polynomial_labels(terms: Iterable[Iterable[Any]]) -> list[Any]:
    """In an order that does not depend on how a set happens to be hashed."""
    return list(dict.fromkeys(label for term in terms for label in sorted(term, key=repr)))
