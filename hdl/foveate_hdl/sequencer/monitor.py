"""The monitor that tests a circuit's bits against its constraints, and latches the best."""

from collections.abc import Sequence
from operator import add

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.logic import reduce_tree
from foveate_model.machines.sequencing.monitor_words import MonitorWords, Terms


class ClauseMonitor(Component):
    """A gate for each clause, and an adder tree for each row and for the cost, all in one clock.

    Ports
    -----
    restart : In(1)
        Forget the answer.
    sample, bits : In(1), In(size)
        Test these bits, and latch them if they are feasible and cost less than the answer.
    answer, feasible : Out(size), Out(1)
        The bits that were latched, and whether any were. Both are registers.
    solved : Out(1)
        No bits could cost less than the answer. It is a register.
    """

    restart: Signal
    sample: Signal
    bits: Signal
    answer: Signal
    feasible: Signal
    solved: Signal

    def __init__(self, *, words: MonitorWords) -> None:
        self._words = words
        inputs = {"restart": In(1), "sample": In(1), "bits": In(words.size)}
        super().__init__(
            {**inputs, "answer": Out(words.size), "feasible": Out(1), "solved": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m, words = Module(), self._words
        broken, soft = Signal(len(words.clauses) + len(words.rows)), Signal(len(words.soft))
        signals = [*self.bits, *soft]
        faults = [self._is_broken(clause) for clause in words.clauses]
        for number, (terms, lower, upper) in enumerate(words.rows):
            total = _named_sum(m, f"row_{number}", terms, signals)
            beyond = [total < lower] if lower is not None else []
            faults.append(Cat(beyond + ([total > upper] if upper is not None else [])).any())
        m.d.comb += [broken.eq(Cat(faults)), soft.eq(Cat(map(self._is_broken, words.soft)))]

        cost = _named_sum(m, "cost", words.cost, signals)
        least = Signal.like(cost, name="least_cost")
        with m.If(self.restart):
            m.d.sync += [x.eq(0) for x in (self.answer, self.feasible, self.solved)]
        with m.Elif(self.sample & ~broken.any() & (~self.feasible | (cost < least))):
            m.d.sync += [self.answer.eq(self.bits), least.eq(cost), self.feasible.eq(1)]
            m.d.sync += self.solved.eq(cost == words.least_cost)
        return m

    def _is_broken(self, clause: Terms) -> Value:
        return ~Cat(self.bits[k] if sign > 0 else ~self.bits[k] for k, sign in clause).any()


def _named_sum(m: Module, name: str, terms: Terms, signals: Sequence[Value]) -> Signal:
    least, most = (sum(part(weight, 0) for _, weight in terms) for part in (min, max))
    total = Signal(range(least, max(most, 1) + 1), name=name)
    m.d.comb += total.eq(reduce_tree(add, [Mux(signals[k], w, 0) for k, w in terms] or [Const(0)]))
    return total
