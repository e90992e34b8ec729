"""The visit loop, which serves every paged machine, mechanism and number format."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from foveate_model.network.schedule import Schedule
from foveate_model.support.errors import InputError
from foveate_model.support.types import Ints
from foveate_sim.paging.fabric_model import Dwell, FabricModel
from foveate_sim.paging.scene import Attention, Scene


@dataclass(frozen=True)
class Visit:
    """One that has ended. `progress` is the share of the run's visits that are made or skipped."""

    focus: Ints
    dwell: Dwell
    progress: float


class VisitObserver:
    """Is told of each stage of the loop as it ends. An empty focus has no stages after `chose`."""

    def ticked(self) -> None: ...

    def chose(self, focus: Ints) -> None: ...

    def swapped(self, focus: Ints) -> None: ...

    def relaxing(self, progress: float) -> None:
        """Partway through a dwell, with the share of the run that is done."""

    def stored(self) -> None: ...


_UNOBSERVED = VisitObserver()


def visit(
    fabric: FabricModel,
    attention: Attention,
    schedule: Schedule,
    visits: int,
    dwell: float,
    observer: VisitObserver = _UNOBSERVED,
) -> Iterator[Visit]:
    """Make up to `visits` visits of `dwell` τ, shared evenly among the schedule's cycles."""
    if not len(fabric.u):
        return

    def relaxing(number: int, share: float) -> None:
        observer.relaxing((number + share) / visits)

    foci, ranks, passed = None, np.empty(len(fabric.u), dtype=np.int64), 0
    for gain, noise, share in schedule.ticks(visits):
        fabric.set_levels(gain, noise)
        observer.ticked()
        foci = foci or _started(attention, Scene(fabric))
        for number in range(passed, passed + share):
            try:
                focus = _checked_focus(next(foci), fabric.capacity, ranks)
            except StopIteration:
                return
            observer.chose(focus)
            if not len(focus):
                break
            watch = partial(relaxing, number)
            run = Dwell(fabric.cost.visits * dwell, dwell, fabric.gain, fabric.noise, watch)
            fabric.swap(focus)
            observer.swapped(focus)
            fabric.relax(run)
            fabric.read_back()
            fabric.cost.visits += 1
            observer.stored()
            yield Visit(focus, run, (number + 1) / visits)
        passed += share


def _started(attention: Attention, scene: Scene) -> Iterator[Any]:
    foci = attention(scene)
    if not isinstance(foci, Iterator):
        raise InputError(f"the mechanism returned {foci!r:.60}; make it yield one focus a visit")
    return foci


def _checked_focus(choice: Any, capacity: int, ranks: Ints) -> Ints:
    """The winners among a mechanism's choice. `ranks` has room for each neuron's."""
    focus = np.ravel(choice)[:capacity]
    if not len(focus):
        return focus
    if focus.dtype.kind not in "iu" or focus.min() < 0 or focus.max() >= len(ranks):
        raise InputError(
            f"the mechanism chose {choice!r:.60}; yield neuron numbers from 0 to {len(ranks) - 1}"
        )
    ranks[focus] = order = np.arange(len(focus))
    if (is_repeated := ranks[focus] != order).any():
        raise InputError(f"the mechanism chose neuron {focus[is_repeated][0]} twice; name it once")
    return focus.astype(np.int64)
