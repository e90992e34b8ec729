"""Max-Cut on the G-set, beside dwave-samplers' simulated annealing, on one thread."""

from collections.abc import Iterator
from statistics import geometric_mean, median

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from scipy.sparse import triu

from benchmarks.frame import SEEDS, Figure, instance, median_solve, published, timed
from foveate_model.problems.maxcut import MaxCut

SHARES = {"G1": 1, "G11": 1, "G14": 0.999, "G22": 0.999, "G43": 1}
SHARES |= {"G55": 0.999, "G70": 0.997, "G81": 0.988}
TIME_LIMITS = 0.01 * 1.25 ** np.arange(25)


def measure() -> Iterator[Figure]:
    best_known = published("maxcut/G")
    speedups = []
    for name, share in SHARES.items():
        graph, (_, best) = instance(f"maxcut/{name}.txt"), best_known[f"maxcut/{name}.txt"]
        peer_cut, peer_seconds = max(_annealed(graph, reads) for reads in (1, 10))
        seconds = _time_to_reach(graph, peer_cut)
        speedups.append(min(peer_seconds, 1.0) / seconds)
        peer = f"annealing: {peer_cut:g} in {peer_seconds:.2f} s"
        measured = f"{seconds * 1e3:.0f} ms, {speedups[-1]:.1f} times sooner"
        yield Figure(f"{name}, the peer's cut", measured, peer, "not later", speedups[-1] >= 1)
        cut, _ = median_solve(graph, time=1)
        measured = f"{cut:g}, {cut / best:.2%} of {best:g}"
        yield Figure(f"{name}, --time 1", measured, peer, f"{share:.1%}", cut >= share * best)
    mean = geometric_mean(speedups) if all(speedups) else 0.0
    yield Figure("geometric mean", f"{mean:.1f} times sooner", target="10", met=mean >= 10)


def _annealed(graph: MaxCut, reads: int) -> tuple[float, float]:
    """The median cut and seconds of the best of `reads`, with the sweeps that fill a second."""
    edges = triu(graph.weights)
    model = dimod.BQM.from_numpy_vectors(
        np.zeros(graph.size), (edges.row, edges.col, edges.data), 0.0, dimod.SPIN
    )

    def anneal(sweeps: int, seed: int) -> tuple[float, float]:
        sample = SimulatedAnnealingSampler().sample  # type: ignore[no-untyped-call]
        found, seconds = timed(sample, model, num_reads=reads, num_sweeps=sweeps, seed=seed)
        return (edges.sum() - found.first.energy) / 2, seconds

    overhead, sweeps = anneal(1, seed=0)[1], 500 // reads
    for _ in range(2):
        sweeps = round(sweeps * (1 - overhead) / max(anneal(sweeps, seed=0)[1] - overhead, 0.01))
    cuts, seconds = zip(*(anneal(sweeps, seed) for seed in SEEDS), strict=True)
    return median(cuts), median(seconds)


def _time_to_reach(graph: MaxCut, goal: float) -> float:
    """The median seconds under the first time limit at which the median cut is as good."""
    for limit in TIME_LIMITS:
        cut, seconds = median_solve(graph, time=float(limit))
        if cut >= goal:
            return seconds
    return np.inf
