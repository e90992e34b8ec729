"""The list of neurons whose bids are out of date."""

from itertools import pairwise
from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal

from foveate_hdl.fabric.row import RowReader
from foveate_hdl.lib.logic import one_hot_mux
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import DualPortRam


class Worklist(Elaboratable):
    """A list that holds each added neuron once, until it is told to `clear`.

    A pulse on one of its `replays` asks for the row of each in turn.
    """

    def __init__(self, rows: RowReader, depth: int) -> None:
        self._rows, self._request = rows, rows.new_request()
        self._depth = depth
        self._additions: list[tuple[Any, Any, Any]] = []
        self._replays: list[Signal] = []
        self._lag = 0
        self.clear = Signal()
        self.busy = Signal()

    def add(self, when: Any, neuron: Any, was_listed: Any, *, lag: int) -> None:
        """`was_listed` is from the neuron's record, which may miss the last `lag` clocks' marks."""
        self._additions.append((when, neuron, was_listed))
        self._lag = max(self._lag, lag)
        self._rows.neurons.write(when, self._rows.address(neuron), listed=1)

    def new_replay(self, name: str) -> Signal:
        self._replays.append(Signal(name=name))
        return self._replays[-1]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request = self._request
        m.submodules.entries = entries = DualPortRam(len(request.neuron), self._depth)
        length = Signal(range(self._depth + 1))
        place = Signal(range(self._depth + 1))

        m.submodules.adding = p = self._without_repeats(m)
        is_new = p.valid & ~p.is_repeat
        m.d.comb += entries.write(length, p.neuron, is_new)
        m.d.sync += self.busy.eq(p.busy)
        with m.If(self.clear):
            m.d.sync += length.eq(0)
        with m.Elif(is_new):
            m.d.sync += length.eq(length + 1)

        with m.FSM() as fsm:
            with m.State("idle"), m.If(Cat(self._replays).any()):
                m.d.sync += place.eq(0)
                m.next = "read"
            with m.State("read"):
                m.d.sync += place.eq(place + 1)
                m.next = "ask"
                with m.If(place == length):
                    m.next = "idle"
            with m.State("ask"):
                m.d.sync += [request.neuron.eq(entries.read_data), request.valid.eq(1)]
                m.next = "wait"
            with m.State("wait"), m.If(self._rows.ready):
                m.d.sync += request.valid.eq(0)
                m.next = "read"
        m.d.comb += entries.read(place, fsm.ongoing("read"))
        m.d.comb += request.busy.eq(~fsm.ongoing("idle"))
        return m

    def _without_repeats(self, m: Module) -> Pipeline:
        adds = Cat(when for when, _, _ in self._additions).any()
        neuron = one_hot_mux((when, neuron) for when, neuron, _ in self._additions)
        p = Pipeline(adds, neuron=neuron)
        p.step(is_repeat=one_hot_mux((when, listed) for when, _, listed in self._additions))
        were_added = Signal(self._lag)
        recent = [
            Signal.like(p.neuron, name=f"recent_{x}", reset_less=True) for x in range(self._lag)
        ]
        m.d.sync += were_added.eq(Cat(p.valid, were_added))
        m.d.sync += [older.eq(newer) for newer, older in pairwise([p.neuron, *recent])]
        p.step(matches=were_added & Cat(earlier == p.neuron for earlier in recent))
        p.step(is_repeat=p.is_repeat | p.matches.any())
        return p
