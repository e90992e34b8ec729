"""The allocation of a crossbar's cells to the neurons that attention chooses."""

from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal

from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.words import index_bits


class CellAllocator(Elaboratable):
    """An allocator that leaves winning residents in place, and gives newcomers the free cells.

    `wins` names one `winner` a clock at most: distinct ones, as many in every round, and no more
    than the cells. `allocate` then ends the round, three clocks or more after the last. It is
    `busy` for three clocks a cell, or longer while told to `pause`, and pulses `taken` with each
    `taken_cell`, in order. `residents` and the masks `occupied` and `is_new` have the outcome.
    `forget` empties every cell.
    """

    def __init__(self, *, cells: int, label_bits: int) -> None:
        self.forget = Signal()
        self.wins = Signal()
        self.winner = Signal(label_bits)
        self.allocate = Signal()
        self.pause = Signal()
        self.busy = Signal()
        self.taken = Signal()
        self.taken_cell = Signal(index_bits(cells))
        self.residents = [Signal(label_bits, name=f"resident_{cell}") for cell in range(cells)]
        self.occupied = Signal(cells)
        self.is_new = Signal(cells)

    def holding(self, neuron: Any) -> Any:
        """The mask of the cell that holds this neuron, if any does."""
        return self.occupied & Cat(resident == neuron for resident in self.residents)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cells = len(self.residents)
        m.submodules.newcomers = newcomers = DualPortRam(len(self.winner), cells)
        arrived = Signal(range(cells + 1))
        placed = Signal(range(cells + 1))
        kept = Signal(cells)
        here = Signal(cells)

        m.submodules.arrivals = p = Pipeline(self.wins, neuron=self.winner)
        p.step(home=self.holding(self.winner))
        is_newcomer = p.valid & ~p.home.any()
        m.d.comb += [*newcomers.write(arrived, p.neuron, is_newcomer), *newcomers.read(placed)]
        with m.If(p.valid):
            m.d.sync += [kept.eq(kept | p.home), arrived.eq(arrived + is_newcomer)]

        newcomer = Signal.like(self.winner)
        m.d.sync += self.taken.eq(0)
        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.allocate):
                m.d.sync += [here.eq(1), self.taken_cell.eq(0), self.is_new.eq(0)]
                m.next = "fetch"
            with m.State("fetch"), m.If(~self.pause):
                m.next = "look"
            with m.State("look"):
                m.d.sync += self.taken.eq(~(kept & here).any() & (placed != arrived))
                m.d.sync += newcomer.eq(newcomers.read_data)
                m.next = "place"
            with m.State("place"):
                m.d.sync += [here.eq(here << 1), self.taken_cell.eq(self.taken_cell + 1)]
                m.d.sync += placed.eq(placed + self.taken)
                m.next = "fetch"
                with m.If(here[-1]):
                    m.d.sync += [kept.eq(0), arrived.eq(0), placed.eq(0)]
                    m.next = "idle"
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))

        for cell, resident in enumerate(self.residents):
            with m.If(self.taken & here[cell]):
                m.d.sync += [
                    resident.eq(newcomer),
                    self.occupied[cell].eq(1),
                    self.is_new[cell].eq(1),
                ]
        with m.If(self.forget):
            m.d.sync += self.occupied.eq(0)
        return m
