"""The program counter of nested clocked sums, with a loop counter for each depth."""

from collections import defaultdict

from amaranth import Const, Elaboratable, Module, Signal, Value

from foveate_model.machines.sequencing.steps import Steps
from foveate_model.machines.words import index_bits


class StepCounter(Elaboratable):
    """A counter that goes round one cycle's steps, and can advance on every clock.

    Ports
    -----
    advance : In(1)
        Go to the next step. After the cycle's last, all is as after a reset.
    phase : Out(distinct phases)
        One bit is high: that of this step's phase, in the order of first use.
    last : Out(1)
        This step ends the cycle.
    """

    def __init__(self, *, steps: Steps) -> None:
        self._steps, self._loops_ending = steps.phases, steps.loops
        self._phases = list(dict.fromkeys(steps.phases))
        self.advance = Signal()
        self.phase = Signal(len(self._phases))
        self.last = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step = Signal(index_bits(len(self._steps)))
        phase_index = Signal(index_bits(len(self._phases)))
        laps = self._lap_counters()
        m.d.comb += self.phase.eq(1 << phase_index)

        with m.Switch(step):
            for number, phase in enumerate(self._steps):
                with m.Case(number):
                    m.d.comb += phase_index.eq(self._phases.index(phase))
                    self._leave(m, step, number, laps)
        return m

    def _lap_counters(self) -> dict[int, Signal]:
        longest: dict[int, int] = defaultdict(int)
        for loops in self._loops_ending.values():
            for loop in loops:
                longest[loop.depth] = max(longest[loop.depth], loop.repeat)
        return {depth: Signal(range(n), name=f"laps_{depth}") for depth, n in longest.items()}

    def _leave(self, m: Module, step: Signal, number: int, laps: dict[int, Signal]) -> None:
        """The innermost loop with a lap to go runs again, and those within it start afresh."""
        is_final = number == len(self._steps) - 1
        with m.If(self.advance):
            m.d.sync += step.eq(0 if is_final else number + 1)
        falls_through: Value = Const(1)
        for loop in self._loops_ending.get(number, []):
            lap = laps[loop.depth]
            is_spent = lap == loop.repeat - 1
            with m.If(self.advance & falls_through):
                with m.If(is_spent):
                    m.d.sync += lap.eq(0)
                with m.Else():
                    m.d.sync += [lap.eq(lap + 1), step.eq(loop.first_step)]
            falls_through &= is_spent
        if is_final:
            m.d.comb += self.last.eq(falls_through)
