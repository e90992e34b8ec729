"""Priority queue attention: Part II, §4.1."""

from collections.abc import Iterator
from dataclasses import dataclass

from foveate_model.machines.machine import MAX_NEURONS
from foveate_model.support.options import option
from foveate_model.support.quantities import require_count, require_level
from foveate_model.support.types import Ints
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.attention.priorities import AGEING, Priorities
from foveate_sim.attention.ranking import Tournament, lists
from foveate_sim.paging.fabric_model import AT_REST
from foveate_sim.paging.scene import Scene


@dataclass(frozen=True)
class PriorityQueue(Mechanism):
    """The neurons with the greatest scores (eq. 69).

    With `above`, only those whose score is at least so many times the mean (eq. 72). With `grow`,
    each winner brings so many more neurons, breadth first along its links.
    """

    name = "queue"

    above: float = option(0.0, require_level)
    grow: int = option(0, require_count, least=0, most=MAX_NEURONS)
    ageing: float = option(AGEING, require_level)

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        bids = Priorities(scene, self.ageing)
        queue = Tournament(bids.values)
        growth = (lists(scene.couplings), self.grow) if self.grow else ()
        while True:
            least = self.above * max(queue.total, 0.0) / scene.size
            is_at_rest = bids.is_at_rest(queue.greatest)
            yield (focus := AT_REST if is_at_rest else queue.best(scene.capacity, least, *growth))
            queue.update(bids.refresh(focus))
