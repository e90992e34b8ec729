"""The host's bursts, moved by the Verilog harness, since cocotb's bus master is slow."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from foveate.verify.cosim.monitor import UNDEFINED, read_event
from foveate.verify.cosim.relay import BusError, Relay
from foveate.verify.cosim.streaming import harness
from foveate_hdl.host.register_map import WORD_BYTES
from foveate_model.support.types import Ints


class HarnessBursts:
    def __init__(self, simulation: Relay) -> None:
        self._simulation = simulation

    def read_words(self, addresses: Ints) -> Ints:
        return np.array(self._burst(zip(repeat(0), addresses.tolist(), repeat(0))), dtype=np.int64)

    def write_words(self, addresses: Ints, words: Ints) -> None:
        self._burst(zip(repeat(1), addresses.tolist(), words.tolist()))

    def _burst(self, accesses: Iterable[tuple[int, int, int]]) -> list[int]:
        simulation = self._simulation
        words: list[int] = []
        lines = (f"{writes} {at // WORD_BYTES:x} {word:x}\n" for writes, at, word in accesses)
        (simulation.folder / harness.BURST_FILE).write_text("".join(lines))
        simulation.set("bursting", 1)
        while True:
            for letter, numbers in map(read_event, simulation.events()):
                if letter == harness.BURST_OVER:
                    return words
                if letter in (harness.REFUSED, harness.UNDEFINED) or UNDEFINED in numbers:
                    raise BusError(numbers[0] * WORD_BYTES)
                if letter == harness.READ:
                    words.append(numbers[1])
