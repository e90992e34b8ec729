"""The host's software: load a job, run it and read it back, one bus word at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foveate_hdl.fabric.registers import BUSY, START, STOP
from foveate_hdl.fabric.tables import SECOND_FIELD_SHIFT
from foveate_hdl.host.job import Job
from foveate_hdl.host.register_map import WORD_BITS, WORD_BYTES, RegisterMap
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_hdl.host.streaming_map import StreamingMap
from foveate_model.machines.build import Build
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints

Read = Callable[[int], int]
Write = Callable[[int, int], object]


class Host:
    """A machine's low-level driver. `read` and `write` move a 32-bit word at a byte address."""

    def __init__(self, build: Build | StreamingMachine[Any], read: Read, write: Write) -> None:
        self._layout = RegisterMap(build) if isinstance(build, Build) else StreamingMap(build)
        self._read, self._write = read, write
        if (found := self._get("signature")) != self._layout.signature:
            raise InputError(
                f"the bus shows the signature {found:#010x}, and {self._layout.title} has "
                f"{self._layout.signature:#010x}; give the options that the machine was built with"
            )

    @property
    def is_busy(self) -> bool:
        return bool(self._get("status") & BUSY)

    def load(self, job: Job | StreamingJob) -> None:
        for name, value in job.settings().items():
            self._set(name, value)
        for name, (places, words) in job.contents().items():
            for address, word in zip(self.addresses(name, places), words.tolist(), strict=True):
                self._write(address, word % 2**WORD_BITS)

    def start(self) -> None:
        self._set("control", START)

    def stop(self) -> None:
        self._set("control", STOP)

    def counters(self) -> dict[str, int]:
        names = self._layout.counters
        return {x: self._get(f"{x}_low") | self._get(f"{x}_high") << WORD_BITS for x in names}

    def memory(self, job: Job) -> tuple[Floats, Floats, Floats | None]:
        """u and v, and any lines in the order of the couplings."""
        numbers, words = job.numbers, self.entries("neuron_state", job.addresses)
        u = signed(words, numbers.state.bits) / numbers.state.scale
        v = signed(words >> SECOND_FIELD_SHIFT, numbers.output.bits) / numbers.output.scale
        return u, v, job.topology.lines(job.mapping, lambda name: self.entries(name, job.addresses))

    def entries(self, window: str, places: Ints) -> Ints:
        return np.array([*map(self._read, self.addresses(window, places))], dtype=np.int64)

    def addresses(self, window: str, places: Ints) -> list[int]:
        addresses: list[int] = (
            (self._layout.windows[window].address + places) * WORD_BYTES
        ).tolist()
        return addresses

    def _get(self, register: str) -> int:
        return int(self._read(self._layout.registers[register].address * WORD_BYTES))

    def _set(self, register: str, value: int) -> None:
        self._write(self._layout.registers[register].address * WORD_BYTES, int(value))


def signed(words: Ints, bits: int) -> Ints:
    """The low `bits` of each word, as two's complement."""
    half = 1 << bits - 1
    return (words + half) % (2 * half) - half
