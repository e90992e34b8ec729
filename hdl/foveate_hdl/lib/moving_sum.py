"""A box filter on a stream of one number a clock."""

from itertools import pairwise
from typing import Any

from amaranth import Elaboratable, Module, Mux, Signal, signed

from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.words import index_bits

_LONGEST_IN_REGISTERS = 2


class MovingSum(Elaboratable):
    """A running `total` of `length` unsigned values, `stride` clocks apart, `LATENCY` clocks late.

    It forgets all that came before whenever `enable` is low.
    """

    LATENCY = 2

    def __init__(self, value: Any, *, length: int, stride: int, enable: Any) -> None:
        self._value, self._length, self._stride, self._enable = value, length, stride, enable
        self.total = Signal(len(value) + (length - 1).bit_length())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        leaving = self._delayed(m, "leaving", self._value, self._length * self._stride)
        earlier = self._delayed(m, "earlier", self.total, self._stride - 1)
        change = Signal(signed(len(self._value) + 1))
        m.d.sync += change.eq(Mux(self._enable, self._value - leaving, 0))
        m.d.sync += self.total.eq(Mux(self._enable, earlier + change, 0))
        return m

    def _delayed(self, m: Module, name: str, value: Any, clocks: int) -> Any:
        if clocks <= _LONGEST_IN_REGISTERS:
            chain = [value, *(Signal(len(value), name=f"{name}_{x}") for x in range(clocks))]
            m.d.sync += [
                later.eq(Mux(self._enable, sooner, 0)) for sooner, later in pairwise(chain)
            ]
            return chain[-1]
        depth = clocks - 1
        m.submodules[name] = ring = DualPortRam(len(value), depth)
        head = Signal(index_bits(depth))
        tail = Signal(index_bits(depth), init=1)
        is_full = Signal()
        result = Signal(len(value), name=name)
        m.d.comb += [*ring.write(head, value, self._enable), *ring.read(tail, self._enable)]
        with m.If(self._enable):
            m.d.sync += [head.eq(tail), tail.eq(Mux(tail == depth - 1, 0, tail + 1))]
            m.d.sync += [
                is_full.eq(is_full | (tail == 0)),
                result.eq(Mux(is_full, ring.read_data, 0)),
            ]
        with m.Else():
            m.d.sync += [head.eq(0), tail.eq(1), is_full.eq(0), result.eq(0)]
        return result
