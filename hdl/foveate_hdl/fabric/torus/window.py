"""The boundary logic of a torus: the window on both axes, and the cells that a move concerns."""

from amaranth import Cat, Elaboratable, Module, Mux, Signal

from foveate_hdl.fabric.torus.axis import WindowAxis
from foveate_hdl.lib.logic import one_hot_index
from foveate_model.machines.machine import Machine


class WindowLogic(Elaboratable):
    """The axes `x` and `y`, and a scan of cells row by row, at one every five clocks at most.

    `list_all` lists every enabled cell. `list_touched` lists those in a touched column or row:
    the newcomers, and the rim of the window before and after its move, whose biases may change.
    After a roll by one step they are three lines along one side and two along the other.

    The cell at (`column`, `row`), which holds (`neuron_x`, `neuron_y`), is `valid` until `ready`.
    """

    def __init__(self, machine: Machine) -> None:
        across, down = machine.axes
        self.x, self.y = WindowAxis(across), WindowAxis(down)
        self.list_all = Signal()
        self.list_touched = Signal()
        self.valid = Signal()
        self.ready = Signal()
        self.busy = Signal()
        self.column = Signal(across.cell_bits)
        self.row = Signal(down.cell_bits)
        self.neuron_x = Signal(across.neuron_bits)
        self.neuron_y = Signal(down.neuron_bits)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.x, m.submodules.y = x, y = self.x, self.y
        lists_all = Signal()
        left = Signal.like(x.enables)
        picked = Signal.like(x.enables)
        is_last_row = Signal()
        m.d.sync += is_last_row.eq(~Cat(y.enables[1:], 0).bit_select(self.row, 1))

        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.list_all | self.list_touched):
                m.d.sync += [lists_all.eq(self.list_all), self.row.eq(0)]
                m.next = "row"
            with m.State("row"):
                is_whole = lists_all | y.touched.bit_select(self.row, 1)
                m.d.sync += left.eq(Mux(is_whole, x.enables, x.touched))
                m.next = "pick"
            with m.State("pick"):
                m.d.sync += picked.eq(left & -left)
                m.next = "number"
            with m.State("number"):
                m.d.sync += [self.column.eq(one_hot_index(picked)), left.eq(left & ~picked)]
                m.next = "name"
            with m.State("name"):
                m.d.sync += self.neuron_x.eq(x.neuron_in(self.column))
                m.d.sync += [self.neuron_y.eq(y.neuron_in(self.row)), self.valid.eq(1)]
                m.next = "offer"
            with m.State("offer"), m.If(self.ready):
                m.d.sync += self.valid.eq(0)
                with m.If(left.any()):
                    m.next = "pick"
                with m.Elif(is_last_row):
                    m.next = "idle"
                with m.Else():
                    m.d.sync += self.row.eq(self.row + 1)
                    m.next = "row"
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))
        return m
