"""k-winners-take-all restoration."""

import heapq
from collections.abc import Sequence

from foveate_model.support.quantities import require_count


def winners(scores: Sequence[float], k: int) -> list[int]:
    """The positions of the `k` greatest scores, best first. Of equal scores the earlier wins.

    Where there are fewer than `k` scores, all of them win.
    """
    require_count("the number of winners", k)
    return heapq.nsmallest(k, range(len(scores)), key=lambda place: (-scores[place], place))
