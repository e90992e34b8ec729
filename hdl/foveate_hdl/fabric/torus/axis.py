"""The position of a torus's window along one axis, and the cells' switches that follow."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal

from foveate_hdl.lib.logic import is_below, quotient
from foveate_model.machines.axis import Axis

SETTLE_CLOCKS = 3
"""From a change of the length or the periodicity until a move may begin."""
MOVE_CLOCKS = 6


class _WindowRuns:
    """The window as two runs of cells, on either side of the seam.

    Cell c holds neuron `near + c` from the seam onwards, and `far + c` before it.
    """

    def __init__(self, axis: Axis, name: str) -> None:
        self.near = Signal(axis.neuron_bits, name=f"{name}_near")
        self.far = Signal(axis.neuron_bits, name=f"{name}_far")
        self.before_seam = Signal(axis.cells, name=f"{name}_before_seam")

    def runs(self) -> list[tuple[Any, Any]]:
        """Each run's cells, as a mask, and its base."""
        return [(~self.before_seam, self.near), (self.before_seam, self.far)]

    def as_value(self) -> Any:
        return Cat(self.near, self.far, self.before_seam)


class WindowAxis(Elaboratable):
    """A ring of cells under a line of `length` neurons, from 1 to those of the `axis`.

    Neuron n lives in cell n mod C. `move` takes the `origin` to `target`, or as near as the mesh
    allows, and is `busy` for the `MOVE_CLOCKS` until these masks of the cells are set:

    - `enables`: it holds a neuron, which is `neuron_in(cell)`;
    - `joins`: it is linked to the next cell, end-around;
    - `changed`: it holds another neuron than before, as all do in the first move after `forget`;
    - `touched`: it has changed, or is at an end of the window, or was before the move;
    - `odd`: its neuron is odd.

    `span`, `wraps` and `last_origin` are as `Axis` has them. Blocks are windows laid end to end,
    of which the `last_block` is pushed back to `last_block_origin` to fit.
    """

    def __init__(self, axis: Axis) -> None:
        self._axis, self._now = axis, _WindowRuns(axis, "now")
        cells, bits = axis.cells, axis.neuron_bits
        self.length = Signal(range(axis.neurons + 1), init=1)
        self.periodic = Signal()
        self.forget = Signal()
        self.move = Signal()
        self.busy = Signal()
        self.target = Signal(bits)
        self.origin = Signal(bits)
        self.enables = Signal(cells)
        self.joins = Signal(cells)
        self.odd = Signal(cells)
        self.changed = Signal(cells)
        self.touched = Signal(cells)
        self.span = Signal(range(cells + 1))
        self.wraps = Signal()
        self.last_neuron = Signal(bits)
        self.last_origin = Signal(bits)
        self.last_block = Signal(range(max(axis.blocks, 2)))
        self.last_block_origin = Signal(bits)

    def neuron_in(self, cell: Any) -> Any:
        now = self._now
        base = Mux(now.before_seam.bit_select(cell, 1), now.far, now.near)
        return (base + cell)[: len(self.origin)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cells, now = self._axis.cells, self._now
        in_use, seamless = self._measure(m)
        stage = Signal(MOVE_CLOCKS)
        is_placed = Signal()
        m.d.sync += stage.eq(Cat(self.move, stage))
        m.d.comb += self.busy.eq(stage.any())

        coming = _WindowRuns(self._axis, "coming")
        block = Signal.like(self.last_block)
        seam = Signal(self._axis.cell_bits)
        first = Signal(cells)
        changed = Signal(cells)
        ends = Signal(cells)
        with m.If(self.move):
            is_too_far = self.target > self.last_origin
            m.d.sync += self.origin.eq(Mux(is_too_far, self.last_origin, self.target))
        # Each of these follows the one above by a clock.
        m.d.sync += [
            block.eq(quotient(self.origin, cells)),
            coming.near.eq(block * cells),
            seam.eq(self.origin - coming.near),
            coming.far.eq(Mux(block == self.last_block, 0, coming.near + cells)),
            coming.before_seam.eq(Cat(~is_below(seam, cell + 1) for cell in range(cells))),
            first.eq(Cat(cell == seam for cell in range(cells))),
            changed.eq(Mux(is_placed, self._differences(now, coming), -1) & in_use),
        ]

        last = Mux(in_use[-1], first.rotate_right(1), in_use & ~(in_use >> 1))
        bases = [Mux(before, coming.far, coming.near) for before in coming.before_seam]
        with m.If(stage[-1]):
            m.d.sync += [
                now.as_value().eq(coming.as_value()),
                is_placed.eq(1),
                self.enables.eq(in_use),
                self.joins.eq(Mux(seamless, in_use, in_use & ~last)),
                self.odd.eq(Cat(base[0] ^ (cell & 1) for cell, base in enumerate(bases))),
                self.changed.eq(changed),
                self.touched.eq((changed | ends | first | last) & in_use),
                ends.eq(first | last),
            ]
        with m.If(self.forget):
            m.d.sync += is_placed.eq(0)
        return m

    def _measure(self, m: Module) -> tuple[Signal, Signal]:
        """Work out what follows from the length. Gives the cells in use, and `Axis.seamless`."""
        cells, length = self._axis.cells, self.length
        in_use = Signal(cells)
        seamless = Signal()
        is_whole_blocks = self.last_block * cells + cells == length
        m.d.sync += [
            in_use.eq(Cat(~is_below(length, cell + 1) for cell in range(cells))),
            seamless.eq(self.periodic & (length == cells)),
            self.span.eq(Mux(is_below(length, cells), length, cells)),
            self.last_neuron.eq(length - 1),
            self.last_block.eq(quotient((length - 1)[: len(length)], cells)),
            self.last_block_origin.eq(length - self.span),
            self.wraps.eq(self.periodic & self.last_block.any() & is_whole_blocks),
            self.last_origin.eq(Mux(self.wraps, self.last_neuron, self.last_block_origin)),
        ]
        return in_use, seamless

    @staticmethod
    def _differences(old: _WindowRuns, new: _WindowRuns) -> Any:
        """Comparing runs, not cells, takes four comparators however long the side is."""
        changes = (
            Mux(old_base != new_base, old_cells & new_cells, 0)
            for old_cells, old_base in old.runs()
            for new_cells, new_base in new.runs()
        )
        return reduce(or_, changes)
