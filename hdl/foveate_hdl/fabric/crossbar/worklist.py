"""The list of neurons whose bids are out of date."""

from amaranth import Cat, EnableInserter, Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.pipeline import Pipeline, history
from foveate_hdl.lib.ram import DualPortRam
from foveate_hdl.lib.streams import stalling_stream, steady_stream
from foveate_model.machines.words import index_bits


class Worklist(Unit):
    """A stack that holds each neuron once, and is busy only while it is being emptied.

    Ports
    -----
    additions : stream in
        `was_listed` is from the neuron's record, which may miss the last `lag` clocks' additions.
    replay, neurons : In, stream out
        A pulse empties the stack into the stream, up to one a clock. `clear` empties it at once.
    """

    latency = 3

    def __init__(self, *, depth: int, lag: int) -> None:
        self._depth, self._lag = depth, lag
        super().__init__(
            additions=In(steady_stream(neuron=index_bits(depth), was_listed=1)),
            neurons=Out(stalling_stream(neuron=index_bits(depth))),
            replay=In(1),
            clear=In(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.entries = entries = DualPortRam(index_bits(self._depth), self._depth)
        length = Signal(range(self._depth + 1))
        is_replaying = Signal()

        m.submodules.adding = adding = self._without_repeats(m)
        is_new = adding.valid & ~adding.is_repeat
        m.d.comb += entries.write(length, adding.neuron, is_new)
        pops = is_replaying & self.neurons.ready
        with m.If(self.replay | pops):
            m.d.sync += is_replaying.eq(length[1:].any() | (self.replay & length[0]))
        with m.If(self.clear):
            m.d.sync += length.eq(0)
        with m.Elif(pops):
            m.d.sync += length.eq(length - 1)
        with m.Elif(is_new):
            m.d.sync += length.eq(length + 1)

        p = Pipeline(is_replaying)
        m.d.comb += entries.read(length - 1, pops)
        p.step()
        p.step(neuron=entries.read_data)
        p.require_latency(self.latency - 1)
        p.send(m, self.neurons)
        m.submodules.reading = EnableInserter(self.neurons.ready)(p)
        m.d.sync += self.busy.eq(p.busy)
        return m

    def _without_repeats(self, m: Module) -> Pipeline:
        p = Pipeline.on(self.additions)
        p.step()
        were_added = Signal(self._lag)
        recent = history(m, p.neuron, "past_neuron", self._lag)
        m.d.sync += were_added.eq(Cat(p.valid, were_added))
        p.step(matches=were_added & Cat(earlier == p.neuron for earlier in recent))
        p.step(is_repeat=p.was_listed | p.matches.any())
        return p
