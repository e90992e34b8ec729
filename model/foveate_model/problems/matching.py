"""Graph matching (Part II, eq. 95), as a whole network or as one of latent neurons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language.expr import phase
from foveate_model.language.neurons import binary, multiplier
from foveate_model.network.schedule import Schedule
from foveate_model.problems.instance import INFEASIBLE, Answer
from foveate_model.problems.latent import LatentNetwork, LatentSource, Outputs
from foveate_model.problems.problem import Problem
from foveate_model.problems.qap import Qap
from foveate_model.problems.validation import dense_square
from foveate_model.support.types import Floats, Ints

_PAIRS_PER_VERTEX = 4
_GAINS = (3.0, 20.0)
_SELF_EXCITATION = 0.4
_MOST_UNMATCHED = 16
_SEEDED_SHARE = 0.15
_LONGEST_WALK = 10
_TIE_DIGITS = 11


@dataclass(frozen=True, eq=False)
class GraphMatching(Qap, LatentSource):
    """Maximise the overlap of two adjacency matrices: Miranker and Mjolsness, Part II, eq. 95.

    The sum is over ordered pairs, so an undirected edge that is matched counts twice.
    """

    title = "Graph matching"
    maximize = True

    @classmethod
    def from_matrices(cls, a: Any, b: Any) -> Self:
        """The smaller graph gains isolated vertices: to match one of them is to stay unmatched."""
        a, b = dense_square(a, "the first graph"), dense_square(b, "the second graph")
        size = max(len(a), len(b))
        return cls(np.pad(a, (0, size - len(a))), np.pad(b, (0, size - len(b))))

    def latent_network(self) -> LatentNetwork:
        return SparseMatching(self)


class SparseMatching(LatentNetwork):
    """The network over the few pairs of vertices that are still candidates.

    Neuron i·n + a of `M` pairs vertex i of the first graph with vertex a of the second.
    """

    sense = "max"
    visits = 40

    def __init__(self, instance: GraphMatching) -> None:
        self._instance, self._size = instance, instance.size
        self._graphs = [csr_array(x, dtype=np.float64) for x in (instance.a, instance.b)]
        # A right pair feels a force of about 1 from its matched neighbours.
        norms = [np.sqrt(np.sum(graph.data**2)) for graph in self._graphs]
        self._unit = 2 * norms[0] * norms[1] / max(self._size, 1) or 1.0
        self.usual_memory = (_PAIRS_PER_VERTEX + 2) * self._size

    def start(self) -> Outputs:
        """Pairs of like rank. The few that are right support each other, and the rest die out."""
        first, second = _rankings(self._graphs)
        n, band = self._size, min(_PAIRS_PER_VERTEX, self._size)
        nearest = np.clip(np.arange(n) - band // 2, 0, n - band)[:, None] + np.arange(band)
        pairs = first[:, None] * n + second[nearest]
        return {"M": dict.fromkeys(pairs.ravel().tolist(), 1 / max(band, 1)), "λ": {}}

    def neighbours(self, stored: Outputs) -> Iterator[tuple[str, int]]:
        n, (a, b) = self._size, self._graphs
        yield from (("λ", line) for line in range(2 * n))
        pairs = csr_array(
            (list(stored["M"].values()), divmod(_indices(stored["M"]), n)), shape=(n, n)
        )
        # Vertices that lack a partner may pair up, even with no edge to recommend it.
        single = [np.flatnonzero(pairs.sum(axis=axis) < 0.5)[:_MOST_UNMATCHED] for axis in (1, 0)]
        yield from (("M", int(i * n + k)) for i, k in product(*single))
        support = (a @ pairs @ b.T + a.T @ pairs @ b).tocoo()
        prices = np.array([stored["λ"].get(line, 0.0) for line in range(2 * n)])
        force = support.data / self._unit - prices[support.row] - prices[n + support.col]
        order = np.argsort(-force, kind="stable")
        yield from (
            ("M", int(pair)) for pair in (support.row.astype(np.int64) * n + support.col)[order]
        )

    def relaxation(self, focus: Outputs, progress: float) -> Problem:
        n, (a, b) = self._size, self._graphs
        rows, columns = divmod(_indices(focus["M"]), n)
        gain = _GAINS[0] * (_GAINS[1] / _GAINS[0]) ** progress
        m = binary("M", len(rows), gain=gain, initial=list(focus["M"].values()), jitter=0.1)
        prices = multiplier("λ", len(focus["λ"]), initial=list(focus["λ"].values()))
        places = np.tile(np.arange(len(rows)), 2)
        lines = csr_array(
            (np.ones(len(places)), (np.r_[rows, n + columns], places)), shape=(2 * n, len(rows))
        )
        errors = lines[_indices(focus["λ"])] @ m - 1
        overlap = a[rows][:, rows] * b[columns][:, columns] / self._unit
        energy = (
            -(m @ (overlap @ m))
            + errors @ errors / 2
            + prices @ errors
            - _SELF_EXCITATION / 2 * m @ m
        )
        return Problem(phase(energy, "spread", duration=3), Schedule(cycles=1))

    def answer(self, stored: Outputs) -> Answer:
        rows, columns = divmod(
            np.sort(_indices(stored["M"])[np.greater(list(stored["M"].values()), 0.5)]), self._size
        )
        vertices = np.arange(self._size)
        if not (np.array_equal(rows, vertices) and np.array_equal(np.sort(columns), vertices)):
            return INFEASIBLE
        return Answer(columns + 1, self._instance.score(columns + 1))


def _rankings(graphs: Sequence[csr_array]) -> list[Ints]:
    """Each graph's vertices by degree, since the force at a uniform start is a product of degrees.

    Ever longer closed walks break the ties, which are all that a regular graph has, until enough
    vertices stand out for the activity to spread from them.
    """
    keys: list[tuple[Floats, ...]] = []
    for counts in zip(*map(_walk_counts, graphs), strict=True):
        keys.insert(0, tuple(map(_rounded, counts)))
        _, sizes = np.unique([key[0] for key in keys], axis=1, return_counts=True)
        if sizes[sizes <= _PAIRS_PER_VERTEX].sum() >= _SEEDED_SHARE * sizes.sum():
            break
    return [np.lexsort(own) for own in zip(*keys, strict=True)]


def _rounded(counts: Floats) -> Floats:
    """So that sums which differ only in their order still tie."""
    shares: Floats = counts / (np.abs(counts).max(initial=0) or 1)
    return shares.round(_TIE_DIGITS)


def _walk_counts(graph: csr_array) -> Iterator[Floats]:
    """Each vertex's degree, and then its closed walks of 3, 4, … edges."""
    links = out = back = graph + graph.T
    yield links.sum(axis=1)
    for _ in range(3, _LONGEST_WALK + 1):
        out, back = back @ links, out
        yield (out * back).sum(axis=1)


def _indices(outputs: dict[int, float]) -> Ints:
    return np.fromiter(outputs, dtype=np.int64, count=len(outputs))
