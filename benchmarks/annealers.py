"""The simulated annealers that are the peers on Max-Cut, each given one second."""

from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

import dimod
import numpy as np
import openjij
from dwave.samplers import SimulatedAnnealingSampler
from scipy.sparse import triu

from benchmarks.frame import SEEDS, timed
from foveate_model.problems.maxcut import MaxCut


class Annealed(NamedTuple):
    """Medians over the seeds."""

    cut: float
    seconds: float


def _dwave(model: dimod.BQM) -> Callable[..., Any]:
    sampler: Any = SimulatedAnnealingSampler
    return lambda **options: sampler().sample(model, **options)


def _openjij(model: dimod.BQM) -> Callable[..., Any]:
    """It gets the model in its own form, which would else take much of its time to build."""
    own = openjij.BinaryQuadraticModel(
        dict(model.linear), dict(model.quadratic), 0.0, dimod.SPIN, sparse=True
    )
    return lambda **options: openjij.SASampler().sample(own, **options)


ANNEALERS = {"dwave-samplers": _dwave, "openjij": _openjij}


def in_one_second(annealer: str, graph: MaxCut) -> Annealed:
    """The better of one long read and ten short ones, with as many sweeps as fill the time."""
    edges = triu(graph.weights)
    model = dimod.BQM.from_numpy_vectors(
        np.zeros(graph.size), (edges.row, edges.col, edges.data), 0.0, dimod.SPIN
    )
    sample = ANNEALERS[annealer](model)

    def anneal(reads: int, sweeps: int, seed: int) -> Annealed:
        found, seconds = timed(sample, num_reads=reads, num_sweeps=sweeps, seed=seed + 1)
        return Annealed((edges.sum() - found.first.energy) / 2, seconds)

    def filled(reads: int) -> Annealed:
        overhead, sweeps = anneal(reads, 2, 0).seconds, 500 // reads
        for _ in range(2):
            sweeping = max(anneal(reads, sweeps, 0).seconds - overhead, 0.01)
            sweeps = max(round(sweeps * (1 - overhead) / sweeping), 2)
        cuts, seconds = zip(*(anneal(reads, sweeps, seed) for seed in SEEDS), strict=True)
        return Annealed(median(cuts), median(seconds))

    return max(filled(1), filled(10))
