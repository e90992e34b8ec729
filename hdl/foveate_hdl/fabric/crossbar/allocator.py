"""The allocation of a crossbar's cells to the neurons that attention chooses."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out, Signature

from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam
from foveate_hdl.lib.streams import steady_stream
from foveate_model.machines.words import index_bits


def placement_signature(cells: int, label_bits: int) -> Signature:
    """The neuron in each cell, and masks of the `occupied` cells and of those with a newcomer."""
    residents = Out(ArrayLayout(label_bits, cells))
    return Signature({"residents": residents, "occupied": Out(cells), "is_new": Out(cells)})


def cell_holding(placement: Any, neuron: Any) -> Any:
    """The mask of the cell that holds this neuron, if any does."""
    return placement.occupied & Cat(resident == neuron for resident in placement.residents)


class CellAllocator(Unit):
    """An allocator that leaves winning residents in place, and gives newcomers the free cells.

    The `winners` of a round are distinct, as many in every round, and no more than the cells.
    `allocate` then ends the round, three clocks or more after the last. It is busy for longer
    while told to `pause`, and gives each cell that is `taken`, in order. `placement` has the
    outcome. `forget` empties every cell.
    """

    clocks_a_cell = 3

    def __init__(self, *, cells: int, label_bits: int) -> None:
        super().__init__(
            winners=In(steady_stream(neuron=label_bits)),
            taken=Out(steady_stream(cell=index_bits(cells))),
            placement=Out(placement_signature(cells, label_bits)),
            **{name: In(1) for name in ("forget", "allocate", "pause")},
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        placement, winner, taken = self.placement, self.winners.payload.neuron, self.taken
        cells, taken_cell = len(placement.occupied), taken.payload.cell
        m.submodules.newcomers = newcomers = DualPortRam(len(winner), cells)
        arrived = Signal(range(cells + 1))
        placed = Signal(range(cells + 1))
        kept = Signal(cells)
        here = Signal(cells)

        m.submodules.arrivals = p = Pipeline.on(self.winners)
        p.step(home=cell_holding(placement, winner))
        is_newcomer = p.valid & ~p.home.any()
        m.d.comb += [*newcomers.write(arrived, p.neuron, is_newcomer), *newcomers.read(placed)]
        with m.If(p.valid):
            m.d.sync += [kept.eq(kept | p.home), arrived.eq(arrived + is_newcomer)]

        newcomer = Signal.like(winner, name="newcomer")
        m.d.sync += taken.valid.eq(0)
        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.allocate):
                m.d.sync += [here.eq(1), taken_cell.eq(0), placement.is_new.eq(0)]
                m.next = "fetch"
            with m.State("fetch"), m.If(~self.pause):
                m.next = "look"
            with m.State("look"):
                m.d.sync += taken.valid.eq(~(kept & here).any() & (placed != arrived))
                m.d.sync += newcomer.eq(newcomers.read_data)
                m.next = "place"
            with m.State("place"):
                m.d.sync += [here.eq(here << 1), taken_cell.eq(taken_cell + 1)]
                m.d.sync += placed.eq(placed + taken.valid)
                m.next = "fetch"
                with m.If(here[-1]):
                    m.d.sync += [kept.eq(0), arrived.eq(0), placed.eq(0)]
                    m.next = "idle"
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))

        for cell, resident in enumerate(placement.residents):
            with m.If(taken.valid & here[cell]):
                m.d.sync += [
                    resident.eq(newcomer),
                    placement.occupied[cell].eq(1),
                    placement.is_new[cell].eq(1),
                ]
        with m.If(self.forget):
            m.d.sync += placement.occupied.eq(0)
        return m
