"""SAT, MaxSAT, colourings, cliques and programs, beside CaDiCaL, dwave-samplers and HiGHS."""

import time
import warnings
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, TypeVar

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from pysat.solvers import Cadical153
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import vstack

from benchmarks.frame import SEEDS, Figure, data_folder, instance, published, solve
from foveate_model.support.csr import row_lengths

T = TypeVar("T")
_SECONDS, _ORACLE_SECONDS = 3, 20
_SAT_TARGETS = {"uf20": (10, 1), "uf50": (10, 1), "uf100": (10, 1), "uf250": (9, 10)}
_SHORTFALLS = {"knapsack": 0.002, "lseu": 0.04, "stein45": 0.04, "p0201": 0.04, "brock": 1 / 12}
_AS_THEY_COME = ("enigma", "le450_5a")


def measure() -> Iterator[Figure]:
    for dynamics in ("hopfield", "memory"):
        solve(instance("sat/uf20-01.cnf"), dynamics=dynamics)  # which compiles its kernel
    for family, target in _SAT_TARGETS.items():
        yield from _formulas(family, *target)
    for folder in ("maxsat", "colouring", "clique", "knapsack", "lp"):
        for name, (_, best) in published(f"{folder}/").items():
            yield _optimised(name, best)


def formulas(family: str) -> list[Any]:
    return [instance(f"sat/{x.name}") for x in sorted(data_folder().glob(f"sat/{family}-*.cnf"))]


def on_the_processor(work: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """What a call returns, and its processor time, to which no other process adds."""
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def _runs(problem: Any, **options: Any) -> list[tuple[Any, float]]:
    return [on_the_processor(solve, problem, seed=x, threads=1, **options) for x in SEEDS]


def _formulas(family: str, least: int, limit: float) -> Iterator[Figure]:
    files, peer = formulas(family), []
    for formula in files:
        clauses = [x.tolist() for x in np.split(formula.literals, formula.starts[1:-1])]
        peer.append(on_the_processor(Cadical153(bootstrap_with=clauses).solve)[1])
    beside = f"CaDiCaL {1e3 * median(peer):.3f} ms, at worst {1e3 * max(peer):.3f} ms"
    for dynamics in (None, "memory"):
        runs = [_runs(formula, dynamics=dynamics) for formula in files]
        seconds = [median(t if x.feasible else np.inf for x, t in own) for own in runs]
        steps, solved = (
            median(x.steps for own in runs for x, _ in own),
            sum(t <= limit for t in seconds),
        )
        measured = (
            f"{solved} of {len(files)}, {steps:g} steps, {1e3 * median(seconds):.2g} ms, "
            f"at worst {1e3 * max(seconds):.3g} ms"
        )
        goal = () if dynamics else (f"{least} within {limit} s", solved >= least)
        yield Figure(f"{family}, {dynamics or 'default'}", measured, beside, *goal)


def _optimised(name: str, best: float) -> Figure:
    is_colouring = name.startswith("colouring/")
    problem = instance(name, colours=int(best)) if is_colouring else instance(name)
    goal, sign = 0 if is_colouring else best, -1 if problem.maximize else 1
    runs = _runs(problem)
    value = sign * median(sign * x.value if x.feasible else np.inf for x, _ in runs)
    seconds, feasible = median(t for _, t in runs), sum(x.feasible for x, _ in runs)
    measured = f"{value:.10g} in {seconds:.2g} s, {feasible} of {len(runs)} feasible"
    peer = f"best {goal:.10g}"
    if name.startswith(("knapsack/", "lp/", "colouring/le450")):
        peer += f"; dwave-samplers {_annealed(problem)}; HiGHS {_exact(problem)}"
    if any(x in name for x in _AS_THEY_COME):
        return Figure(name, measured, peer)
    share = next((share for key, share in _SHORTFALLS.items() if key in name), 0)
    met = sign * (value - goal) <= (share + 1e-6) * goal and seconds <= _SECONDS
    return Figure(name, measured, peer, f"within {share:.1%} in {_SECONDS} s", bool(met))


def _linear_form(problem: Any) -> tuple[Any, ...]:
    """The costs, rows and bounds over bits. A program keeps the rows of its file."""
    if hasattr(problem, "row_names"):
        whole = problem.coefficients @ problem.monomials
        costs = whole[[0]].toarray().ravel() * (-1 if problem.maximize else 1)
        return costs, whole[1:], problem.lower, problem.upper
    clauses = problem.system.clauses
    negated = (row_lengths(clauses) - clauses.sum(axis=1)) / 2
    is_vertex = negated == 0
    rows = vstack([clauses[is_vertex], -clauses[~is_vertex]], format="csr")
    lower = np.where(np.arange(len(negated)) < is_vertex.sum(), 1, -np.inf)
    return np.zeros(problem.variables), rows, lower, np.ones(len(lower))


def _scored(problem: Any, states: Any) -> str:
    answers = [problem.corner_answer(np.asarray(bits) > 0.5) for bits in states]
    best = min(answers, key=lambda answer: answer.cost(problem.sense))
    return f"{best.value:.10g}" if best.feasible else "infeasible"


def _annealed(problem: Any) -> str:
    """The best read in the same time, on the penalties and slacks of dimod's `cqm_to_bqm`."""
    costs, rows, lower, upper = _linear_form(problem)
    model, labels = dimod.ConstrainedQuadraticModel(), range(len(costs))
    model.set_objective(dimod.BinaryQuadraticModel(dict(enumerate(costs)), {}, 0, "BINARY"))
    for terms, weights, low, high in zip(
        rows.tolil().rows, rows.tolil().data, lower, upper, strict=True
    ):
        relation, bound = (
            ("==", low) if low == high else ("<=", high) if high < np.inf else (">=", low)
        )
        if terms:
            model.add_constraint_from_iterable(zip(terms, weights, strict=True), relation, bound)
    try:
        with warnings.catch_warnings(action="ignore"):  # of rows that always hold, and fractions
            penalised, _ = dimod.cqm_to_bqm(model, None if costs.any() else 1)
    except ValueError:
        return "refused"
    states, started = [], time.process_time()
    while time.process_time() - started < _SECONDS:
        reads = SimulatedAnnealingSampler().sample(penalised, num_reads=4, seed=len(states))
        states += list(reads.record.sample[:, [reads.variables.index(x) for x in labels]])
    return _scored(problem, states)


def _exact(problem: Any) -> str:
    costs, rows, lower, upper = _linear_form(problem)
    options = {"time_limit": _ORACLE_SECONDS, "mip_rel_gap": 0}
    given = {"constraints": LinearConstraint(rows, lower, upper), "bounds": Bounds(0, 1)}
    found, seconds = on_the_processor(milp, costs, integrality=1, options=options, **given)
    value = "nothing" if found.x is None else _scored(problem, [found.x])
    return f"{value} in {seconds:.2g} s" + ", unproved" * (found.status != 0)
