"""Which dynamics the default solver runs, by the problem's structure.

`benchmarks/recipes.py` compares them all on generated problems of each kind.
"""

import numpy as np

from foveate_model.dynamics.bifurcation import Bifurcation
from foveate_model.dynamics.cosm import Cosm
from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.dynamics.hopfield import Hopfield
from foveate_model.dynamics.pbit import PBit
from foveate_model.structure.quadratic import Quadratic
from foveate_sim.kernels.couplings import is_dense

_LEAST_SPINS = 256
_MOST_SPINS = 2**21  # beyond which wide lanes take more memory than Hopfield's
_MOST_FIELD_POWER = 2.0  # as a multiple of the couplings'
_WIDEST_SPREAD = 3.0  # of the weights' root mean square over their geometric mean
_MOST_DEGREE_FOR_COSM = {"equal": 4.0, "unequal": 8.0}  # by the sizes of the weights
_MOST_HUB_DEGREE_FOR_COSM = 256  # each edge pushes a hub in turn, so a large one never rests


def usual_dynamics(quadratic: Quadratic) -> Dynamics:
    """Hopfield's has eight schedules in a batch, so it is the safest on penalties and odd data."""
    weights, fields = np.abs(quadratic.couplings.data), quadratic.fields
    if not (_LEAST_SPINS <= len(fields) <= _MOST_SPINS and weights.size and weights.min() > 0):
        return Hopfield()
    power, is_equal = weights @ weights, weights.min() == weights.max()
    spread = 1.0 if is_equal else np.sqrt(power / weights.size) / np.exp(np.log(weights).mean())
    if fields @ fields > _MOST_FIELD_POWER * power or spread > _WIDEST_SPREAD:
        return Hopfield()
    degrees = np.diff(quadratic.couplings.indptr)
    degree = weights.size / np.count_nonzero(degrees)
    if is_dense(quadratic.couplings):
        return PBit()
    is_sparse = degree <= _MOST_DEGREE_FOR_COSM["equal" if is_equal else "unequal"]
    if not is_sparse:
        return Bifurcation()
    return Cosm() if degrees.max() <= _MOST_HUB_DEGREE_FOR_COSM else Hopfield()
