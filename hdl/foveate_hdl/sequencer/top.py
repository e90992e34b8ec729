"""The sequencer's top level: its ports, and the timing of a run."""

from collections.abc import Iterable

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.wiring import In, Member, Out

from foveate_hdl.lib.component import Component
from foveate_hdl.sequencer.levels import LevelTable
from foveate_hdl.sequencer.monitor import ClauseMonitor
from foveate_hdl.sequencer.restorer import Restorer
from foveate_hdl.sequencer.steps import StepCounter
from foveate_hdl.sequencer.thresholds import is_above_half
from foveate_model.machines.sequencing.nodes import clock_node, settled_node
from foveate_model.machines.sequencing.timetable import LEVEL_BITS, Timetable
from foveate_model.machines.words import index_bits

_RESTORER_PORTS = ("adc_valid", "adc_ready", "adc_code", "adc_channel", "winners")
_MONITOR_PORTS = ("bits", "answer", "feasible")


class Sequencer(Component):
    """A state machine that runs a timetable, with a dead time before each phase and at the end.

    A phase that counts winners is followed by a dead time of its own, and then by the `Restorer`.
    Every output comes straight from a flip-flop, so it cannot glitch.

    Ports
    -----
    start, stop : In(1)
        Begin a run, unless `busy`. If high as a cycle ends, end the run there.
    busy, done, cycle : Out
        `done` lasts until the next start, and `cycle` counts the cycles that have ended.
    clock1, clock2, …, gate3_1, …, gain, parameter1, … : Out
        The deck's nodes of the same names.
    noise, noise_slot : Out
        With noise only: σ, and the number of the sample ξ.
    poll : Out(1), and settled1, settled2, … : In(1)
        With self-timed phases only. One ends on a clock with both `poll` and its input high.
    adc_valid, adc_ready, adc_code, adc_channel, winners
        With a kWTA round only: the `Restorer`'s.
    sample, bits, answer, feasible
        With constraints only: the `ClauseMonitor`'s. `sample` is an output, high for the clock
        after each phase. Once the monitor is solved, no further phase opens.
    """

    start: Signal
    stop: Signal
    busy: Signal
    done: Signal
    cycle: Signal
    noise_slot: Signal
    poll: Signal
    winners: Signal
    sample: Signal

    def __init__(self, *, timetable: Timetable) -> None:
        self.timetable, restoration = timetable, timetable.restoration
        self._steps = StepCounter(steps=timetable.steps)
        self._levels = LevelTable(timetable=timetable)
        self._restorer: Restorer | None = None
        ports: dict[str, Member] = {
            "start": In(1),
            "stop": In(1),
            "busy": Out(1),
            "done": Out(1),
            "cycle": Out(len(self._levels.cycle)),
            **dict.fromkeys(timetable.switches, Out(1)),
            **dict.fromkeys(timetable.dacs, Out(LEVEL_BITS)),
        }
        if timetable.noise:
            slots = timetable.running_clocks // timetable.noise.hold.clocks + 1
            ports["noise_slot"] = Out(index_bits(slots))
        if timetable.polls:
            ports["poll"] = Out(1)
            ports |= {settled_node(stage.number): In(1) for stage in timetable.polls}
        if restoration.kwta_rounds:
            self._restorer = Restorer(restoration=restoration, score_bits=timetable.score_bits)
            ports |= {name: self._restorer.signature.members[name] for name in _RESTORER_PORTS}
        self._monitor = ClauseMonitor(words=timetable.monitor) if timetable.monitor else None
        if self._monitor:
            ports["sample"] = Out(1)
            ports |= {name: self._monitor.signature.members[name] for name in _MONITOR_PORTS}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.steps, m.submodules.levels = steps, levels = self._steps, self._levels
        restart, opens, closes, settled = (
            Signal(name=event) for event in ("restart", "opens", "closes", "settled")
        )
        self._time(m, restart, opens, closes, settled)
        running = self._drive_switches(m, opens, closes)
        m.d.comb += [
            levels.restart.eq(restart),
            levels.count.eq(steps.advance & steps.last),
            levels.step.eq(~self.stop & (levels.cycle != self.timetable.cycles - 1)),
            self.cycle.eq(levels.cycle),
            *(getattr(self, pin).eq(level) for pin, level in levels.levels.items()),
        ]
        if self.timetable.noise:
            self._count_slots(m, self.timetable.noise.hold.clocks, restart, running)
        if restorer := self._restorer:
            m.submodules.restorer = restorer
            m.d.comb += restorer.restart.eq(restart)
            with m.If(settled):
                m.d.comb += restorer.begin.eq(self._kwta_round)
            self._pass_through(m, restorer, _RESTORER_PORTS)
        if monitor := self._monitor:
            m.submodules.monitor = monitor
            m.d.sync += self.sample.eq(closes)
            m.d.comb += [monitor.restart.eq(restart), monitor.sample.eq(self.sample)]
            self._pass_through(m, monitor, _MONITOR_PORTS)
        return m

    def _pass_through(self, m: Module, part: Component, ports: Iterable[str]) -> None:
        for name in ports:
            outer, inner = getattr(self, name), getattr(part, name)
            is_input = self.signature.members[name].flow == In
            m.d.comb += inner.eq(outer) if is_input else outer.eq(inner)

    @property
    def _kwta_round(self) -> Value:
        """One bit for each kWTA round, high at the steps of its phase."""
        stages = self.timetable.restoration.kwta_rounds
        return Cat(self._steps.phase[stage.number - 1] for stage in stages)

    def _time(
        self, m: Module, restart: Signal, opens: Signal, closes: Signal, settled: Signal
    ) -> None:
        """Pulse each of the four on the clock before its event."""
        steps, dead = self._steps, self.timetable.dead_clocks
        lengths = [span.clocks for span in self.timetable.spans.values()]
        clocks_left = Signal(index_bits(max(dead, *lengths)))
        is_due = ~clocks_left.any()
        with m.If(~is_due):
            m.d.sync += clocks_left.eq(clocks_left - 1)

        is_over = is_due | self._poll(m, opens, closes) if self.timetable.polls else is_due

        def pause(state: str) -> None:
            m.d.sync += clocks_left.eq(dead - 1)
            m.next = state

        def advance() -> None:
            m.d.comb += steps.advance.eq(1)
            with m.If(steps.last & ~self._levels.step):
                pause("after the run")
            with m.Else():
                pause("before a phase")

        def begin_phase() -> None:
            m.d.comb += opens.eq(1)
            for number, length in enumerate(lengths):
                with m.If(steps.phase[number]):
                    m.d.sync += clocks_left.eq(length - 1)
            m.next = "in a phase"

        def finish() -> None:
            m.d.sync += [self.busy.eq(0), self.done.eq(1)]
            m.next = "idle"

        with m.FSM():
            with m.State("idle"), m.If(self.start):
                m.d.comb += restart.eq(1)
                m.d.sync += [self.busy.eq(1), self.done.eq(0)]
                pause("before a phase")
            with m.State("before a phase"), m.If(is_due):
                if self._monitor is None:
                    begin_phase()
                else:
                    with m.If(self._monitor.solved):
                        finish()
                    with m.Else():
                        begin_phase()
            with m.State("in a phase"), m.If(is_over):
                m.d.comb += closes.eq(1)
                with m.If(self._kwta_round.any()):
                    pause("before a kWTA round")
                with m.Else():
                    advance()
            with m.State("before a kWTA round"), m.If(is_due):
                m.d.comb += settled.eq(1)
                m.next = "in a kWTA round"
            with m.State("in a kWTA round"), m.If(self._restorer.ends if self._restorer else 1):
                advance()
            with m.State("after the run"), m.If(is_due):
                finish()

    def _poll(self, m: Module, opens: Signal, closes: Signal) -> Value:
        """Strobe a self-timed phase's detector. Gives whether it ends the phase with this clock."""
        polls = self.timetable.polls
        until_poll = Signal(max(span.clocks for span in polls.values()).bit_length())
        upcoming = Signal.like(until_poll, name="next_until_poll")
        has_settled = Signal()
        # The count rests at 0 in any other phase, and between phases.
        with m.If(until_poll.any() & ~closes):
            m.d.comb += upcoming.eq(until_poll - 1)
        for stage, span in polls.items():
            with m.If(self._steps.phase[stage.number - 1]):
                m.d.comb += has_settled.eq(getattr(self, settled_node(stage.number)))
                with m.If(opens | self.poll & ~closes):
                    m.d.comb += upcoming.eq(span.clocks)
        m.d.sync += [until_poll.eq(upcoming), self.poll.eq(upcoming == 1)]
        return self.poll & has_settled

    def _drive_switches(self, m: Module, opens: Signal, closes: Signal) -> Value:
        """A gate rises and falls with its phase's clock. Gives whether any clock is high."""
        phase = self._steps.phase
        clocks: Value = Cat(
            getattr(self, clock_node(stage.number)) for stage in self.timetable.spans
        )
        levels: list[tuple[Value, Value]] = [(clocks, phase)]
        for gate in self.timetable.restoration.enables:
            assert gate.logic is not None
            is_free = phase[gate.stage.number - 1] & is_above_half(gate.logic, self.winners)
            levels.append((getattr(self, gate.node), is_free))
        with m.If(opens):
            m.d.sync += [switch.eq(level) for switch, level in levels]
        with m.Elif(closes):
            m.d.sync += [switch.eq(0) for switch, _ in levels]
        return clocks.any()

    def _count_slots(self, m: Module, hold: int, restart: Signal, running: Value) -> None:
        """The model's time stands still between phases, and so does the noise's."""
        held = Signal(index_bits(hold))
        with m.If(restart):
            m.d.sync += [held.eq(0), self.noise_slot.eq(0)]
        with m.Elif(running):
            m.d.sync += held.eq(held + 1)
            with m.If(held == hold - 1):
                m.d.sync += [held.eq(0), self.noise_slot.eq(self.noise_slot + 1)]
