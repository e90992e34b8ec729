"""The length of a digital torus's Verilog and the time to write it, beside Amaranth's back end."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from amaranth.back import verilog

from benchmarks.frame import Figure, timed
from foveate.build.design import Design
from foveate.build.verilog import top_of

MOST_LINES, MOST_SECONDS = 15_000, 60


def measure() -> Iterator[Figure]:
    lines, _, measured = _written("torus:8x8")
    text, peer_seconds = timed(
        verilog.convert, top_of(Design("torus:8x8", array="digital")), emit_src=False
    )
    peer = f"Amaranth's own: {len(text.splitlines()):,} lines in {peer_seconds:.1f} s"
    yield Figure("torus:8x8", measured, peer, f"{MOST_LINES:,} lines", lines <= MOST_LINES)
    _, seconds, measured = _written("torus:32x32")
    yield Figure("torus:32x32", measured, target=f"{MOST_SECONDS} s", met=seconds <= MOST_SECONDS)


def _written(machine: str) -> tuple[int, float, str]:
    """The whole command, from Python's start, with the testbench and its run on the model."""
    command = [sys.executable, "-c", "from foveate.cli import main; main()", "verilog"]
    with tempfile.TemporaryDirectory() as folder:
        command += ["--machine", machine, "--array", "digital", "-o", folder]
        before = os.times().children_user
        _, seconds = timed(subprocess.run, command, check=True, capture_output=True)
        work = os.times().children_user - before
        lines = len(Path(folder, "foveate_torus.v").read_text().splitlines())
    return lines, seconds, f"{lines:,} lines in {seconds:.1f} s, with {work:.1f} s of CPU"
