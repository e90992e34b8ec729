"""A bus for the driver that moves long runs of words in Verilog, since cocotb's master is slow."""

from collections.abc import Sequence

from foveate.verify.cosim.monitor import UNDEFINED, read_event
from foveate.verify.cosim.relay import Relay
from foveate.verify.cosim.streaming import harness
from foveate_hdl.host.register_map import WORD_BYTES
from foveate_model.support.errors import ToolError

_SHORTEST_BURST = 4


class BurstBus:
    """Writes wait until the next read or `flush`."""

    def __init__(self, simulation: Relay) -> None:
        self._simulation = simulation
        self._writes: list[tuple[int, int]] = []
        self._fetched: dict[int, int] = {}

    def write(self, address: int, word: int) -> None:
        self._writes.append((address, word))

    def read(self, address: int) -> int:
        self.flush()
        if address in self._fetched:
            return self._fetched.pop(address)
        return self._simulation.access(address)

    def flush(self) -> None:
        writes, self._writes = self._writes, []
        if len(writes) >= _SHORTEST_BURST:
            self._burst([(1, *write) for write in writes])
        else:
            for write in writes:
                self._simulation.access(*write)

    def fetch(self, addresses: Sequence[int]) -> None:
        """Read these words now, for the reads that are to come."""
        self.flush()
        words = self._burst([(0, address, 0) for address in addresses])
        self._fetched = dict(zip(addresses, words, strict=True))

    def _burst(self, accesses: list[tuple[int, int, int]]) -> list[int]:
        simulation = self._simulation
        words: list[int] = []
        lines = (f"{writes} {at // WORD_BYTES:x} {word:x}\n" for writes, at, word in accesses)
        (simulation.folder / harness.BURST_FILE).write_text("".join(lines))
        simulation.set("bursting", 1)
        while True:
            for letter, numbers in map(read_event, simulation.events()):
                if letter == harness.BURST_OVER:
                    return words
                if letter in (harness.REFUSED, harness.UNDEFINED) or UNDEFINED in numbers[:1]:
                    raise ToolError("the bus gives an error or an X while the machine is idle")
                if letter == harness.READ:
                    words += numbers
