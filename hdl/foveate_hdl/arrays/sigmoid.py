"""A neuron's activation function g."""

from typing import Any

import numpy as np
from amaranth import Module, Mux, Signal, signed
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.fixed import ONE, Fixed
from foveate_model.machines.build import Build
from foveate_model.machines.words import TANH, Grid, codes, outputs


def argument_grid(build: Build) -> Grid:
    """That of gain·u. With a line phase, cells are linear and give their u."""
    return build.numbers.output if build.line_phase else build.numbers.argument


def digital_output(build: Build, argument: Fixed) -> Any:
    """A digital cell's g, of an argument that has its grid's step: a line, clipped at ±1."""
    output, code, point = build.numbers.output, argument.code, argument.fraction
    if build.line_phase:
        return argument.clipped(output).code
    one, whole = ONE.code_at(output.fraction), code[point:]
    is_inside = whole.all() | ~whole.any()
    v = Mux(is_inside, argument.code_at(output.fraction), Mux(code[-1], -one, one))
    return v[: output.bits].as_signed()


class Sigmoid(Component):
    """The array's g: `v` is that of the `argument` of the last clock on which `ask` was high.

    An analog array's is a table of tanh.
    """

    ask: Signal
    argument: Signal
    v: Signal

    def __init__(self, build: Build) -> None:
        self._build, self._grid = build, argument_grid(build)
        v = signed(build.numbers.output.bits)
        super().__init__({"ask": In(1), "argument": In(signed(self._grid.bits)), "v": Out(v)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        build, numbers, grid = self._build, self._build.numbers, self._grid
        if build.line_phase or build.array == "digital":
            with m.If(self.ask):
                m.d.sync += self.v.eq(digital_output(build, Fixed.on(grid, self.argument)))
            return m
        half = 1 << grid.bits - 1
        arguments = np.roll(np.arange(-half, half), half) / grid.scale
        entries = codes(outputs(arguments, 1.0, TANH, numbers), numbers.output)
        table: Any = Memory(shape=self.v.shape(), depth=2 * half, init=entries.tolist())
        m.submodules.table = table
        port = table.read_port()
        m.d.comb += [port.addr.eq(self.argument), port.en.eq(self.ask), self.v.eq(port.data)]
        return m
