"""An incremental priority queue: a tournament, with each round in a block of RAM."""

from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal

from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.words import index_bits

CLOCKS_A_ROUND = 3


class TournamentTree(Elaboratable):
    """A priority queue with an unsigned value, or none, for each of 2^⌈log₂ `size`⌉ labels.

    `valid` enters `value` for `label`, or withdraws that label unless `present` is high. It takes
    one such update a clock, and is `busy` until the last has reached the head, `CLOCKS_A_ROUND`
    for each bit of a label later. The head is the greatest value, and of equal ones the lowest
    label. It is defined once every label has been entered or withdrawn.
    """

    def __init__(self, *, size: int, value_bits: int) -> None:
        self.valid = Signal()
        self.present = Signal()
        self.busy = Signal()
        self.label = Signal(index_bits(size))
        self.value = Signal(value_bits)
        self.head_present = Signal()
        self.head_label = Signal.like(self.label)
        self.head_value = Signal.like(self.value)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.climb = p = Pipeline(self.valid)
        p.step(key=Cat(self.value, self.present), label=self.label)
        for level in range(len(self.label)):
            self._play(m, p, level)
        m.d.comb += [Cat(self.head_value, self.head_present).eq(p.key), self.head_label.eq(p.label)]
        m.d.sync += self.busy.eq(p.busy)
        return m

    def _play(self, m: Module, p: Pipeline, level: int) -> None:
        """Record the winner of one node, and set it against its sibling's.

        An update reads the sibling after all earlier ones have written, so none has to wait.
        """
        entry: Any = Cat(p.key, p.label[:level])
        node = p.label[level:]
        m.submodules[f"round_{level}"] = nodes = DualPortRam(len(entry), 1 << len(node))
        m.d.comb += [*nodes.write(node, entry, p.valid), *nodes.read(node ^ 1, p.valid)]
        p.step()
        p.step(rival=nodes.read_data)
        is_second, rival_key = p.label[level], p.rival[: len(p.key)]
        rival_label = Cat(p.rival[len(p.key) :], ~is_second, p.label[level + 1 :])
        loses = Cat(is_second, rival_key) > Cat(0, p.key)
        p.step(key=Mux(loses, rival_key, p.key), label=Mux(loses, rival_label, p.label))
