"""A neuron's activation function g, as a look-up table."""

from typing import Any

import numpy as np
from amaranth import Elaboratable, Module, Signal, signed
from amaranth.lib.memory import Memory

from foveate_model.machines.build import Build
from foveate_model.machines.words import CLIPPED, LINEAR, TANH, Grid, codes, outputs


class Sigmoid(Elaboratable):
    """A look-up table: `v` is g of the `argument` of the last clock on which `ask` was high.

    The argument is gain·u on the `grid`. With a line phase, cells are linear and give their u.
    """

    def __init__(self, build: Build) -> None:
        self._numbers = numbers = build.numbers
        self._shape = LINEAR if build.line_phase else CLIPPED if build.array == "digital" else TANH
        self.is_linear = self._shape == LINEAR
        self.grid: Grid = numbers.output if self.is_linear else numbers.argument
        self.ask = Signal()
        self.argument = Signal(signed(self.grid.bits))
        self.v: Any = Signal(signed(numbers.output.bits), reset_less=True)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self.is_linear:
            with m.If(self.ask):
                m.d.sync += self.v.eq(self.argument)
            return m
        half = 1 << self.grid.bits - 1
        arguments = np.roll(np.arange(-half, half), half) / self.grid.scale
        entries = codes(outputs(arguments, 1.0, self._shape, self._numbers), self._numbers.output)
        table: Any = Memory(shape=self.v.shape(), depth=2 * half, init=entries.tolist())
        m.submodules.table = table
        port = table.read_port()
        m.d.comb += [port.addr.eq(self.argument), port.en.eq(self.ask), self.v.eq(port.data)]
        return m
