"""Non-overlapping clock phases."""

from collections.abc import Sequence

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_model.machines.words import index_bits
from foveate_model.support.quantities import require_count


class PhaseGenerator(Component):
    """A generator that raises its phases in turn, with all low for `dead_clocks` before each.

    Phase i lasts `lengths[i]` clocks, or longer if it is held, so a cycle that nothing holds takes
    `sum(lengths) + len(lengths) * dead_clocks` clocks. The dead time also follows a reset.

    Ports
    -----
    enable : In(1)
        Lets a cycle begin. A cycle that has begun always ends.
    hold : In(len(lengths))
        Bit i keeps phase i high beyond its length.
    phase : Out(len(lengths))
        At most one bit is high. Each comes straight from a flip-flop, so it cannot glitch.
    """

    enable: Signal
    hold: Signal
    phase: Signal

    def __init__(self, *, lengths: Sequence[int], dead_clocks: int) -> None:
        require_count("the number of phases", len(lengths))
        for length in lengths:
            require_count("the length of a phase", length)
        require_count("the number of dead clocks", dead_clocks)
        self._lengths = tuple(lengths)
        self._dead_clocks = dead_clocks
        super().__init__({"enable": In(1), "hold": In(len(lengths)), "phase": Out(len(lengths))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        longest = max(self._dead_clocks, *self._lengths)
        clocks_left = Signal(index_bits(longest), init=self._dead_clocks - 1)
        upcoming = Signal(len(self._lengths), init=1)

        with m.If(clocks_left.any()):
            m.d.sync += clocks_left.eq(clocks_left - 1)
        with m.Elif(self.phase.any()):
            with m.If(~(self.phase & self.hold).any()):
                m.d.sync += [self.phase.eq(0), clocks_left.eq(self._dead_clocks - 1)]
        with m.Elif(self.enable | ~upcoming[0]):
            m.d.sync += [self.phase.eq(upcoming), upcoming.eq(upcoming.rotate_left(1))]
            for index, length in enumerate(self._lengths):
                with m.If(upcoming[index]):
                    m.d.sync += clocks_left.eq(length - 1)
        return m
