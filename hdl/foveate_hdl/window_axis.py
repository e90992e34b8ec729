"""Where a torus's window lies along one axis, and what that means for each cell."""

from functools import reduce
from operator import or_

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from foveate_hdl.component import Component
from foveate_model.machine import Axis


class _Placement:
    """The window as two runs of cells, on either side of the seam.

    Cell c holds neuron `near + c` from the seam onwards, and `far + c` before it.
    """

    def __init__(self, axis: Axis, name: str) -> None:
        self.seam = Signal(axis.cell_bits, name=f"{name}_seam")
        self.near = Signal(axis.neuron_bits, name=f"{name}_near")
        self.far = Signal(axis.neuron_bits, name=f"{name}_far")
        self.before_seam = Signal(axis.span, name=f"{name}_before_seam")

    def runs(self) -> list[tuple[Value, Value]]:
        """Each run's cells, as a mask, and its base."""
        return [(~self.before_seam, self.near), (self.before_seam, self.far)]

    def neuron_in(self, cell: Value) -> Value:
        return Mux(cell < self.seam, self.far, self.near) + cell


class WindowAxis(Component):
    """One axis of `TorusBoundary`, which pulses `aim`, `place` and `rewire` on successive clocks.

    Ports
    -----
    aim, target : In
        Moves `origin` to the target, or as near as the mesh allows.
    place : In
        Works out which neuron each cell is to hold. `changed` is valid on the next clock.
    rewire : In
        Sets `enables` and `joins`.
    origin, enables, joins : Out
        Registered. `enables` and `joins` are zero until the first move.
    changed : Out
        The cells whose neuron the last move changed.
    index : In, old_neuron, new_neuron : Out
        The neuron that cell `index` held before the last move, and the one it holds after.
    """

    aim: Signal
    target: Signal
    place: Signal
    rewire: Signal
    origin: Signal
    enables: Signal
    joins: Signal
    changed: Signal
    index: Signal
    old_neuron: Signal
    new_neuron: Signal

    def __init__(self, *, axis: Axis) -> None:
        self._axis = axis
        super().__init__(
            {
                "aim": In(1),
                "target": In(axis.neuron_bits),
                "place": In(1),
                "rewire": In(1),
                "origin": Out(axis.neuron_bits),
                "enables": Out(axis.cells),
                "joins": Out(axis.cells),
                "changed": Out(axis.span),
                "index": In(axis.cell_bits),
                "old_neuron": Out(axis.neuron_bits),
                "new_neuron": Out(axis.neuron_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        axis = self._axis
        old, new = _Placement(axis, "old"), _Placement(axis, "new")

        with m.If(self.aim):
            too_far = self.target > axis.last_origin
            m.d.sync += self.origin.eq(Mux(too_far, axis.last_origin, self.target))

        seam = Signal(axis.cell_bits)
        near = Signal(axis.neuron_bits)
        far = near + axis.cells
        m.d.comb += [seam.eq(self.origin % axis.cells), near.eq(self.origin - seam)]
        for placement in (old, new):
            m.d.comb += placement.before_seam.eq((Const(1) << placement.seam) - 1)

        with m.If(self.place):
            m.d.sync += [
                old.seam.eq(new.seam),
                old.near.eq(new.near),
                old.far.eq(new.far),
                new.seam.eq(seam),
                new.near.eq(near),
                new.far.eq(Mux(far == axis.neurons, 0, far) if axis.wraps else far),
            ]

        with m.If(self.rewire):
            in_use = Const((1 << axis.span) - 1, axis.span)
            last_cell = (Const(1) << new.seam)[: axis.span].rotate_right(1)
            m.d.sync += [
                self.enables.eq(in_use),
                self.joins.eq(in_use if axis.seamless else ~last_cell),
            ]

        # Comparing runs, not cells, takes four comparators however long the side is.
        changes = [
            Mux(old_base != new_base, old_cells & new_cells, 0)
            for old_cells, old_base in old.runs()
            for new_cells, new_base in new.runs()
        ]
        m.d.comb += [
            self.changed.eq(reduce(or_, changes)),
            self.old_neuron.eq(old.neuron_in(self.index)),
            self.new_neuron.eq(new.neuron_in(self.index)),
        ]
        return m
