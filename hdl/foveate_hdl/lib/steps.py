"""A controller that runs a phase's jobs one after another."""

from typing import Any, NamedTuple

from amaranth import Cat, Elaboratable, Module, Signal

_CLOCKS_TO_LOOK_BUSY = 3


class Step(NamedTuple):
    """A job that begins on a pulse of `start`, and is skipped unless it is `wanted`.

    It has three clocks to raise `busy`, so that the signal can be gathered through registers.
    """

    start: Signal
    busy: Any = 0
    wanted: Any = 1


class StepRunner(Elaboratable):
    """A controller that runs the steps in order when `phase` rises, with `hold` high meanwhile."""

    def __init__(self, phase: Any, *steps: Step) -> None:
        self._phase, self._steps = phase, steps
        self.hold = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        was_high = Signal()
        finished = Signal()
        m.d.sync += was_high.eq(self._phase)
        go = self._phase & ~was_high
        for start, busy, wanted in self._steps:
            starting = Signal(_CLOCKS_TO_LOOK_BUSY, name=f"{start.name}_starting")
            waiting = Signal(name=f"{start.name}_waiting")
            done = Signal(name=f"{start.name}_done")
            m.d.comb += start.eq(starting[0])
            m.d.sync += [
                starting.eq(Cat(go & wanted, starting)),
                waiting.eq(starting[-1] | (waiting & busy)),
                done.eq((go & (wanted == 0)) | (waiting & (busy == 0))),
            ]
            go = done
        m.d.sync += finished.eq(self._phase & (finished | go))
        m.d.comb += self.hold.eq(~finished)
        return m
