"""Problems over ±1 spins, such as Max-Cut and QUBO, and the network that solves them."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.sparse import csr_array

from foveate_model.language.expr import Clocked
from foveate_model.language.neurons import spin
from foveate_model.network.constructions.descent import blocks
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.problems.instance import Answer, Formulation, Instance
from foveate_model.problems.scoring import above, as_bits
from foveate_model.problems.validation import numbers
from foveate_model.support.types import Bools, Floats, Ints

_LANCZOS_STEPS = 16


@dataclass(frozen=True, eq=False)
class SpinInstance(Instance):
    """A quadratic problem over the ±1 variable "s". A solution has 1 where s > 0, else 0.

    It is in index order, or by name if the variables have `names`.
    """

    names: tuple[Hashable, ...] | None = field(default=None, kw_only=True, metadata={"since": 2})

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    def variables(self) -> int:
        return self.size

    @abstractmethod
    def spin_glass(self) -> tuple[csr_array, Floats]:
        """Symmetric zero-diagonal J, and h, such that minimising ½sᵀJs + hᵀs solves the problem."""

    def formulation(self) -> Formulation:
        couplings, fields = self.spin_glass()
        typical = typical_field(couplings, fields)
        # In these units the spins leave zero by a gain of 1.
        instability = -lowest_eigenvalue(couplings)
        unit = max(instability, typical) or 1.0
        # Where the fields set the unit, the couplings need more gain to be resolved.
        last_gain = 10 * unit / max(instability, unit / 5)
        schedule = Schedule(cycles=50, gain=(1, last_gain), noise=(0.3 * typical / unit, 0))
        return two_phases(couplings / unit, fields / unit), schedule

    def decode(self, outputs: Mapping[str, Floats]) -> Ints | dict[Hashable, int]:
        # A problem with no variables may have no "s".
        bits = above(outputs["s"] if self.size else np.empty(0), 0.0)
        return dict(zip(self.names, bits.tolist(), strict=True)) if self.names else bits

    def corner_answer(self, is_up: Bools) -> Answer:
        return self.answer({"s": np.where(is_up, 1.0, -1.0)})

    def encode(self, solution: Any) -> dict[str, Floats]:
        bits = self.bits(solution) if isinstance(solution, dict) else solution
        return {"s": 2 * np.asarray(bits, dtype=np.float64) - 1}

    def bits(self, solution: Any) -> Bools:
        """A solution in index order. JSON has turned its names into text, if it has any."""
        if self.names and isinstance(solution, Mapping):
            solution = [solution.get(name, solution.get(str(name))) for name in self.names]
        return as_bits(solution, (self.size,))


@dataclass(frozen=True, eq=False)
class QuadraticModel(SpinInstance):
    """A QUBO or an Ising problem, whose value includes a constant `offset`."""

    has_either_sense = True

    offset: float = field(default=0, kw_only=True, metadata={"since": 2})

    def plus(self, offset: float) -> Self:
        return replace(self, offset=numbers(self.offset + offset, "the offset").item())


def typical_field(couplings: csr_array, fields: Floats) -> float:
    """The root mean square of the field on a spin, over the spins and over all states."""
    return float(np.sqrt((np.sum(couplings.data**2) + fields @ fields) / max(len(fields), 1)))


def two_phases(couplings: csr_array, fields: Floats, duration: float = 1.0) -> Clocked:
    """½sᵀJs + hᵀs, relaxed on even and odd places in turn: on a mesh, a checkerboard."""
    s = spin("s", fields.shape)
    flat = s.reshape(-1)
    energy = flat @ (couplings @ flat) / 2
    if fields.any():
        energy += fields.ravel() @ flat
    is_odd = sum(np.indices(fields.shape, sparse=True)) % 2 == 1
    parts = {"even": s.when(~is_odd)} | ({"odd": s.when(is_odd)} if s.size > 1 else {})
    return blocks(energy, parts, duration=duration)


def lowest_eigenvalue(matrix: csr_array) -> float:
    """A few Lanczos steps: a scale needs two digits, and ARPACK would take longer than a solve."""
    if not matrix.nnz:
        return 0.0
    largest = np.abs(matrix.data).max() or 1.0
    vector = Noise(seed=0).sample(matrix.shape[0], slot=0)
    vector /= np.linalg.norm(vector)
    previous = np.zeros_like(vector)
    diagonal, beside = [], [0.0]
    for _ in range(_LANCZOS_STEPS):
        image = matrix @ vector / largest - beside[-1] * previous
        diagonal.append(image @ vector)
        image -= diagonal[-1] * vector
        beside.append(float(np.linalg.norm(image)))
        if beside[-1] < 1e-8:
            break
        previous, vector = vector, image / beside[-1]
    return float(largest * eigvalsh_tridiagonal(diagonal, beside[1:-1])[0])
