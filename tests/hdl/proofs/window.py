"""A torus's window lists each cell that it should exactly once, with that cell's neuron.

Any one cell is followed through any sequence of moves and lists. That the axes' masks and neurons
are right is the axis's own proof, and the two together say that a swap loses no neuron.
"""

from amaranth import Signal
from amaranth.lib.wiring import connect

from foveate_hdl.fabric.torus.axis import WindowAxis, neuron_in
from foveate_model.machines.torus import Torus
from foveate_model.network.mesh import Mesh
from tests.hdl.proofs.axis import Steering
from tests.hdl.proofs.prover import Proof


def the_window_lists_its_cells(scan_class, *, cells, mesh):
    proof = Proof(clocks=30 + 2 * cells[0] * cells[1])
    m = proof.m
    torus = Torus(cells, mesh=Mesh(*mesh))
    window = proof.examine(scan_class(torus), free=False)
    x_axis, y_axis = (proof.examine(WindowAxis(axis), free=False) for axis in torus.axes)
    x, y, requests, request = x_axis.state, y_axis.state, window.requests, window.requests.payload
    connect(m, x, window.x)
    connect(m, y, window.y)
    proof.release(requests.ready, window.list_all, window.list_touched)
    is_asked = window.list_all | window.list_touched
    is_listing = Signal()
    may_change = ~is_listing & ~is_asked
    across = Steering(proof, x_axis, cells=cells[0], neurons=mesh[0], may_change=may_change)
    down = Steering(proof, y_axis, cells=cells[1], neurons=mesh[1], may_change=may_change)
    proof.assume(~is_asked | ~is_listing & across.is_still & down.is_still)

    column = proof.constant(len(request.column), "followed_column")
    row = proof.constant(len(request.row), "followed_row")
    is_enabled = x.enables.bit_select(column, 1) & y.enables.bit_select(row, 1)
    is_touched = x.touched.bit_select(column, 1) | y.touched.bit_select(row, 1)
    lists_all = Signal()
    was_listed = Signal()

    with m.If(is_asked):
        m.d.sync += [is_listing.eq(1), lists_all.eq(window.list_all), was_listed.eq(0)]
    with m.If(requests.valid & requests.ready & (request.column == column) & (request.row == row)):
        is_right = (request.x == neuron_in(x, column)) & (request.y == neuron_in(y, row))
        proof.claim("a cell is listed with its neuron", is_right)
        proof.claim("no cell is listed twice, or unasked", is_listing & ~was_listed)
        m.d.sync += was_listed.eq(1)
    was_asked = Signal()
    m.d.sync += was_asked.eq(is_asked)
    with m.If(is_listing & ~was_asked & ~window.busy):
        m.d.sync += is_listing.eq(0)
        with m.If(lists_all):
            proof.claim("every enabled cell is listed", was_listed == is_enabled)
        with m.Else():
            proof.claim("every touched cell is loaded", was_listed == is_enabled & is_touched)
            proof.cover("a cell is loaded", was_listed)
            if min(cells) > 2:  # Otherwise every cell is on the rim.
                proof.cover("an enabled cell is left alone", is_enabled & ~was_listed)
    return proof
