"""A long delay in RAM, which on a small FPGA is cheaper than a chain of registers."""

from amaranth import Cat, Module, Signal
from amaranth.lib.data import StructLayout, View
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.words import index_bits
from foveate_model.support.quantities import require_count

_LONGEST_IN_REGISTERS = 2


class DelayLine(Component):
    """A ring buffer whose `delayed` is the `word` of so many `clocks` ago: two or more."""

    word: Signal
    delayed: Signal

    def __init__(self, *, bits: int, clocks: int) -> None:
        self._clocks = require_count("the clocks of a delay line", clocks, least=2)
        super().__init__({"word": In(bits), "delayed": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        head = Signal(index_bits(self._clocks), init=self._clocks - 1)
        tail = Signal.like(head, init=0)
        m.submodules.ring = ring = DualPortRam(len(self.word), 1 << len(head))
        m.d.comb += [*ring.write(head, self.word, 1), *ring.read(tail)]
        m.d.comb += self.delayed.eq(ring.read_data)
        m.d.sync += [head.eq(head + 1), tail.eq(tail + 1)]
        return m


def delay_in_ram(m: Module, p: Pipeline, clocks: int, *names: str) -> None:
    """`p.delay`, with the named values in a delay line. They are then right only while `valid`."""
    values = {name: getattr(p, name) for name in names}
    p.delay(clocks)
    if clocks > _LONGEST_IN_REGISTERS:
        layout = StructLayout({name: value.shape() for name, value in values.items()})
        m.submodules[f"{names[0]}_delay"] = line = DelayLine(bits=layout.size, clocks=clocks)
        m.d.comb += line.word.eq(Cat(values.values()))
        p.take(**{name: View(layout, line.delayed)[name] for name in names})
