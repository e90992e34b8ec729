"""The load image: all that a host writes for one run, and where it then finds the answer.

docs/host.md gives the format, and `foveate_driver.c` reads it.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate_hdl.fabric.streaming.datapath import STATES
from foveate_hdl.fabric.tables import SECOND_FIELD_SHIFT
from foveate_hdl.host.job import Job
from foveate_hdl.host.register_map import WORD_BITS, WORD_BYTES, AddressMap
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.support.types import Ints

MAGIC, VERSION = int.from_bytes(b"FOVI", "little"), 1
_HEADER_WORDS = 9


@dataclass(frozen=True, eq=False)
class OutputPlaces:
    """Each neuron's signed code, of so many `bits`, begins at a shift in the word at an address.

    One that overruns its word goes on in the word `stride` bytes later. If `are_halves`, a code
    stands for half a step more than it is.
    """

    addresses: Ints
    shifts: Ints
    bits: int
    stride: int = 0
    are_halves: bool = False


def output_places(layout: AddressMap, job: Job | StreamingJob) -> OutputPlaces:
    if isinstance(job, Job):
        addresses = (layout.windows["neuron_state"].address + job.addresses) * WORD_BYTES
        shifts = np.full_like(addresses, SECOND_FIELD_SHIFT)
        return OutputPlaces(addresses, shifts, job.numbers.output.bits)
    table, bits = job.topology.tables[STATES], job.run.machine.rule.state_bits
    rows, items = np.divmod(job.run.program.places, table.items)
    slices, shifts = np.divmod(items * bits, WORD_BITS)
    addresses = (layout.windows[STATES].address + (slices << table.row_bits) + rows) * WORD_BYTES
    return OutputPlaces(addresses, shifts, bits, WORD_BYTES << table.row_bits, are_halves=True)


def load_image(signature: int, writes: Ints, outputs: OutputPlaces) -> bytes:
    """`writes` has a row for each, in order: its byte address and its word."""
    bursts = list(_bursts(writes))
    body = np.concatenate([*bursts, np.transpose([outputs.addresses, outputs.shifts]).ravel()])
    header = [MAGIC, VERSION, _HEADER_WORDS + len(body) + 1, signature, len(bursts)]
    header += [len(outputs.addresses), outputs.bits, outputs.stride, outputs.are_halves]
    data = np.concatenate([header, body]).astype("<u4").tobytes()
    return data + zlib.crc32(data).to_bytes(WORD_BYTES, "little")


def _bursts(writes: Ints) -> Iterator[Ints]:
    for burst in np.split(writes, np.flatnonzero(np.diff(writes[:, 0]) != WORD_BYTES) + 1):
        yield np.concatenate([[burst[0, 0], len(burst)], burst[:, 1]])
