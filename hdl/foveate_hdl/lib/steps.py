"""A controller that runs a phase's jobs one after another."""

from typing import Any, NamedTuple

from amaranth import Cat, Elaboratable, Module, Signal


class Step(NamedTuple):
    """A job that begins on a pulse of `start`, and is skipped unless it is `wanted`.

    It has three clocks to raise `busy`, so that the signal can be gathered through registers.
    With none, the pulse is the whole job. Any `active` is high from the pulse's end to the job's.
    """

    start: Signal
    busy: Any = None
    wanted: Any = 1
    active: Any = None


class StepRunner(Elaboratable):
    """A controller that runs the steps in order when `phase` rises, with `hold` high meanwhile.

    A step takes `overhead` clocks more than its job, or one clock if it is skipped. The phase
    takes as many more than its steps.
    """

    overhead = 2
    least_job = 3

    def __init__(self, phase: Any, *steps: Step) -> None:
        self._phase, self._steps = phase, steps
        self.hold = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        was_high = Signal()
        finished = Signal()
        m.d.sync += was_high.eq(self._phase)
        go = self._phase & ~was_high
        for start, busy, wanted, active in self._steps:
            done = Signal(name=f"{start.name}_done")
            m.d.sync += start.eq(go & wanted)
            ends = start if busy is None else self._wait(m, start, busy)
            m.d.sync += done.eq((go & (wanted == 0)) | ends)
            if active is not None:
                m.d.sync += active.eq(start | (active & ~done))
            go = done
        m.d.sync += finished.eq(self._phase & (finished | go))
        m.d.comb += self.hold.eq(~finished)
        return m

    def _wait(self, m: Module, start: Signal, busy: Any) -> Any:
        """Gives whether the job ends on this clock."""
        started = Signal(self.least_job - 1, name=f"{start.name}_started")
        waiting = Signal(name=f"{start.name}_waiting")
        m.d.sync += [started.eq(Cat(start, started)), waiting.eq(started[-1] | (waiting & busy))]
        return waiting & (busy == 0)
