"""k-winners-take-all (kWTA): the choice of the k greatest scores."""

import numpy as np
from numpy.typing import ArrayLike

from foveate_model.support.quantities import require_count


def winners(scores: ArrayLike, k: int) -> list[int]:
    """The positions of the `k` greatest scores, best first. Of equal scores the earlier wins.

    Where there are fewer than `k` scores, all of them win.
    """
    require_count("the number of winners", k)
    return [int(x) for x in np.argsort(-np.asarray(scores, np.float64), kind="stable")[:k]]
