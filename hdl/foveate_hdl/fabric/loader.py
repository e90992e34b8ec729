"""The swap: from rows of memory to the states, links and biases of the array's cells."""

from amaranth import Cat, Module
from amaranth.lib.wiring import In, Out

from foveate_hdl.arrays.port import load_stream, setting_stream
from foveate_hdl.fabric.field import FieldAdder
from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.delay_line import delay_in_ram
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.logic import one_hot_mux
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam
from foveate_hdl.lib.streams import send, steady_stream
from foveate_model.machines.array_port import bias_slot, clear_slot
from foveate_model.machines.words import index_bits

_BIAS_STEPS = 3


class CellLoader(Unit):
    """The unit that sends the array just what each row's cell lacks.

    That is a newcomer's state, each link with a newcomer at either end, and any bias or weight
    that differs from the last. `words` counts them. Each of the `cleared` cells loses its links.
    The array takes `setting_clocks` over a setting, for which this stays busy whether it sends one
    or not, so that a swap's length does not depend on the data.
    """

    load_latency = 1

    def __init__(self, rows: RowFormat, *, setting_clocks: int) -> None:
        self._rows, self._build, self._setting_clocks = rows, rows.build, setting_clocks
        super().__init__(
            beats=In(rows.beats),
            fields=In(rows.fields),
            cleared=In(steady_stream(cell=index_bits(rows.build.cells))),
            loads=Out(load_stream(rows.build)),
            settings=Out(setting_stream(rows.build)),
            words=Out(2),
        )

    @staticmethod
    def latency(setting_clocks: int) -> int:
        """From a field until the array has the bias."""
        return _BIAS_STEPS + 1 + setting_clocks

    def elaborate(self, platform: object) -> Module:
        m = Module()
        build, beat, cleared = self._build, self.beats.payload, self.cleared
        is_newcomer = self.beats.valid & beat.first & beat.row.is_new
        m.d.sync += send(self.loads, is_newcomer, cell=beat.row.cell, u=beat.row.record.u)

        m.submodules.biases = biases = self._biases(m)
        m.submodules.links = links = self._links(m)
        # A bias then comes just after its row's last link, where the next row has none.
        wait = FieldAdder.latency(self._rows) + biases.latency - 1 - links.latency
        delay_in_ram(m, links, wait, "weight", "cell", "slot", "differs")

        sets_link, sets_bias = (p.valid & p.differs for p in (links, biases))
        whens, *parts = zip(
            (sets_link, links.cell, links.slot, links.weight),
            (sets_bias, biases.cell, bias_slot(build), biases.bias.code),
            (cleared.valid, cleared.payload.cell, clear_slot(build), 0),
            strict=True,
        )
        cell, slot, code = (one_hot_mux(zip(whens, part, strict=True)) for part in parts)
        m.d.sync += send(self.settings, Cat(whens).any(), cell=cell, slot=slot, code=code)
        m.d.sync += self.words.eq(self.loads.valid + (sets_link | sets_bias))
        biases.delay(self.latency(self._setting_clocks) - biases.latency)
        m.d.sync += self.busy.eq(biases.busy)
        return m

    def _links(self, m: Module) -> Pipeline:
        build, beat = self._build, self.beats.payload
        p = Pipeline(
            self.beats.valid & ~beat.first & beat.link.is_wired,
            cell=beat.row.cell,
            slot=beat.link.slot,
            weight=beat.link.weight,
            differs=beat.link.is_new,
        )
        if build.line_phase:
            last = DualPortRam(p.weight.shape(), build.slots * build.cells)
            m.submodules.last_weights = last
            m.d.comb += last.read(Cat(p.slot, p.cell), p.valid)
            p.step()
            m.d.comb += last.write(Cat(p.slot, p.cell), p.weight, p.valid)
            p.step(last=last.read_data)
            p.step(differs=p.differs | (p.weight != p.last))
        return p

    def _biases(self, m: Module) -> Pipeline:
        rows, state, row = self._rows, self._build.numbers.state, self.fields.payload.row
        last = DualPortRam(self.loads.payload.u.shape(), self._build.cells)
        m.submodules.last_biases = last
        p = Pipeline(self.fields.valid, spacing=rows.spacing, cell=row.cell, is_new=row.is_new)
        m.d.comb += last.read(p.cell, p.valid)
        p.step(bias=Fixed(self.fields.payload.field, rows.field_fraction).nearest(state))
        p.step(bias=p.bias.clipped(state), last=last.read_data)
        p.step(differs=p.is_new | (p.bias.code != p.last))
        p.require_latency(_BIAS_STEPS)
        m.d.comb += last.write(p.cell, p.bias.code, p.valid)
        return p
