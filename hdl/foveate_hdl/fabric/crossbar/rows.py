"""A sparse matrix's rows: a neuron, and the source of each of its links."""

from collections.abc import Mapping

from amaranth import Cat, Module, Mux, Signal

from foveate_hdl.fabric.crossbar.allocator import CellAllocator
from foveate_hdl.fabric.row import ROW_CLOCKS, RowReader
from foveate_hdl.lib.logic import one_hot_index
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import TablePort
from foveate_model.machines.build import Build


class SparseRows(RowReader):
    """A reader of sparse rows, which takes max(n + 1, 5) clocks for n links.

    It looks up the next row meanwhile. Beyond 2048 neurons that is slower, and a short row waits.
    """

    def __init__(
        self, build: Build, tables: Mapping[str, TablePort], allocator: CellAllocator
    ) -> None:
        super().__init__(build, tables["neuron"], label_bits=len(allocator.winner))
        self.most_neighbours = build.machine.neurons
        self._places, links = tables["row"], tables["link"]
        self._is_taken = Signal()
        self._asked_neuron = Signal.like(self.neuron, reset_less=True)
        self._places.read(self._is_taken, self._asked_neuron)

        self._own = Signal()
        self._other = Signal()
        self._last = Signal()
        self._link = Signal(links.table.address_bits, reset_less=True)
        self._owner = Signal.like(self.neuron, reset_less=True)
        self._pipeline = p = Pipeline(
            self._own | self._other | self._last,
            own=self._own,
            other=self._other,
            last=self._last,
            neuron=self._owner,
        )
        links.read(self._other, self._link)
        p.delay(links.latency)
        p.step(neuron=Mux(p.other, links.record.source, p.neuron), weight=links.record.weight)
        self.neurons.read(p.valid & (p.own | p.other), p.neuron)
        p.step(home=allocator.holding(p.neuron))
        p.step(
            cell=one_hot_index(p.home),
            is_linked=p.home.any(),
            is_new=(p.home & allocator.is_new).any(),
        )
        p.delay(self.neurons.latency - 2)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.pipeline = p = self._pipeline
        is_walking = self._walk(m)
        is_newcomer = Signal(reset_less=True)
        with m.If(self.own):
            m.d.sync += is_newcomer.eq(p.is_new)
        m.d.comb += [
            *(getattr(self, x).eq(p.valid & getattr(p, x)) for x in ("own", "other", "last")),
            *(
                getattr(self, x).eq(getattr(p, x))
                for x in ("neuron", "weight", "cell", "is_linked")
            ),
            self.slot.eq(p.cell),
            self.is_new.eq(p.is_new | (~p.own & is_newcomer)),
        ]
        self._hold(m, is_walking | p.busy)
        return m

    def _walk(self, m: Module) -> Signal:
        """Go through each row's links. Gives whether a row is in hand."""
        place, (is_taken, neuron, _) = self._places.record, self._asked()
        looking_up = Signal(self._places.latency - 1)
        is_next_known = Signal()
        m.d.sync += [self._is_taken.eq(is_taken), looking_up.eq(Cat(self._is_taken, looking_up))]
        with m.If(self.ready):
            m.d.sync += self._asked_neuron.eq(neuron)
        with m.If(looking_up[-1]):
            m.d.sync += is_next_known.eq(1)

        is_walking = Signal()
        is_in_hand = Signal()
        links_left = Signal.like(place.length)
        padding = Signal(ROW_CLOCKS - 2)
        begins = is_next_known & ~is_walking
        m.d.sync += [self._own.eq(0), self._other.eq(0), self._last.eq(0)]
        m.d.sync += self.ready.eq(begins | (~is_in_hand & ~is_taken))
        with m.If(is_taken | begins):
            m.d.sync += is_in_hand.eq(is_taken)
        with m.If(self._other):
            m.d.sync += self._link.eq(self._link + 1)
        with m.If(begins):
            m.d.sync += [is_walking.eq(1), is_next_known.eq(0), self._own.eq(1), padding.eq(-1)]
            m.d.sync += [self._link.eq(place.start), links_left.eq(place.length)]
            m.d.sync += self._owner.eq(self._asked_neuron)
        with m.Elif(is_walking & ~self.pause):
            is_last = ~padding[0] & ~links_left[1:].any()
            m.d.sync += [self._other.eq(links_left.any()), padding.eq(padding >> 1)]
            m.d.sync += [self._last.eq(is_last), is_walking.eq(~is_last)]
            with m.If(links_left.any()):
                m.d.sync += links_left.eq(links_left - 1)
        is_working = Signal()
        m.d.comb += is_working.eq(is_walking | is_in_hand)
        return is_working
