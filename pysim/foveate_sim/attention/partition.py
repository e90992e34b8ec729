"""The fixed partition into blocks that Part II, §4.2 calls B."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveate_model.support.types import Ints
from foveate_sim.paging.scene import Scene
from foveate_sim.paging.window import block_origins

_BRANCHES = 2  # along each axis, from one level to the next


@dataclass(frozen=True)
class Partition:
    """Row a of `membership` marks block a's neurons. `places` lays near blocks near each other."""

    membership: csr_array
    places: Ints

    def coarser(self) -> "Partition":
        """The partition of the blocks themselves, four to a group."""
        across = _BRANCHES if min(self.places.shape) > 1 else _BRANCHES**2
        rows, columns = np.indices(self.places.shape) // across
        places = np.arange(math.prod(shape := (rows.max() + 1, columns.max() + 1))).reshape(shape)
        return Partition(_membership(places[rows, columns].ravel()), places)


def partition(scene: Scene, size: int) -> Partition:
    """A mesh's blocks are windows, so the last of a row may overlap. Others hold up to `size`."""
    known: dict[int, Partition] = scene.fabric.partitions
    if size not in known:
        known[size] = _partition(scene, size)
    return known[size]


def _partition(scene: Scene, size: int) -> Partition:
    if scene.machine.mesh is not None:
        across, down = block_origins(scene.machine)
        windows = np.array([scene.window(x, y) for y in down for x in across])
        starts = np.arange(len(windows) + 1) * scene.capacity
        parts = np.ones(windows.size), windows.ravel(), starts
        membership = csr_array(parts, shape=(len(windows), scene.size))
        return Partition(membership, np.arange(len(windows)).reshape(len(down), len(across)))
    membership = _membership(_cut(scene.couplings, size))
    return Partition(membership, np.arange(membership.shape[0]).reshape(1, -1))


def _cut(couplings: csr_array, size: int) -> Ints:
    """Each neuron's block, by METIS's recursive bisection."""
    import pymetis

    neurons = couplings.shape[0]
    order = np.arange(neurons)
    if 1 < size < neurons:
        links = csr_array(abs(couplings) + abs(couplings.T) + 0.0)
        links.setdiag(0)
        links.eliminate_zeros()
        graph = pymetis.CSRAdjacency(links.indptr, links.indices)
        parts = pymetis.part_graph(math.ceil(neurons / size), graph, recursive=True).vertex_part
        order = np.argsort(parts, kind="stable")
    # METIS balances only roughly, and a block must fit, so its order is cut into equal runs.
    blocks: Ints = np.argsort(order) * math.ceil(neurons / size) // neurons
    return blocks


def _membership(groups: Ints) -> csr_array:
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
