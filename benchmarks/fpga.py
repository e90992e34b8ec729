"""Five machines routed for FPGAs at the slowest speed grade, against their clock targets."""

import tempfile
from collections.abc import Iterator
from typing import Any

from benchmarks.frame import Figure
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
        measured, met = _route(machine, options)
        work = f"{machine}, {options['array']}, {options['part']}"
        yield Figure(work, measured, target=f"{options['mhz']} MHz", met=met)


def _route(machine: str, options: dict[str, Any]) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = build_bitstream(machine, folder, **options)
        except InputError as does_not_fit:
            return str(does_not_fit), False
    usage = ", ".join(f"{getattr(result, name):,} {label}" for name, label in RESOURCES.items())
    return f"{result.fmax_mhz:.1f} MHz; {usage}; {result.seconds:.0f} s", result.meets_timing
