"""A neuron's field: its bias, and its neighbours' weighted outputs."""

from typing import Any

from amaranth import Elaboratable, Module, Mux, Signal, signed

from foveate_hdl.fabric.row import RowReader
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.pipeline import Pipeline
from foveate_model.machines.build import Build

FIELD_LATENCY = 4


class Field(Elaboratable):
    """An accumulator whose `total` is a row's exact sum, `FIELD_LATENCY` clocks after its last.

    While `outside_only` is high it leaves out the neighbours that the array links to directly.
    """

    def __init__(self, build: Build, rows: RowReader, outside_only: Any) -> None:
        self._rows, self._outside_only = rows, outside_only
        self._numbers = numbers = build.numbers
        fraction = max(numbers.state.fraction, numbers.weight.fraction + numbers.output.fraction)
        terms = rows.most_neighbours
        greatest = numbers.state.limit + terms * numbers.weight.limit * numbers.output.limit
        bits = round(greatest * 2**fraction).bit_length() + 1
        self.total = Fixed(Signal(signed(bits), name="total", reset_less=True), fraction)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows, numbers, total = self._rows, self._numbers, self.total
        counts = rows.other & ~(self._outside_only & rows.is_linked)
        m.submodules.terms = p = Pipeline(rows.own | counts, own=rows.own)
        p.step(
            weight=Fixed.on(numbers.weight, rows.weight), v=Fixed.on(numbers.output, rows.record.v)
        )
        p.step(pull=p.weight * p.v)
        bias = Fixed.on(numbers.state, rows.held.bias)
        p.step(term=Mux(p.own, bias.code_at(total.fraction), p.pull.code_at(total.fraction)))
        with m.If(p.valid):
            m.d.sync += total.code.eq(Mux(p.own, p.term, total.code + p.term))
        return m
