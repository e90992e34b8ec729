"""The coarse stepper for Cosm: lanes of replicas, or on a large mesh lanes of one replica."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from foveate_model.dynamics.cosm import Cosm
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.network.mesh import Mesh
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.csr import entry_rows
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats, Ints
from foveate_sim.kernels import cosm
from foveate_sim.kernels.cosm import CIRCLE, DIAMETERS
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import WIDE_LANES, Shorts, zeros
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.solvers.steppers.ising.base import IsingBatch, IsingStepper, uniform

_LEAST_MESH = 2048  # below which the ends of the rows waste too many lanes
_WORK_OF_AN_EDGE = 3
_LONGEST_PUSH = CIRCLE / 4 - 1
_FULL_WEIGHT = 2**15 - 1
# The first wins a tie, and leaves most room around the phases 0 and π, which are up and down.
_CUTS = ((np.roll(np.arange(DIAMETERS), DIAMETERS // 2) + 0.5) * CIRCLE / 2 / DIAMETERS).astype(
    "i2"
)


class _EdgeList(NamedTuple):
    """Each edge once, with its lower end first."""

    low: Ints
    high: Ints
    weights: Shorts


class CosmStepper(IsingStepper[Cosm]):
    """On a mesh, `places` count the entries of the phases, and not their rows."""

    def __init__(self, glass: SpinGlass, dynamics: Cosm) -> None:
        super().__init__(glass, dynamics)
        couplings, fields = glass.quadratic.couplings, glass.quadratic.fields
        per_weight = dynamics.degrees / 360 * CIRCLE / glass.unit
        heaviest = max(np.abs(x).max(initial=0) for x in (couplings.data, fields)) or 1.0
        heaviest = min(heaviest, _LONGEST_PUSH / per_weight)
        self.angles = per_weight * heaviest * np.array([1.0, dynamics.last])
        # The perturbation is as large as the push of an edge of root mean square weight.
        links = max(couplings.nnz + np.count_nonzero(fields), 1)
        self.turn = min(dynamics.turn * glass.unit * np.sqrt(self.size / links) / heaviest, 2.0)

        def words(weights: Floats) -> Shorts:
            return np.asarray(np.rint(np.clip(weights / heaviest, -1, 1) * _FULL_WEIGHT), np.int16)

        low, high, weights = _each_edge(couplings)
        edges = _EdgeList(low, high, words(weights))
        if (mesh := _large_mesh(glass.quadratic)) is None:
            self.lanes, self.rows, self.places = WIDE_LANES, self.size, np.arange(self.size)
            pairs, biases = _across_replicas(edges, self.size), words(fields)
        else:
            self.lanes, (self.rows, self.places) = 1, _sublattice_places(mesh)
            pairs = _across_mesh(edges, mesh, self.places)
            biases = zeros(self.rows, lanes=WIDE_LANES, dtype=np.int16)
            biases.ravel()[self.places] = words(fields)
        self.edges = cosm.Edges(*pairs, biases if fields.any() else biases[:0])
        work = _WORK_OF_AN_EDGE * (len(self.edges.firsts) + self.rows)
        self._set_work(work, most_steps=20_000, useful_per_spin=20 if mesh is None else 200)

    @cached_property
    def turns(self) -> int:
        """The edges of the busiest vertex, with its field."""
        quadratic = self.glass.quadratic
        return int((np.diff(quadratic.couplings.indptr) + (quadratic.fields != 0)).max(initial=1))

    def start(self, seed: int, first: int, length: int) -> "CosmBatch":
        return CosmBatch(self, seed, first, length)


class CosmBatch(IsingBatch):
    stepper: CosmStepper

    def __init__(self, stepper: CosmStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        keys = lane_keys(seed, first, stepper.lanes)
        self._phases = zeros(stepper.rows, lanes=WIDE_LANES, dtype=np.int16)
        self._keys = np.resize(keys, (1, WIDE_LANES))
        self._by_replica = self._phases.reshape(-1, stepper.lanes)
        self._by_replica[:] = uniform(keys, len(self._by_replica), CIRCLE / 2 - 1, np.int16)
        self.variables = {"theta": self._by_replica}
        self._cut: Shorts | None = None

    def _start_at(self, spins: Bools) -> None:
        # The random start, made small, keeps two phases from being exactly equal or opposite.
        self._by_replica >>= 4
        half_turns = np.where(spins, 0, -CIRCLE // 2).astype(np.int16)
        self._by_replica[self.stepper.places, : spins.shape[1]] ^= half_turns

    def _take(self, span: Span) -> None:
        stepper, self._cut = self.stepper, None
        ramp = stepper.angles, stepper.turn, stepper.rule.period
        cosm.anneal(stepper.edges, *ramp, self._keys, span, self._phases)

    def _signs(self) -> Bools:
        """Each replica's circle is cut along the best of a few diameters."""
        if self._cut is None:
            energies = zeros(DIAMETERS, lanes=WIDE_LANES)
            cosm.cut_energies(self.stepper.edges, self._phases, _CUTS, energies)
            by_replica = energies.reshape(DIAMETERS, -1, self.stepper.lanes).sum(1, np.float64)
            self._cut = _CUTS[by_replica.argmin(axis=0)]
        return np.asarray(self._by_replica + self._cut >= 0)

    def waveforms(self, lane: int) -> dict[str, Floats]:
        return {name: 2 * np.pi / CIRCLE * x for name, x in super().waveforms(lane).items()}


