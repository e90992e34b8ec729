"""Five machines routed for FPGAs at the slowest speed grade, against their clock targets."""

import tempfile
from collections.abc import Iterator
from typing import Any

from benchmarks.frame import Figure
from foveate.build.design import Design
from foveate.build.fpga import build_bitstream
from foveate_hdl.fpga.parts import RESOURCES
from foveate_model.support.errors import InputError

DESIGNS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("torus:8x8", {"array": "analog", "mesh": "128x128", "part": "ecp5-85k", "mhz": 100}),
    ("crossbar:16", {"array": "analog", "neurons": 2048, "part": "ecp5-85k", "mhz": 100}),
    ("torus:8x8", {"array": "digital", "mesh": "128x128", "part": "ecp5-85k", "mhz": 75}),
    ("torus:2x2", {"array": "digital", "mesh": "16x16", "part": "up5k", "mhz": 24}),
    ("crossbar:4", {"array": "digital", "neurons": 16, "part": "up5k", "mhz": 24}),
)


def measure() -> Iterator[Figure]:
    for machine, options in DESIGNS:
        yield route(f"{machine}, {options['array']}, {options['part']}", machine, **options)[0]


def route(work: str, machine: str | Design, *, mhz: float, **options: Any) -> tuple[Figure, float]:
    """The figure, and the routed rate in MHz, which is 0 if the design does not fit."""
    target = f"{mhz:g} MHz"
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = build_bitstream(machine, folder, mhz=mhz, **options)
        except InputError as does_not_fit:
            return Figure(work, str(does_not_fit), target=target, met=False), 0.0
    usage = ", ".join(f"{getattr(result, name):,} {label}" for name, label in RESOURCES.items())
    measured = f"{result.fmax_mhz:.1f} MHz; {usage}; {result.seconds:.0f} s"
    return Figure(work, measured, target=target, met=result.meets_timing), result.fmax_mhz
