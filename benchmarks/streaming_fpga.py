"""The streaming machines routed for an ECP5-85F, and the largest lattice raced at its own rate."""

import tempfile
from collections.abc import Iterator

from benchmarks.frame import Figure
from benchmarks.races import STREAMING_MHZ, race
from benchmarks.streaming import GOALS, Goal
from foveate.build.fpga import build_bitstream
from foveate_hdl.fpga.parts import RESOURCES

LARGEST = Goal("lattice:300", "maxcut/G81.txt", 0.02, options={"mesh": "300x200"})
_TIMES_SOONER = 10


def measure() -> Iterator[Figure]:
    # G81's lattice also holds G11, and G22's sparse machine G1.
    for goal in (x for x in GOALS if x.name not in ("G11", "G1")):
        yield route(goal)[0]
    figure, mhz = route(LARGEST)
    yield figure
    for gap in (0.02, 0.01):
        goal = Goal(LARGEST.machine, LARGEST.file, gap, options=LARGEST.options)
        yield race(goal, mhz, _TIMES_SOONER)


def route(goal: Goal) -> tuple[Figure, float]:
    with tempfile.TemporaryDirectory() as folder:
        result = build_bitstream(goal.design, folder, part="ecp5-85k", mhz=STREAMING_MHZ)
    usage = ", ".join(f"{getattr(result, name):,} {label}" for name, label in RESOURCES.items())
    measured, target = f"{result.fmax_mhz:.1f} MHz; {usage}", f"{STREAMING_MHZ:g} MHz"
    return Figure(str(goal), measured, target=target, met=result.meets_timing), result.fmax_mhz
