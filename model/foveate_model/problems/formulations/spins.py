"""Max-Cut, Ising and QUBO as networks of ±1 neurons."""

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.sparse import csr_array

from foveate_model.language.clocked import Clocked
from foveate_model.language.neurons import spin
from foveate_model.network.constructions.descent import blocks
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.problems.problem import Problem
from foveate_model.problems.spins import SpinInstance
from foveate_model.support.types import Floats

_LANCZOS_STEPS = 16


def spin_glass(instance: SpinInstance) -> Problem:
    couplings, fields = instance.spin_glass()
    typical_field = np.sqrt((np.sum(couplings.data**2) + fields @ fields) / max(len(fields), 1))
    # In these units the spins leave zero by a gain of 1.
    instability = -lowest_eigenvalue(couplings)
    unit = max(instability, typical_field) or 1.0
    # Where the fields set the unit, the couplings need more gain to be resolved.
    last_gain = 10 * unit / max(instability, unit / 5)
    schedule = Schedule(cycles=50, gain=(1, last_gain), noise=(0.3 * typical_field / unit, 0))
    return Problem(two_phases(couplings / unit, fields / unit), schedule, instance=instance)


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
