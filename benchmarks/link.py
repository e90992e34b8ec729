"""Loading a problem over the serial link: its bytes and round trips, and the time that they take.

The far end only acknowledges. The tests show that the bridge's Verilog keeps up with these frames.
"""

import re
import time
from collections.abc import Iterator
from itertools import product

from benchmarks.frame import Figure, instance
from foveate.build.verilog import top_of
from foveate.hdl import Design, Driver, SerialLink
from foveate_hdl.fpga.link.framing import framed, unframed
from foveate_hdl.fpga.link.protocol import FRAME_TAG_BITS
from foveate_hdl.fpga.link.uart import FRAME_BITS
from foveate_hdl.host.register_map import WORD_BYTES
from foveate_model.problems.formulations import formulate

BAUD, ROUND_TRIP_SECONDS = 3_000_000, 0.001
_LOADS = (
    *product(["G1"], ["sparse:64", "crossbar:16"]),
    *product(["G81"], ["lattice:100", "torus:8x8"]),
)


class _IdleMachine:
    """A byte stream that takes every write, and reads as 0 but for the signature at address 0."""

    def __init__(self, signature: int) -> None:
        self._signature, self._replies = signature, b""

    def write(self, data: bytes) -> None:
        for command in filter(None, map(unframed, re.findall(rb"[\x80-\xff]+[\0-\x7f]", data))):
            writes, tag = divmod(command[0], 1 << FRAME_TAG_BITS)
            word = 0 if any(command[4:8]) else self._signature
            self._replies += framed(
                word.to_bytes(WORD_BYTES, "little") * (not writes) + bytes([tag])
            )

    def read(self, size: int) -> bytes:
        replies, self._replies = self._replies, b""
        return replies


def measure() -> Iterator[Figure]:
    for name, machine in _LOADS:
        problem = formulate(instance(f"maxcut/{name}.txt"))
        design = Design(machine, problem=problem, array="digital")
        link = SerialLink(_IdleMachine(top_of(design).layout.signature))
        driver, started = Driver(design, link.read, link.write, bursts=link), time.process_time()
        driver.load(problem)
        host, traffic = time.process_time() - started, link.traffic
        moved = traffic.bytes_sent + traffic.bytes_received
        seconds = moved * FRAME_BITS / BAUD + traffic.round_trips * ROUND_TRIP_SECONDS
        measured = f"{moved:,} bytes and {traffic.round_trips} round trips: {seconds:.2f} s"
        work, peer = f"{name}, {machine}", f"the host plans and packs for {host:.2f} s"
        yield Figure(work, measured, peer, target="1 s", met=seconds < 1)
