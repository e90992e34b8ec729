"""The host's software: load a job, run it and read it back."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from foveate_hdl.fabric.registers import BUSY, START, STOP
from foveate_hdl.fabric.tables import SECOND_FIELD_SHIFT, Entries
from foveate_hdl.host.job import Job
from foveate_hdl.host.register_map import WORD_BITS, WORD_BYTES, RegisterMap
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_hdl.host.streaming_map import StreamingMap
from foveate_model.machines.build import Build
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints, Progress, no_progress

Read = Callable[[int], int]
Write = Callable[[int, int], object]
_WORDS_A_REPORT = 8192


class Bursts(Protocol):
    """A bus that moves many words at once, each at its own byte address."""

    def read_words(self, addresses: Ints, /) -> Ints: ...
    def write_words(self, addresses: Ints, words: Ints, /) -> None: ...


class _WordByWord:
    def __init__(self, read: Read, write: Write) -> None:
        self._read, self._write = read, write

    def read_words(self, addresses: Ints) -> Ints:
        return np.array([*map(self._read, addresses.tolist())], dtype=np.int64)

    def write_words(self, addresses: Ints, words: Ints) -> None:
        for address, word in zip(addresses.tolist(), words.tolist(), strict=True):
            self._write(address, word)


class Host:
    """A machine's low-level driver. `read` and `write` move a 32-bit word at a byte address.

    Any `bursts` move the windows' entries in their place.
    """

    def __init__(
        self,
        build: Build | StreamingMachine[Any],
        read: Read,
        write: Write,
        bursts: Bursts | None = None,
    ) -> None:
        self._layout = RegisterMap(build) if isinstance(build, Build) else StreamingMap(build)
        self._read, self._write, self._bursts = read, write, bursts or _WordByWord(read, write)
        if (found := self._get("signature")) != self._layout.signature:
            raise InputError(
                f"the bus shows the signature {found:#010x}, and {self._layout.title} has "
                f"{self._layout.signature:#010x}; give the options that the machine was built with"
            )

    @property
    def is_busy(self) -> bool:
        return bool(self._get("status") & BUSY)

    def load(self, job: Job | StreamingJob, progress: Progress = no_progress) -> None:
        for name, value in job.settings().items():
            self._set(name, value)
        self.fill(job.contents(), progress)

    def fill(self, contents: Mapping[str, Entries], progress: Progress = no_progress) -> None:
        """Write entries of windows, in rising order and with unused bits clear, to pack well."""
        written, total = 0, sum(len(places) for places, _ in contents.values())
        for name, (places, words) in contents.items():
            order, used_bits = np.argsort(places), self._layout.mask(self._layout.windows[name])
            for first in range(0, len(order), _WORDS_A_REPORT):
                some = order[first : first + _WORDS_A_REPORT]
                fields = words[some].astype(np.int64) & used_bits
                self._bursts.write_words(self._addresses(name, places[some]), fields)
                progress("loading", (written := written + len(some)) / total)

    def start(self) -> None:
        self._set("control", START)

    def stop(self) -> None:
        self._set("control", STOP)

    def counter(self, name: str) -> int:
        """While the machine runs, its two halves may be of different moments."""
        return self._get(f"{name}_low") | self._get(f"{name}_high") << WORD_BITS

    def counters(self) -> dict[str, int]:
        return {name: self.counter(name) for name in self._layout.counters}

    def memory(self, job: Job) -> tuple[Floats, Floats, Floats | None]:
        """u and v, and any lines in the order of the couplings."""
        numbers, words = job.numbers, self.entries("neuron_state", job.addresses)
        u = signed(words, numbers.state.bits) / numbers.state.scale
        v = signed(words >> SECOND_FIELD_SHIFT, numbers.output.bits) / numbers.output.scale
        return u, v, job.topology.lines(job.mapping, lambda name: self.entries(name, job.addresses))

    def entries(self, window: str, places: Ints) -> Ints:
        return self._bursts.read_words(self._addresses(window, places))

    def _addresses(self, window: str, places: Ints) -> Ints:
        return (self._layout.windows[window].address + places.astype(np.int64)) * WORD_BYTES

    def _get(self, register: str) -> int:
        return int(self._read(self._layout.registers[register].address * WORD_BYTES))

    def _set(self, register: str, value: int) -> None:
        self._write(self._layout.registers[register].address * WORD_BYTES, int(value))


def signed(words: Ints, bits: int) -> Ints:
    """The low `bits` of each word, as two's complement."""
    half = 1 << bits - 1
    return (words + half) % (2 * half) - half
