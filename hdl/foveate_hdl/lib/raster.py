"""A raster-scan counter."""

from typing import Any

from amaranth import Cat, Const, Elaboratable, Module, Signal


class Raster(Elaboratable):
    """A counter that goes row by row from (0, 0) to (`last_x`, `last_y`), or along one row.

    `start` goes back to the first place and raises `valid`, and `advance` moves on by one.
    `valid` falls on leaving the place that `is_last`.
    """

    latency = 1

    def __init__(self, last_x: Any, last_y: Any = None) -> None:
        self._last_x, self._last_y = last_x, Const(0, 1) if last_y is None else last_y
        self.start = Signal()
        self.advance = Signal()
        self.valid = Signal()
        self.is_last = Signal()
        self.x = Signal(len(self._last_x))
        self.y = Signal(len(self._last_y))
        self.place = self.x if last_y is None else Cat(self.x, self.y)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ends_row = self.x == self._last_x
        m.d.comb += self.is_last.eq(ends_row & (self.y == self._last_y))
        with m.If(self.start | (self.advance & self.is_last)):
            m.d.sync += [self.x.eq(0), self.y.eq(0), self.valid.eq(self.start)]
        with m.Elif(self.advance & ends_row):
            m.d.sync += [self.x.eq(0), self.y.eq(self.y + 1)]
        with m.Elif(self.advance):
            m.d.sync += self.x.eq(self.x + 1)
        return m
