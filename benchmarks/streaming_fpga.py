"""The streaming machines routed for an ECP5-85F, and G81's lattices raced at their rates."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.fpga import route
from benchmarks.frame import Figure
from benchmarks.races import STREAMING_MHZ, race
from benchmarks.streaming import GOALS, Goal

# G81's longer side is 200, so more cells would be idle.
LARGEST = Goal("lattice:200", "maxcut/G81.txt", 0.02)
_HELD_BY_ANOTHER = ("G11", "G1")  # by G81's lattice, and by G22's sparse machine
_TIMES_SOONER = 10


def measure() -> Iterator[Figure]:
    for goal in (*(x for x in GOALS if x.name not in _HELD_BY_ANOTHER), LARGEST):
        figure, mhz = route(str(goal), goal.design, part="ecp5-85k", mhz=STREAMING_MHZ)
        yield figure
        if goal.name == LARGEST.name and mhz:
            yield from (race(replace(goal, gap=gap), mhz, _TIMES_SOONER) for gap in (0.02, 0.01))
