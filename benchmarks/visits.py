"""The processor time of one visit, as a lattice grows from 10⁴ to 10⁶ neurons."""

import math
import time
from collections.abc import Iterator

import numpy as np
from scipy.sparse import triu

import foveate
from benchmarks.frame import Figure
from foveate_model.machines import parse_machine
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.problems.segmentation import neighbours
from foveate_sim.attention import parse_attention
from foveate_sim.paging.loop import visit
from foveate_sim.paging.plans import plan

SIDES = 100, 316, 1000
RUNS = {"queue": "crossbar:64", "blocks": "torus:16x16", "rolling": "torus:16x16"}
# More than a sweep of the largest, so that the ageing of every neuron is paid for.
VISITS = 16_000
LOGARITHM = math.log(SIDES[-1]) / math.log(SIDES[0])


def measure() -> Iterator[Figure]:
    lattices = [_lattice(side) for side in SIDES]
    for attention, machine in RUNS.items():
        seconds = [_visit_time(lattice, machine, attention) for lattice in lattices]
        growth = seconds[-1] / seconds[0]
        measured = ", ".join(f"{x * 1e6:.0f}" for x in seconds) + f" µs: {growth:.2f} times"
        target = f"{LOGARITHM:.1f}, the logarithm"
        yield Figure(f"{machine}, {attention}", measured, target=target, met=growth <= LOGARITHM)


def _lattice(side: int) -> Problem:
    links = triu(neighbours(side, side), format="csr")
    links.data = np.random.default_rng(0).choice([-1.0, 1.0], links.nnz)
    return foveate.maxcut(links + links.T)


def _visit_time(problem: Problem, machine: str, attention: str) -> float:
    """Midway through the annealing, within one tick, and after the first visit's set-up."""
    run = plan(problem, parse_machine(machine))
    fabric, tick = run.start(Noise(0)), foveate.Schedule(1, gain=6, noise=0.5)
    visits = visit(fabric, parse_attention(attention), tick, VISITS + 2, run.dwell)
    next(visits), next(visits)
    started = time.process_time()
    made = sum(1 for _ in visits)
    return (time.process_time() - started) / made
