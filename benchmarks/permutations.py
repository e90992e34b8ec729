"""TSPLIB and QAPLIB with --time 5 on one thread, the latter beside scipy's restarted methods."""

import time
from collections.abc import Iterator
from statistics import median

import numpy as np
from scipy.optimize import quadratic_assignment

from benchmarks.frame import Figure, instance, published, solves
from foveate_model.problems.qap import Qap

SECONDS = 5
SEEDS = range(3)
QAP_EXCESS = {"qaplib/nug12.dat": 0.0, "qaplib/had12.dat": 0.0, "qaplib/chr12a.dat": 0.04}


def measure() -> Iterator[Figure]:
    for name, (_, optimum) in (published("tsplib/") | published("qaplib/")).items():
        problem, peer = instance(name), ""
        values = [result.value for result in solves(problem, SEEDS, time=SECONDS)]
        valid = [value for value in values if value is not None]
        excess = median(valid) / optimum - 1 if valid else np.inf
        if isinstance(problem, Qap):
            allowed = QAP_EXCESS[name]
            found = {method: _restarted(problem, method) for method in ("faq", "2opt")}
            peer = ", ".join(f"{method} +{x / optimum - 1:.2%}" for method, x in found.items())
        else:
            allowed = 0.02 if problem.size <= 30 else 0.04
        measured = f"+{excess:.2%}, {len(valid)} of {len(values)} valid"
        met = excess <= allowed and valid == values
        yield Figure(name, measured, peer and f"scipy: {peer}", f"+{allowed:.0%}", met)


def _restarted(problem: Qap, method: str) -> float:
    options = {"rng": np.random.default_rng(0)} | ({"P0": "randomized"} if method == "faq" else {})
    best, deadline = np.inf, time.perf_counter() + SECONDS
    while time.perf_counter() < deadline:
        best = min(best, quadratic_assignment(problem.a, problem.b, method, options).fun)
    return best
