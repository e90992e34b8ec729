"""The scans that ask for a mesh's rows: of a rectangle of the mesh, and of the window's cells."""

from typing import Any

from amaranth import EnableInserter, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.torus.axis import axis_ports, neuron_in
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.logic import one_hot_index
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.streams import send, stalling_stream
from foveate_model.machines.machine import Machine


def mesh_requests(machine: Machine) -> Any:
    """The neuron at (`x`, `y`). In a swap it is in the cell at (`column`, `row`)."""
    across, down = machine.axes
    return stalling_stream(
        x=across.neuron_bits, y=down.neuron_bits, column=across.cell_bits, row=down.cell_bits
    )


class MeshScan(Unit):
    """A scan of neurons row by row, one a clock.

    `list_all` lists the mesh. `list_border` lists the window and the lines next to it, which hold
    every neuron whose score a visit can change.
    """

    latency = 1

    def __init__(self, machine: Machine) -> None:
        super().__init__(
            **axis_ports(machine),
            list_all=In(1),
            list_border=In(1),
            requests=Out(mesh_requests(machine)),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        requests, starts = self.requests, self.list_all | self.list_border
        x, y = requests.payload.x, requests.payload.y
        first_x, last_x = (Signal.like(x, name=name) for name in ("first_x", "last_x"))
        last_y = Signal.like(y, name="last_y")
        with m.If(starts):
            for axis, firsts, last in (self.x, (x, first_x), last_x), (self.y, (y,), last_y):
                m.d.sync += [one.eq(Mux(self.list_all, 0, axis.border_first)) for one in firsts]
                m.d.sync += last.eq(Mux(self.list_all, axis.last_neuron, axis.border_last))
            m.d.sync += requests.valid.eq(1)
        with m.Elif(requests.valid & requests.ready):
            m.d.sync += x.eq(Mux(x == self.x.last_neuron, 0, x + 1))
            with m.If(x == last_x):
                m.d.sync += [x.eq(first_x), y.eq(Mux(y == self.y.last_neuron, 0, y + 1))]
                m.d.sync += requests.valid.eq(y != last_y)
        m.d.sync += self.busy.eq(requests.valid)
        return m


class CellScan(Unit):
    """A scan of the window's cells row by row, one a clock.

    `list_all` lists every enabled cell. `list_touched` lists those in a touched column or row:
    the newcomers, and the rim of the window before and after its move, whose biases may change.
    After a roll by one step they are three lines along one side and two along the other.
    """

    latency = 4

    def __init__(self, machine: Machine) -> None:
        super().__init__(
            **axis_ports(machine),
            list_all=In(1),
            list_touched=In(1),
            requests=Out(mesh_requests(machine)),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        x, y, requests = self.x, self.y, self.requests
        is_listing = Signal()
        row = Signal.like(requests.payload.row, name="row")
        left = Signal.like(x.enables, name="left")
        # Bit i is about the row that comes i + 1 after this one.
        rows_left = Signal.like(y.enables, name="rows_left")
        whole_rows = Signal.like(y.enables, name="whole_rows")
        others = (left & (left - 1))[: len(left)]

        def begin_row(rows: Any, whole: Any) -> None:
            m.d.sync += [is_listing.eq(rows[0]), left.eq(Mux(whole[0], x.enables, x.touched))]
            m.d.sync += [rows_left.eq(rows[1:]), whole_rows.eq(whole[1:])]

        with m.If(self.list_all | self.list_touched):
            begin_row(y.enables, Mux(self.list_all, y.enables, y.touched))
            m.d.sync += row.eq(0)
        with m.Elif(is_listing & requests.ready):
            m.d.sync += left.eq(others)
            with m.If(~others.any()):
                begin_row(rows_left, whole_rows)
                m.d.sync += row.eq(row + 1)

        p = Pipeline(is_listing, row=row)
        p.step(picked=left & ~others)
        p.step(column=one_hot_index(p.picked))
        p.step(x=neuron_in(x, p.column), y=neuron_in(y, p.row))
        p.require_latency(self.latency - 1)
        m.d.comb += send(requests, p.valid, x=p.x, y=p.y, column=p.column, row=p.row)
        m.submodules.pipeline = EnableInserter(requests.ready)(p)
        m.d.sync += self.busy.eq(p.busy)
        return m
