"""A copy of the Verilog's memory and array settings, kept from the monitor's events."""

import numpy as np

from foveate.verify.cosim.monitor import UNDEFINED
from foveate_hdl.host.host import signed
from foveate_hdl.host.job import Job
from foveate_hdl.host.register_map import RegisterMap
from foveate_model.machines.array_port import bias_slot, clear_slot
from foveate_model.support.types import Ints


class ShadowState:
    """The array's settings and the neurons' memory, as codes.

    `loaded` has the states that went to the array in this visit, by cell, and `stored` the places
    in memory whose state came back. `rescored` marks those whose scores were found stale.
    """

    def __init__(self, job: Job) -> None:
        self._job, build = job, job.build
        self._table = RegisterMap(build).tables["neuron"]
        self._columns = {x: np.full(self._table.depth, UNDEFINED) for x in self._table.columns}
        self.bids = np.full(self._table.depth, UNDEFINED)
        self._weights = np.zeros((build.cells, build.slots), dtype=np.int64)
        # A weight in a slot that has no coupler shows as a cell's link to itself.
        self._sources = np.indices(self._weights.shape)[0]
        for cell, slot, source, _ in build.machine.wiring():
            self._sources[cell, slot] = source
        self._joins = [(x.cell, x.slot, x.join) for x in build.machine.wiring() if x.join]
        self.biases = np.zeros(build.cells, dtype=np.int64)
        self.levels, self.switches = (UNDEFINED, UNDEFINED), list[int]()
        self.begin_visit()

    def begin_visit(self) -> None:
        self.loaded: dict[int, int] = {}
        self.stored: list[int] = []
        self.rescored = np.zeros(self._table.depth, dtype=np.bool_)

    def load(self, cell: int, code: int) -> None:
        self.loaded[cell] = _signed(code, self._job.numbers.state.bits)

    def set(self, cell: int, slot: int, code: int) -> None:
        build, numbers = self._job.build, self._job.numbers
        if slot == clear_slot(build):
            self._weights[cell, :] = self._weights[:, cell] = 0
        elif slot == bias_slot(build):
            self.biases[cell] = _signed(code, numbers.state.bits)
        else:
            self._weights[cell, slot] = _signed(code, numbers.weight.bits)

    def run(self, gain: int, noise: int, *switches: int) -> None:
        self.levels, self.switches = (gain, noise), list(switches)

    def write(self, mask: int, address: int, *words: int) -> None:
        for place, (name, column) in enumerate(self._columns.items()):
            if mask >> place & 1:
                column[address] = words[place]
                if name == "state":
                    self.stored.append(address)

    def bid(self, address: int, value: int, was_stale: int) -> None:
        self.bids[address] = value
        self.rescored[address] |= was_stale == 1

    def field(self, name: str) -> Ints:
        """One field of every neuron of the problem."""
        column, fields = next(x for x in self._table.columns.items() if name in x[1])
        before = sum(map(self._table.field_bits, list(fields)[: list(fields).index(name)]))
        words, bits = (
            self._columns[column][self._job.addresses] >> before,
            self._table.field_bits(name),
        )
        return words % (1 << bits) if isinstance(fields[name], int) else signed(words, bits)

    def links(self) -> Ints:
        """The weight with which each cell hears each other, through the switches as they are."""
        pins, weights = self._job.build.machine.switch_pins, self._weights.copy()
        levels = dict(zip((pin.name for pin in pins), self.switches, strict=False))
        for cell, slot, (pin, bit) in self._joins:
            weights[cell, slot] *= levels.get(pin, 0) >> bit & 1
        links = np.zeros((len(weights),) * 2, dtype=np.int64)
        np.add.at(links, (np.arange(len(weights))[:, None], self._sources), weights)
        return links


def _signed(code: int, bits: int) -> int:
    return int(signed(np.array(code), bits))
