"""Along one axis of a torus, the window maps one-to-one onto the cells, the seam is open, and
the cells that a move gives another neuron are marked for loading. Its border holds every neighbour.
"""

from amaranth import Array, Cat, Const, Mux, Signal

from foveate_hdl.fabric.torus.axis import SETTLE_CLOCKS, holds, neuron_in
from foveate_model.machines.axis import Axis
from tests.hdl.proofs.prover import Proof

BORDER_CLOCKS = 1
"""After a move, before the border is right. Several phases pass before it is needed."""


class Steering:
    """Gives a `WindowAxis` any mesh and any moves, and says where its window should then be.

    The mesh may change between moves, with `forget`. Nothing is asked for unless `may_change`.
    """

    def __init__(self, proof, axis, *, cells, neurons, may_change=1):
        m = proof.m
        self._axis, self._cells = axis, cells
        self.origin = Signal.like(axis.state.origin)
        self.is_placed = Signal()
        self.is_still = self.is_placed & ~axis.busy

        proof.release(axis.move, axis.target, axis.forget)
        proof.assume(~(axis.move | axis.forget) | may_change & ~axis.busy)
        proof.assume(axis.length <= neurons)
        proof.assume(axis.length > 0)
        unsettled = Signal(range(SETTLE_CLOCKS + 1), init=SETTLE_CLOCKS)
        proof.assume(~axis.move | (unsettled == 0) & ~axis.forget)
        with m.If(axis.forget):
            m.d.sync += [x.eq(proof.free(len(x))) for x in (axis.length, axis.periodic)]
            m.d.sync += [self.is_placed.eq(0), unsettled.eq(SETTLE_CLOCKS)]
        with m.Elif(unsettled.any()):
            m.d.sync += unsettled.eq(unsettled - 1)

        lengths = [max(length, 1) for length in range(neurons + 1)]
        open_, periodic = (
            Array(Const(Axis(cells, length, wraps).last_origin) for length in lengths)[axis.length]
            for wraps in (False, True)
        )
        last = Mux(axis.periodic, periodic, open_)
        with m.If(axis.move):
            m.d.sync += self.origin.eq(Mux(axis.target > last, last, axis.target))
            m.d.sync += self.is_placed.eq(1)

    def includes(self, neuron):
        """Whether a neuron is among the `cells` from the origin onwards, end-around."""
        length = self._axis.length
        offset = Mux(neuron < self.origin, neuron + length, neuron) - self.origin
        return (neuron < length) & (offset < self._cells)

    def puts(self, neuron, cell):
        return self.includes(neuron) & (neuron % self._cells == cell)


def the_window_maps_onto_the_cells(axis_class, *, cells, neurons):
    proof = Proof()
    m = proof.m
    axis = proof.examine(axis_class(Axis(cells, neurons, periodic=False)), free=False)
    steering = Steering(proof, axis, cells=cells, neurons=neurons)
    held = [neuron_in(axis.state, Const(cell, range(max(cells, 2)))) for cell in range(cells)]
    held_before = [Signal(len(neuron)) for neuron in held]
    was_placed = Signal()
    with m.If(axis.move):
        m.d.sync += [Cat(held_before).eq(Cat(held)), was_placed.eq(steering.is_placed)]

    settled = Signal(range(BORDER_CLOCKS + 1))
    m.d.sync += settled.eq(Mux(steering.is_still, settled + (settled != BORDER_CLOCKS), 0))

    with m.If(steering.is_still):
        proof.claim(
            "the origin is as near the target as can be", axis.state.origin == steering.origin
        )
        for neuron in range(neurons):
            is_held = axis.state.enables[neuron % cells] & (held[neuron % cells] == neuron)
            proof.claim(
                "each neuron of the window has a cell", ~steering.includes(neuron) | is_held
            )
        for cell, neuron in enumerate(held):
            with m.If(axis.state.enables[cell]):
                proof.claim("a cell holds a neuron of the window", steering.puts(neuron, cell))
                is_new = ~was_placed | (neuron != held_before[cell])
                proof.claim("just the newcomers are changed", axis.state.changed[cell] == is_new)
                proof.claim("a newcomer is touched", axis.state.touched[cell] | ~is_new)

            after = (cell + 1) % cells
            successor = Mux(axis.periodic & (neuron + 1 == axis.length), 0, neuron + 1)
            is_link = (
                axis.state.enables[cell] & axis.state.enables[after] & (held[after] == successor)
            )
            proof.claim("no link conducts across the seam", ~axis.state.joins[cell] | is_link)
            proof.claim("each link within the window conducts", axis.state.joins[cell] | ~is_link)

        with m.If(settled == BORDER_CLOCKS):
            _claim_the_border(proof, axis, steering)

        is_longest = axis.length == neurons
        proof.cover("the window reaches the end", is_longest & steering.includes(neurons - 1))
        if neurons >= cells:
            proof.cover("there is no seam", axis.state.joins.all())
        if neurons >= 2 * cells > 2:
            proof.cover("the window wraps", steering.origin.any() & steering.includes(0))
    return proof


def _claim_the_border(proof, axis, steering):
    state, line = axis.state, proof.constant(len(axis.state.origin), "followed_line")
    first, last = state.border_first, state.border_last
    begun, unended = line >= first, line <= last
    is_scanned = Mux(first > last, begun | unended, begun & unended)
    before = Mux(axis.periodic & (line == 0), axis.length - 1, line - 1)
    after = Mux(axis.periodic & (line + 1 == axis.length), 0, line + 1)
    is_near = Cat((x >= 0) & steering.includes(x) for x in (before, line, after)).any()
    with proof.m.If(line < axis.length):
        proof.claim("the window's ends are right", holds(state, line) == steering.includes(line))
        proof.claim("the border is the window and its neighbours", is_scanned == is_near)
