"""The boundary logic of a torus: the window, its seam, and the cells that a move swaps."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Member, Out

from foveate_hdl.component import Component
from foveate_hdl.window_axis import WindowAxis
from foveate_model.machine import Axis, Machine, index_bits


def swap_payload(x: Axis, y: Axis) -> dict[str, Member]:
    """One swap: store neuron `old` from the cell if `evict` is set, then load neuron `new`."""
    return {
        "swap_column": Out(x.cell_bits),
        "swap_row": Out(y.cell_bits),
        "swap_evict": Out(1),
        "swap_old_x": Out(x.neuron_bits),
        "swap_old_y": Out(y.neuron_bits),
        "swap_new_x": Out(x.neuron_bits),
        "swap_new_y": Out(y.neuron_bits),
    }


class TorusBoundary(Component):
    """Moves the window, sets the array's switches, and lists the cells whose neuron changes.

    A roll and a jump are the same move, to a near origin or a far one. A move that swaps s cells
    takes 3 + s clocks: s is one column or row for a roll by one step, and at most the array.

    Ports
    -----
    move_valid, move_ready, move_x, move_y : stream in
        The new origin. One beyond an axis's last origin is taken as that origin.
    moving : Out(1)
        High for the two clocks after a move is taken. The switches change as it falls.
    window_x, window_y : Out
        The origin.
    column_enable, row_enable, column_join, row_join : Out
        The switches of the array port. Registered, and zero until the first move.
    swap_valid, swap_ready, and the ports of `swap_payload` : stream out
        Row by row, in the order of the cells. The first move fills the array and evicts nothing.
    """

    move_valid: Signal
    move_ready: Signal
    move_x: Signal
    move_y: Signal
    moving: Signal
    window_x: Signal
    window_y: Signal
    column_enable: Signal
    row_enable: Signal
    column_join: Signal
    row_join: Signal
    swap_valid: Signal
    swap_ready: Signal
    swap_column: Signal
    swap_row: Signal
    swap_evict: Signal
    swap_old_x: Signal
    swap_old_y: Signal
    swap_new_x: Signal
    swap_new_y: Signal

    def __init__(self, *, machine: Machine) -> None:
        self._axes = x, y = machine.axes
        super().__init__(
            {
                "move_valid": In(1),
                "move_ready": Out(1),
                "move_x": In(x.neuron_bits),
                "move_y": In(y.neuron_bits),
                "moving": Out(1),
                "window_x": Out(x.neuron_bits),
                "window_y": Out(y.neuron_bits),
                "column_enable": Out(x.cells),
                "row_enable": Out(y.cells),
                "column_join": Out(x.cells),
                "row_join": Out(y.cells),
                "swap_valid": Out(1),
                "swap_ready": In(1),
                **swap_payload(x, y),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.x = x = WindowAxis(axis=self._axes[0])
        m.submodules.y = y = WindowAxis(axis=self._axes[1])

        aim = Signal()
        place = Signal()
        rewire = Signal()
        m.d.comb += aim.eq(self.move_valid & self.move_ready)
        m.d.sync += [place.eq(aim), rewire.eq(place)]
        for axis in (x, y):
            m.d.comb += [axis.aim.eq(aim), axis.place.eq(place), axis.rewire.eq(rewire)]

        m.d.comb += [
            self.moving.eq(place | rewire),
            self.move_ready.eq(~self.moving & ~self.swap_valid),
            x.target.eq(self.move_x),
            y.target.eq(self.move_y),
            self.window_x.eq(x.origin),
            self.window_y.eq(y.origin),
            self.column_enable.eq(x.enables),
            self.row_enable.eq(y.enables),
            self.column_join.eq(x.joins),
            self.row_join.eq(y.joins),
            x.index.eq(self.swap_column),
            y.index.eq(self.swap_row),
            self.swap_old_x.eq(x.old_neuron),
            self.swap_old_y.eq(y.old_neuron),
            self.swap_new_x.eq(x.new_neuron),
            self.swap_new_y.eq(y.new_neuron),
        ]
        self._list_swaps(m, x, y, start=rewire)
        return m

    def _list_swaps(self, m: Module, x: WindowAxis, y: WindowAxis, *, start: Value) -> None:
        """Visit all of each changed row, and the changed columns of every other row."""
        changed_columns = Signal.like(x.changed)
        changed_rows = Signal.like(y.changed)
        rows_left = Signal.like(y.changed)
        columns_done = Signal.like(x.changed)

        with m.If(start):
            # Cell 0 is never surplus, so it is disabled only until the first move.
            loaded = x.enables[0]
            m.d.sync += [
                self.swap_evict.eq(loaded),
                changed_columns.eq(x.changed),
                changed_rows.eq(Mux(loaded, y.changed, -1)),
                rows_left.eq(Mux(loaded & ~x.changed.any(), y.changed, -1)),
            ]

        row = Signal.like(rows_left)
        columns_left = Signal.like(columns_done)
        column = Signal.like(columns_done)
        m.d.comb += [
            row.eq(_lowest_bit(rows_left)),
            columns_left.eq(~columns_done & Mux((row & changed_rows).any(), -1, changed_columns)),
            column.eq(_lowest_bit(columns_left)),
            self.swap_valid.eq(rows_left.any()),
            self.swap_column.eq(_position(column)),
            self.swap_row.eq(_position(row)),
        ]

        with m.If(self.swap_valid & self.swap_ready):
            with m.If(columns_left == column):
                m.d.sync += [rows_left.eq(rows_left & ~row), columns_done.eq(0)]
            with m.Else():
                m.d.sync += columns_done.eq(columns_done | column)


def _lowest_bit(mask: Value) -> Value:
    return mask & -mask


def _position(one_hot: Value) -> Value:
    places = range(len(one_hot))
    return Cat(
        (one_hot & sum(1 << place for place in places if place >> bit & 1)).any()
        for bit in range(index_bits(len(one_hot)))
    )
