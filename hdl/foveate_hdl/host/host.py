"""The host's software: load a job, run it and read it back, one bus word at a time."""

from collections.abc import Callable

import numpy as np

from foveate_hdl.fabric.registers import BUSY, START, STOP
from foveate_hdl.fabric.tables import SECOND_FIELD_SHIFT
from foveate_hdl.host.job import Job
from foveate_hdl.host.register_map import COUNTERS, WORD_BITS, WORD_BYTES, RegisterMap
from foveate_model.machines.build import Build
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints

Read = Callable[[int], int]
Write = Callable[[int, int], object]


class Host:
    """A machine's low-level driver. `read` and `write` move a 32-bit word at a byte address."""

    def __init__(self, build: Build, read: Read, write: Write) -> None:
        self._layout, self._read, self._write = RegisterMap(build), read, write
        if (found := self._get("signature")) != self._layout.signature:
            raise InputError(
                f"the bus shows the signature {found:#010x}, and {build} has "
                f"{self._layout.signature:#010x}; give the options that the machine was built with"
            )

    @property
    def is_busy(self) -> bool:
        return bool(self._get("status") & BUSY)

    def load(self, job: Job) -> None:
        for name, value in job.settings().items():
            self._set(name, value)
        for name, (places, words) in job.contents().items():
            addresses = (self._layout.windows[name].address + places) * WORD_BYTES
            for address, word in zip(addresses.tolist(), words.tolist(), strict=True):
                self._write(address, word % 2**WORD_BITS)

    def start(self) -> None:
        self._set("control", START)

    def stop(self) -> None:
        self._set("control", STOP)

    def counters(self) -> dict[str, int]:
        return {x: self._get(f"{x}_low") | self._get(f"{x}_high") << WORD_BITS for x in COUNTERS}

    def memory(self, job: Job) -> tuple[Floats, Floats, Floats | None]:
        """u and v, and any lines in the order of the couplings."""
        numbers, words = job.numbers, self._column("neuron_state", job)
        u = signed(words, numbers.state.bits) / numbers.state.scale
        v = signed(words >> SECOND_FIELD_SHIFT, numbers.output.bits) / numbers.output.scale
        return u, v, job.topology.lines(job.mapping, lambda window: self._column(window, job))

    def _column(self, window: str, job: Job) -> Ints:
        addresses = (self._layout.windows[window].address + job.addresses) * WORD_BYTES
        return np.array([self._read(address) for address in addresses.tolist()], dtype=np.int64)

    def _get(self, register: str) -> int:
        return int(self._read(self._layout.registers[register].address * WORD_BYTES))

    def _set(self, register: str, value: int) -> None:
        self._write(self._layout.registers[register].address * WORD_BYTES, int(value))


def signed(words: Ints, bits: int) -> Ints:
    """The low `bits` of each word, as two's complement."""
    half = 1 << bits - 1
    return (words + half) % (2 * half) - half
