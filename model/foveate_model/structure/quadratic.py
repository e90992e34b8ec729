"""Quadratic objectives over spin or binary neurons, sparse or dense."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from foveate_model.network.mesh import Mesh
from foveate_model.network.network import Network
from foveate_model.structure.mesh import find_mesh
from foveate_model.structure.requirements import (
    Unrecognised,
    common_gradients,
    require_annealed,
    require_symmetric,
)
from foveate_model.structure.wiring import WiringBuilder
from foveate_model.support.csr import entry_rows
from foveate_model.support.types import Bools, Floats

MAX_EXPANDED_WEIGHTS = 2**25


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The objective at the corners s in {−1, +1}ᴺ is ½sᵀJs + hᵀs + a constant.

    `couplings` is J, with a zero diagonal, and `fields` is h. A binary neuron has v = (1 + s)/2.
    """

    couplings: csr_array
    fields: Floats

    def energies(self, is_up: Bools) -> Floats:
        """Those of the states in the columns, without the constant."""
        s = np.where(is_up, 1.0, -1.0)
        energies: Floats = np.einsum("il,il->l", s, self.couplings @ s) / 2 + self.fields @ s
        return energies

    @cached_property
    def loads(self) -> Floats:
        """The total size of each spin's couplings."""
        pattern = self.couplings
        sizes = csr_array((np.abs(pattern.data), pattern.indices, pattern.indptr), pattern.shape)
        loads: Floats = sizes @ np.ones(len(self.fields))
        return loads

    @property
    def reach(self) -> Floats:
        """The greatest field that each spin can feel."""
        return self.loads + np.abs(self.fields)

    def mesh(self) -> Mesh | None:
        """The row-major grid that holds every coupling, if there is one."""
        return find_mesh(self.couplings)


def quadratic(network: Network) -> Quadratic:
    for variable in network.variables:
        require_annealed(variable, "spin", "binary")
    hessian, bias = _affine_gradient(network)
    is_binary = network.per_neuron(lambda x: x.kind == "binary")
    swing, middle = np.where(is_binary, 0.5, 1.0), np.where(is_binary, 0.5, 0.0)
    fields = swing * (hessian @ middle + bias)
    rows = entry_rows(hessian)
    hessian.data[rows == hessian.indices] = 0
    if is_binary.any():
        hessian.data *= swing[rows] * swing[hessian.indices]
    hessian.eliminate_zeros()
    require_symmetric(hessian.dot, network.size)
    return Quadratic(hessian, fields)


def _affine_gradient(network: Network) -> tuple[csr_array, Floats]:
    """H and b of the gradient Hv + b, in which a held output counts as a live one."""
    gradients = common_gradients(network)
    builder = WiringBuilder(network, gradients.values())
    sums = vstack([builder.sums[gradients[x].key] for x in network.variables], format="csr")
    weights, factors = builder.nodes()
    if np.any(factors != builder.one) or builder.functions().any():
        raise Unrecognised("it is not quadratic")
    sums.resize(network.size, weights.shape[1])
    while sums.indices.max(initial=0) > builder.one:
        sums = _through_nodes(sums, weights)
    n = network.size
    columns = np.where(sums.indices < n, sums.indices, sums.indices - n)
    sums = csr_array((sums.data, columns, sums.indptr), shape=(n, n + 1))
    bias = sums @ (np.arange(n + 1) == n)
    sums.resize(n, n)
    sums.sum_duplicates()
    return sums, bias


def _through_nodes(sums: csr_array, weights: csr_array) -> csr_array:
    """Replace each node by the sum that it carries."""
    first_node = weights.shape[1] - weights.shape[0]
    direct, indirect = sums[:, :first_node], sums[:, first_node:]
    if np.diff(weights.indptr)[indirect.indices].sum() > MAX_EXPANDED_WEIGHTS:
        raise Unrecognised(f"its sums multiply out to more than {MAX_EXPANDED_WEIGHTS:,} weights")
    direct.resize(sums.shape)
    return direct + indirect @ weights
