"""An incremental priority queue: a tournament, with each round in a block of RAM."""

from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam
from foveate_hdl.lib.streams import steady_stream
from foveate_model.machines.words import index_bits

_CLOCKS_A_ROUND = 3


class TournamentTree(Unit):
    """A priority queue with an unsigned value, or none, for each of 2^⌈log₂ `size`⌉ labels.

    It takes one of the `updates` on every clock: a `value` for a `label`, which is withdrawn unless
    it `is_present`. The `head` is the greatest value, and of equal ones the lowest label. It is
    defined once every label has been entered or withdrawn.
    """

    def __init__(self, *, size: int, value_bits: int) -> None:
        self._size, entry = size, {"value": value_bits, "is_present": 1, "label": index_bits(size)}
        super().__init__(updates=In(steady_stream(**entry)), head=Out(StructLayout(entry)))

    @staticmethod
    def latency(size: int) -> int:
        return 1 + _CLOCKS_A_ROUND * index_bits(size)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.climb = p = Pipeline.on(self.updates)
        p.step(key=Cat(p.value, p.is_present))
        for level in range(index_bits(self._size)):
            self._play(m, p, level)
        p.require_latency(self.latency(self._size))
        m.d.comb += self.head.eq(Cat(p.key, p.label))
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
