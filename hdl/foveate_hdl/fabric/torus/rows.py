"""A mesh's rows: a neuron and its four neighbours, whose weights are in its own record."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal

from foveate_hdl.fabric.row import ROW_CLOCKS, RowReader
from foveate_hdl.fabric.torus.axis import WindowAxis
from foveate_hdl.fabric.torus.window import WindowLogic
from foveate_hdl.lib.logic import one_hot_index, one_hot_mux
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import TablePort
from foveate_model.machines.build import Build
from foveate_model.network.mesh import DIRECTIONS


class MeshRows(RowReader):
    """A reader of five clocks a row, of which `beside` marks the last four, neighbours or not.

    A neuron's label is its x then y, and its place its column then row. The reader `is_reading`
    while a row is on its way.
    """

    most_neighbours = len(DIRECTIONS)

    def __init__(self, build: Build, neurons: TablePort, window: WindowLogic) -> None:
        label_bits = len(window.neuron_x) + len(window.neuron_y)
        place_bits = len(window.column) + len(window.row)
        super().__init__(build, neurons, label_bits=label_bits, place_bits=place_bits)
        self._window = window
        self._beat = Signal(ROW_CLOCKS)
        self.beside = Signal()
        self.is_reading = Signal()
        self._x = Signal.like(window.neuron_x)
        self._y = Signal.like(window.neuron_y)
        self._column = Signal.like(window.column)
        self._row = Signal.like(window.row)
        self._pipeline = p = self._name_neighbours()
        neurons.read(p.valid & p.exists, self.address(p.neuron))
        p.delay(neurons.latency)

    def address(self, neuron: Any) -> Any:
        """Row by row, with room in each for the widest mesh."""
        x, y = neuron[: len(self._x)], neuron[len(self._x) :]
        width = self._build.machine.axes[0].neurons
        return neuron if width == 1 << len(x) else y * width + x

    def _name_neighbours(self) -> Pipeline:
        beat, x, y, column, row = self._beat, self._x, self._y, self._column, self._row
        across, down = self._window.x, self._window.y
        choices = [(1, x, y, 0, 0)]
        for step_x, step_y in DIRECTIONS.values():
            if step_x:
                exists, to, is_linked, is_new = _beside(across, x, column, step_x)
                choices.append((exists, to, y, is_linked, is_new))
            else:
                exists, to, is_linked, is_new = _beside(down, y, row, step_y)
                choices.append((exists, x, to, is_linked, is_new))
        exists, to_x, to_y, is_linked, is_new = (
            one_hot_mux(zip(beat, values, strict=True)) for values in zip(*choices, strict=True)
        )
        p = Pipeline(beat.any())
        p.step(
            own=beat[0],
            last=beat[-1],
            slot=one_hot_index(beat[1:]),
            cell=row * self._build.machine.shape[0] + column,
            exists=exists,
            neuron=Cat(to_x[: len(x)], to_y[: len(y)]),
            is_linked=is_linked,
            is_new=is_new | across.changed.bit_select(column, 1) | down.changed.bit_select(row, 1),
        )
        return p

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.pipeline = p = self._pipeline
        is_taken, neuron, place = self._asked()
        m.d.sync += [
            self._beat.eq(Cat(is_taken, self._beat)),
            self.ready.eq(~is_taken & ~self._beat[:-2].any() & ~self.pause),
        ]
        with m.If(self.ready):
            m.d.sync += [Cat(self._x, self._y).eq(neuron), Cat(self._column, self._row).eq(place)]

        m.d.comb += [
            self.own.eq(p.valid & p.own),
            self.beside.eq(p.valid & ~p.own),
            self.other.eq(self.beside & p.exists),
            self.last.eq(p.valid & p.last),
            *(
                getattr(self, x).eq(getattr(p, x))
                for x in ("neuron", "cell", "slot", "is_linked", "is_new")
            ),
        ]
        west, *others = DIRECTIONS
        following = one_hot_mux(
            (p.slot == slot, self.held[name]) for slot, name in enumerate(others)
        )
        m.d.sync += self.weight.eq(Mux(p.own, self.record[west], following))
        m.d.sync += self.is_reading.eq(p.busy)
        self._hold(m, p.busy)
        return m


def _beside(axis: WindowAxis, line: Any, cell: Any, step: int) -> tuple[Any, Any, Any, Any]:
    """Whether a line has a neighbour this way, which, whether it is linked, and whether new."""
    ends: tuple[Any, Any] = 0, axis.last_neuron
    edge, far_edge = ends[::-step]
    joins = axis.joins.rotate_left(int(step < 0)).bit_select(cell, 1)
    changed = axis.changed.rotate_right(step).bit_select(cell, 1)
    is_at_edge = line == edge
    neighbour = Mux(is_at_edge, far_edge, line + step)[: len(line)]
    return ~is_at_edge | axis.periodic, neighbour, joins, changed
