"""The swap: from rows of memory to the states, links and biases of the array's cells."""

from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal

from foveate_hdl.arrays.port import ArrayPort
from foveate_hdl.fabric.field import FIELD_LATENCY, Field
from foveate_hdl.fabric.row import ROW_CLOCKS, RowReader
from foveate_hdl.lib.logic import one_hot_mux
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.array_port import bias_slot, clear_slot
from foveate_model.machines.build import Build


class CellLoader(Elaboratable):
    """The loader that sends the array just what each row's cell lacks, while `enable` is high.

    That is a newcomer's state, each link with a newcomer at either end, and any bias or weight
    that differs from the last. `words` counts them. `clear` unlinks a `cleared_cell`.
    """

    def __init__(
        self, build: Build, rows: RowReader, field: Field, array: ArrayPort, enable: Any
    ) -> None:
        self._build, self._rows, self._field = build, rows, field
        self._array, self._enable = array, enable
        self.clear = Signal()
        self.cleared_cell = Signal.like(rows.cell)
        self.words = Signal(2)
        self.busy = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        build, rows, array = self._build, self._rows, self._array
        is_newcomer = Signal(reset_less=True)
        with m.If(rows.own):
            m.d.sync += is_newcomer.eq(rows.is_new)
        m.d.sync += array.load.eq(self._enable & rows.own & rows.is_new)
        m.d.comb += [array.load_cell.eq(rows.held_cell), array.load_u.eq(rows.held.u)]

        m.submodules.biases = biases = self._biases(m, is_newcomer)
        m.submodules.links = links = self._links(m)
        # A bias then comes just after its row's last link, where the next row has none.
        links.delay(biases.latency - 1 - links.latency)

        sets_link, sets_bias = (p.valid & p.differs for p in (links, biases))
        settings = [
            (sets_link, links.cell, links.slot, links.weight),
            (sets_bias, biases.cell, bias_slot(build), biases.bias.code),
            (self.clear, self.cleared_cell, clear_slot(build), 0),
        ]
        for part, signal in enumerate([array.set_cell, array.set_slot, array.set_code], start=1):
            m.d.sync += signal.eq(one_hot_mux((setting[0], setting[part]) for setting in settings))
        m.d.sync += [
            array.set.eq(sets_link | sets_bias | self.clear),
            self.words.eq(array.load + (sets_link | sets_bias)),
            self.busy.eq(links.busy | biases.busy | array.set),
        ]
        return m

    def _links(self, m: Module) -> Pipeline:
        rows, build = self._rows, self._build
        p = Pipeline(
            self._enable & rows.other & rows.is_linked,
            cell=rows.held_cell,
            slot=rows.slot,
            weight=rows.weight,
            differs=rows.is_new,
        )
        if build.line_phase:
            m.submodules.last_weights = last = DualPortRam(
                p.weight.shape(), build.slots * build.cells
            )
            m.d.comb += last.read(Cat(p.slot, p.cell), p.valid)
            p.step()
            m.d.comb += last.write(Cat(p.slot, p.cell), p.weight, p.valid)
            p.step(last=last.read_data)
            p.step(differs=p.differs | (p.weight != p.last))
        return p

    def _biases(self, m: Module, is_newcomer: Any) -> Pipeline:
        rows, state = self._rows, self._build.numbers.state
        m.submodules.last_biases = last = DualPortRam(self._array.load_u.shape(), self._build.cells)
        p = Pipeline(
            self._enable & rows.last, spacing=ROW_CLOCKS, cell=rows.held_cell, is_new=is_newcomer
        )
        p.delay(FIELD_LATENCY)
        m.d.comb += last.read(p.cell, p.valid)
        p.step(bias=self._field.total.nearest(state))
        p.step(bias=p.bias.clipped(state), last=last.read_data)
        p.step(differs=p.is_new | (p.bias.code != p.last))
        m.d.comb += last.write(p.cell, p.bias.code, p.valid)
        return p
