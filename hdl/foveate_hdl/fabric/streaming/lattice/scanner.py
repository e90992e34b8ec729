"""The order of a lattice's rows: pass by pass, and in a descent only the stale blocks."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.logic import is_below, one_hot_index
from foveate_hdl.lib.pipeline import delayed
from foveate_model.machines.streaming.lattice import Lattice
from foveate_model.machines.streaming.lattice_rows import MOST_PASSES
from foveate_model.machines.words import index_bits

ISSUE_CLOCKS = 4
"""From the start of a pass to its first row."""


class RowScanner(Component):
    """Gives a pass's rows on consecutive clocks of `advance`, and then one that `ends` it.

    Ports
    -----
    begins : In(1)
        A pass begins. `is_last_pass` then tells whether it ends a sweep.
    passes, span : In; next_pass : Out
        How many a sweep has; and the next one's first and last rows, soon after its number.
    skips : In(1)
        Leave out the blocks that are not stale. Otherwise every block is left stale.
    marks, clears : In
        Blocks that become stale, or stop being so.
    """

    begins: Signal
    skips: Signal
    advance: Signal
    passes: Signal
    span: Any
    marks: Signal
    clears: Signal
    next_pass: Signal
    is_last_pass: Signal
    is_settled: Signal
    valid: Signal
    ends: Signal
    row: Signal

    def __init__(self, machine: Lattice) -> None:
        self._machine, bits = machine, index_bits(machine.rows)
        super().__init__(
            {name: In(1) for name in ("begins", "skips", "advance")}
            | {"passes": In(range(MOST_PASSES + 1)), "next_pass": Out(range(MOST_PASSES))}
            | {"span": In(StructLayout({"first": bits, "last": bits}))}
            | {"marks": In(machine.blocks), "clears": In(machine.blocks), "row": Out(bits)}
            | {name: Out(1) for name in ("is_last_pass", "is_settled", "valid", "ends")}
        )

    def elaborate(self, platform: object) -> Module:
        m, blocks = Module(), self._machine.blocks
        within = index_bits(self._machine.block_rows)
        first, last = self.span.first[within:], self.span.last[within:]
        in_pass = Cat(is_below(first, k + 1) & ~is_below(last, k) for k in range(blocks))
        in_pass = delayed(m, in_pass, "in_pass")
        stale, to_do, last_row = Signal(blocks), Signal(blocks), Signal.like(self.row)
        m.d.sync += stale.eq(stale & ~self.clears | self.marks)
        m.d.sync += self.is_settled.eq(self.skips & ~stale.any())

        # A block lasts four clocks or more, which leaves time to find the next.
        lowest = delayed(m, to_do & ~(to_do - 1)[:blocks], "lowest")
        block = delayed(m, one_hot_index(lowest), "next_block")
        has_block = delayed(m, to_do.any(), "has_block", 2)
        opens = delayed(m, self.begins, "opens", ISSUE_CLOCKS - 1, resets=True)

        with m.If(self.advance):
            m.d.sync += [self.ends.eq(0), self.row.eq(self.row + 1)]
            with m.If(opens | self.valid & self.row[:within].all()):
                m.d.sync += [self.valid.eq(has_block), self.ends.eq(~has_block)]
                m.d.sync += [self.row.eq(Cat(Const(0, within), block)), to_do.eq(to_do & ~lowest)]
            with m.If(self.valid & (self.row == last_row)):
                m.d.sync += [self.valid.eq(0), self.ends.eq(1)]

        wraps = delayed(m, self.next_pass + 1 == self.passes, "wraps")
        with m.If(self.begins):
            m.d.sync += to_do.eq(Mux(self.skips, in_pass & stale, in_pass))
            m.d.sync += stale.eq(Mux(self.skips, stale & ~in_pass, stale | in_pass))
            m.d.sync += [last_row.eq(self.span.last), self.is_last_pass.eq(wraps)]
            m.d.sync += self.next_pass.eq(Mux(wraps, 0, self.next_pass + 1))
        return m
