"""Self-timed block descent beside phases of the fixed 10 τ, in the model and in the closed loop."""

import runpy
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

import foveate as fv
from benchmarks.frame import ROOT, Figure

_GLASSES = 20


def glass(seed: int, settle: float | None) -> fv.Problem:
    """Twelve spins on a random cubic graph, with normal couplings and fields."""
    random, s = np.random.default_rng(seed), fv.spin("s", 12)
    links = np.triu(nx.to_numpy_array(nx.random_regular_graph(3, 12, seed)))
    energy = s @ (links * random.normal(0, 0.5, links.shape) @ s + random.normal(0, 0.2, 12))
    return fv.Problem(fv.blocks(energy, settle=settle), fv.Schedule(10, gain=(1, 6)))


def ring() -> list[fv.Problem]:
    """The example with fixed phases, and as it is."""
    example = runpy.run_path(str(ROOT / "examples" / "block_descent.py"))
    timed = example["self_timed"]
    return [fv.Problem(fv.blocks(example["E"]), timed.schedule), timed]


def is_same(fixed: Any, timed: Any) -> bool:
    """Every spin has the same sign, and the energy is the same to 0.1 %."""
    signs = (x.solution["s"] > 0 for x in (fixed, timed))
    return np.array_equal(*signs) and abs(timed.value / fixed.value - 1) < 1e-3


def measure() -> Iterator[Figure]:
    for settle in (1e-2, 1e-3):
        pairs = [[glass(seed, None), glass(seed, settle)] for seed in range(_GLASSES)]
        figure = _compared(f"glasses, settle {settle:g}", list(map(_solved, pairs)), "taus")
        yield figure if settle == 1e-3 else replace(figure, target="", met=None)
    yield _compared("ring, model", [_solved(ring())], "taus")
    with tempfile.TemporaryDirectory() as folder:
        loops = [fv.hdl.cosimulate(problem, "full", folder) for problem in ring()]
    yield _compared("ring, closed loop", [loops], "clocks")
    is_sound = all(x.agrees and not x.mismatches for x in loops)
    yield Figure(
        "ring, closed loop", f"largest error {loops[1].max_error:.1e}", "", "agrees", is_sound
    )


def _solved(problems: list[fv.Problem]) -> list[Any]:
    return [fv.solve(problem, stepper="reference") for problem in problems]


def _compared(work: str, pairs: list[list[Any]], unit: str) -> Figure:
    same = sum(is_same(*pair) for pair in pairs)
    fixed, timed = np.mean([[getattr(x, unit) for x in pair] for pair in pairs], axis=0)
    measured = (
        f"{timed:,.1f} {unit}, {timed / fixed:.0%}; the same answer in {same} of {len(pairs)}"
    )
    is_met = same == len(pairs) and timed <= fixed / 2
    return Figure(work, measured, f"fixed: {fixed:,.0f}", "the same in half the time", is_met)
