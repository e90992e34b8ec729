"""A table of running totals that takes an addition on every clock."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.delay_line import delay_in_ram
from foveate_hdl.lib.logic import lowest_bit, one_hot_mux
from foveate_hdl.lib.pipeline import Pipeline, history
from foveate_hdl.lib.ram import MemoryTable, Ram
from foveate_hdl.lib.streams import steady_stream
from foveate_model.machines.words import index_bits


class Accumulators(Unit):
    """So many totals in block RAM, which start undefined and wrap round.

    An addition that would read a total before an earlier one has written it takes the earlier
    one's result instead. That needs less logic, or none, if an address recurs only `spacing` clocks
    later.

    Ports
    -----
    additions, sum : stream in, Out
        Adds an `amount` to the total at an `address`, or to zero if it `restarts`, and gives the
        result as it is written.
    reads, total : stream in, Out
        While no addition is under way, gives the total at an `address`, `Ram.latency_for` later.
    """

    def __init__(self, *, depth: int, shape: Any, spacing: int = 1) -> None:
        self._ram, self._spacing = Ram(MemoryTable.of_words("total", depth, shape)), spacing
        address = index_bits(depth)
        super().__init__(
            additions=In(steady_stream(address=address, amount=shape, restarts=1)),
            reads=In(steady_stream(address=address)),
            sum=Out(shape),
            total=Out(shape),
        )

    @staticmethod
    def latency(depth: int, spacing: int = 1) -> int:
        """From an addition until its sum is written. Forwarding takes a clock."""
        plain = Ram.latency_for(depth) + 1
        return plain + (spacing <= plain)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ram, latency = self._ram, self.latency(self._ram.table.depth, self._spacing)
        m.submodules.adding = p = Pipeline.on(self.additions)
        ram.read(p.valid, p.address)
        ram.read(self.reads.valid, self.reads.payload.address)
        if self._spacing <= latency:
            base = self._forward(m, p, latency)
        else:
            delay_in_ram(m, p, ram.latency, "amount", "address")
            base = Mux(p.restarts, 0, ram.record.word)
        with m.If(p.valid):
            m.d.sync += self.sum.eq(base + p.amount)
        p.step()
        p.require_latency(latency)
        ram.write(p.valid, p.address, word=self.sum)

        m.submodules.totals = ram
        m.d.comb += self.total.eq(ram.record.word)
        m.d.sync += self.busy.eq(p.busy)
        return m

    def _forward(self, m: Module, p: Pipeline, latency: int) -> Any:
        """The steps up to the adder. Gives the newest value of the total."""
        # Bit k of `repeats`: the addition that came k + 1 clocks sooner had the same address.
        were_valid = Signal(latency)
        m.d.sync += were_valid.eq(Cat(p.valid, were_valid))
        addresses = enumerate(history(m, p.address, "past_address", latency), start=1)
        repeats = Cat(k >= self._spacing and address == p.address for k, address in addresses)
        p.step(repeats=were_valid & repeats)
        p.step(source=Mux(p.restarts, 0, lowest_bit(Cat(p.repeats, 1))))
        p.delay(self._ram.latency - p.latency)
        totals = [self.sum, *history(m, self.sum, "past_sum", latency - 2), self._ram.record.word]
        p.step(base=one_hot_mux(zip(p.source[1:], totals, strict=True)))
        return Mux(p.source[0], self.sum, p.base)