def _large_mesh(quadratic: Quadratic) -> Mesh | None:
    try:
        return quadratic.mesh() if len(quadratic.fields) >= _LEAST_MESH else None
    except InputError:  # a side is longer than a mesh may have
        return None


def _each_edge(couplings: csr_array) -> tuple[Ints, Ints, Floats]:
    rows = entry_rows(couplings)
    is_first = rows < couplings.indices
    return rows[is_first], couplings.indices[is_first].astype(np.int64), couplings.data[is_first]


def _across_replicas(edges: _EdgeList, size: int) -> tuple[np.ndarray, np.ndarray, Shorts]:
    colours = np.empty(len(edges.low), dtype=np.int64)
    cosm.colour_edges(edges.low, edges.high, np.zeros(size, dtype=np.uint64), colours)
    order = np.argsort(colours.astype(np.min_scalar_type(colours.max(initial=0))), kind="stable")
    firsts, seconds = ((WIDE_LANES * ends[order]).astype(np.uint32) for ends in edges[:2])
    return firsts, seconds, edges.weights[order]


def _sublattice_places(mesh: Mesh) -> tuple[int, Ints]:
    """The rows of phases, and each vertex's entry. Vertices lie apart by the parities of x and y.

    So the edges of one colour join runs of neighbouring entries. The runs go along the longer side.
    """
    y, x = np.divmod(np.arange(mesh.width * mesh.height), mesh.width)
    along, across, length, breadth = (
        (x, y, mesh.width, mesh.height)
        if mesh.width >= mesh.height
        else (y, x, mesh.height, mesh.width)
    )
    run = (length + 1) // 2
    rows = -(-run * ((breadth + 1) // 2) // WIDE_LANES)
    sublattice = 2 * (across % 2) + along % 2
    # A row is spare at each end, for the lanes that reach past the last vertex.
    return 4 * rows + 2, WIDE_LANES * (1 + rows * sublattice) + across // 2 * run + along // 2


def _across_mesh(
    edges: _EdgeList, mesh: Mesh, places: Ints
) -> tuple[np.ndarray, np.ndarray, Shorts]:
    """Edges of one colour share a vector if their first ends share a row, and they are as long."""
    (y, x), span = np.divmod(edges.low, mesh.width), edges.high - edges.low
    is_vertical = span >= mesh.width
    wraps = span != np.where(is_vertical, mesh.width, 1)
    colours = 3 * is_vertical + np.where(wraps, 2, np.where(is_vertical, y, x) % 2)
    firsts, entries = places[edges.low], int(places.max()) + 1
    (rows, lanes), reach = np.divmod(firsts, WIDE_LANES), places[edges.high] - firsts
    keys = (colours * 2 * entries + reach + entries) * entries + rows
    _, examples, vectors = np.unique(keys, return_index=True, return_inverse=True)
    weights = zeros(len(examples), lanes=WIDE_LANES, dtype=np.int16)
    weights[vectors, lanes] = edges.weights
    starts = WIDE_LANES * rows[examples]
    return starts.astype(np.uint32), (starts + reach[examples]).astype(np.uint32), weights
