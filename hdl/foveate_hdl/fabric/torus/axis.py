"""The position of a torus's window along one axis, and the cells' switches that follow."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Member, Out, Signature

from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.logic import is_below, quotient, times
from foveate_model.machines.axis import Axis
from foveate_model.machines.machine import Machine
from foveate_model.machines.words import index_bits

SETTLE_CLOCKS = 3
"""From a change of the length or the periodicity until a move may begin."""


def axis_signature(axis: Axis) -> Signature:
    """The mesh and the window along one axis. These are masks of the cells:

    - `enables`: it holds a neuron, which is `neuron_in` it;
    - `joins`: it is linked to the next cell, end-around;
    - `changed`: it holds another neuron than before, as all do in the first move after `forget`;
    - `touched`: it has changed, or is at an end of the window, or was before the move;
    - `odd`: its neuron is odd.

    The window runs from `origin` to `end`, and with the lines next to it from `border_first` to
    `border_last`, end-around. `span`, `wraps` and `last_origin` are as `Axis` has them. Blocks are
    windows laid end to end, of which the `last_block` is pushed back to `last_block_origin` to fit.
    """
    masks = ("enables", "joins", "changed", "touched", "odd", "before_seam")
    window = ("origin", "end", "border_first", "border_last", "near", "far")
    mesh = ("last_neuron", "last_origin", "last_block_origin", "last_block_start")
    return Signature(
        {
            **dict.fromkeys(masks, Out(axis.cells)),
            **dict.fromkeys((*window, *mesh), Out(axis.neuron_bits)),
            **dict.fromkeys(("is_periodic", "wraps", "crosses_edge"), Out(1)),
            "length": Out(range(axis.neurons + 1)),
            "span": Out(range(axis.cells + 1)),
            "last_block": Out(index_bits(axis.blocks)),
        }
    )


def axis_ports(machine: Machine) -> dict[str, Member]:
    """The inputs `x` and `y` of a unit that needs to know of the mesh and the window."""
    return {name: In(axis_signature(axis)) for name, axis in zip("xy", machine.axes, strict=True)}


def neuron_in(axis: Any, cell: Any) -> Any:
    base = Mux(axis.before_seam.bit_select(cell, 1), axis.far, axis.near)
    return (base + cell)[: len(axis.origin)]


def holds(axis: Any, line: Any) -> Any:
    """Whether a line of the mesh is in the window."""
    has_begun, has_not_ended = line >= axis.origin, line <= axis.end
    return Mux(axis.crosses_edge, has_begun | has_not_ended, has_begun & has_not_ended)


def overlaps(axis: Any, line: Any) -> Any:
    """Whether a line is in the last block as well as in the one before."""
    return (line >= axis.last_block_origin) & (line < axis.last_block_start)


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


class WindowAxis(Unit):
    """A ring of cells under a line of `length` neurons, from 1 to those of the `axis`.

    Neuron n lives in cell n mod C. `move` takes the window's origin to `target`, or as near as the
    mesh allows, and is busy until the `state` says so.
    """

    latency = 6

    def __init__(self, axis: Axis) -> None:
        self._axis = axis
        super().__init__(
            length=In(range(axis.neurons + 1), init=1),
            target=In(axis.neuron_bits),
            state=Out(axis_signature(axis)),
            **{name: In(1) for name in ("periodic", "forget", "move")},
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cells, state, now = self._axis.cells, self.state, _WindowRuns(self._axis, "now")
        in_use, seamless = self._measure(m)
        stage = Signal(self.latency)
        is_placed = Signal()
        m.d.sync += stage.eq(Cat(self.move, stage))
        m.d.comb += self.busy.eq(stage.any())
        m.d.comb += Cat(state.near, state.far, state.before_seam).eq(now.as_value())
        self._find_border(m)

        coming = _WindowRuns(self._axis, "coming")
        block = Signal.like(state.last_block, name="block")
        seam = Signal(self._axis.cell_bits)
        first = Signal(cells)
        changed = Signal(cells)
        ends = Signal(cells)
        with m.If(self.move):
            is_too_far = self.target > state.last_origin
            m.d.sync += state.origin.eq(Mux(is_too_far, state.last_origin, self.target))
        # Each of these follows the one above by a clock.
        m.d.sync += [
            block.eq(quotient(state.origin, cells)),
            coming.near.eq(times(block, cells)),
            seam.eq(state.origin - coming.near),
            coming.far.eq(Mux(block == state.last_block, 0, coming.near + cells)),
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
                state.enables.eq(in_use),
                state.joins.eq(Mux(seamless, in_use, in_use & ~last)),
                state.odd.eq(Cat(base[0] ^ (cell & 1) for cell, base in enumerate(bases))),
                state.changed.eq(changed),
                state.touched.eq((changed | ends | first | last) & in_use),
                ends.eq(first | last),
            ]
        with m.If(self.forget):
            m.d.sync += is_placed.eq(0)
        return m

    def _measure(self, m: Module) -> tuple[Signal, Signal]:
        """Work out what follows from the length. Gives the cells in use, and `Axis.seamless`."""
        cells, length, state = self._axis.cells, self.length, self.state
        in_use = Signal(cells)
        seamless = Signal()
        is_whole_blocks = times(state.last_block, cells) + cells == length
        m.d.sync += [
            in_use.eq(Cat(~is_below(length, cell + 1) for cell in range(cells))),
            seamless.eq(self.periodic & (length == cells)),
            state.span.eq(Mux(is_below(length, cells), length, cells)),
            state.last_neuron.eq(length - 1),
            state.last_block.eq(quotient((length - 1)[: len(length)], cells)),
            state.last_block_origin.eq(length - state.span),
            state.wraps.eq(self.periodic & state.last_block.any() & is_whole_blocks),
            state.last_origin.eq(Mux(state.wraps, state.last_neuron, state.last_block_origin)),
        ]
        m.d.sync += state.last_block_start.eq(times(state.last_block, cells))
        m.d.comb += [state.length.eq(length), state.is_periodic.eq(self.periodic)]
        return in_use, seamless

    def _find_border(self, m: Module) -> None:
        """A periodic mesh with no line to spare between the window's two borders is all border."""
        state, last = self.state, self.state.last_neuron
        reach = Signal(len(state.origin) + 1)
        is_all = Signal()
        before = Mux(state.origin == 0, Mux(self.periodic, last, 0), state.origin - 1)
        after = Mux(state.end == last, Mux(self.periodic, 0, last), state.end + 1)
        m.d.sync += [
            is_all.eq(self.periodic & is_below(self.length, self._axis.cells + 2)),
            reach.eq(state.origin + state.span - 1),
            state.crosses_edge.eq(reach > last),
            state.end.eq(Mux(state.crosses_edge, reach - self.length, reach)),
            state.border_first.eq(Mux(is_all, 0, before)),
            state.border_last.eq(Mux(is_all, last, after)),
        ]

    @staticmethod
    def _differences(old: _WindowRuns, new: _WindowRuns) -> Any:
        """Comparing runs, not cells, takes four comparators however long the side is."""
        changes = (
            Mux(old_base != new_base, old_cells & new_cells, 0)
            for old_cells, old_base in old.runs()
            for new_cells, new_base in new.runs()
        )
        return reduce(or_, changes)
