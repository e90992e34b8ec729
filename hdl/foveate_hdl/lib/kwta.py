"""k-winners-take-all restoration."""

from itertools import pairwise

from amaranth import Module, Mux, Signal
from amaranth.lib.data import StructLayout, View
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_model.support.quantities import require_count


class KWinners(Component):
    """A streaming sorter that picks exactly `k` winners from a round, or all of a shorter one.

    Scores are unsigned. The greatest wins, and of equal scores the earlier. A round of n scores
    takes n clocks to enter and min(k, n) to leave, starting on the clock after its last score.

    Ports
    -----
    score_valid, score_ready, score_value, score_label, score_last : stream in
        The label is the sender's name for what was scored. `score_last` ends the round.
    winner_valid, winner_ready, winner_value, winner_label, winner_last : stream out
        The winners, best first. The next round is let in once the last has left.
    """

    score_valid: Signal
    score_ready: Signal
    score_value: Signal
    score_label: Signal
    score_last: Signal
    winner_valid: Signal
    winner_ready: Signal
    winner_value: Signal
    winner_label: Signal
    winner_last: Signal

    def __init__(self, *, k: int, score_bits: int, label_bits: int) -> None:
        require_count("the number of winners", k)
        require_count("the number of score bits", score_bits)
        require_count("the number of label bits", label_bits)
        self._k = k
        self._entry = StructLayout({"value": score_bits, "label": label_bits, "filled": 1})
        super().__init__(
            {
                "score_valid": In(1),
                "score_ready": Out(1),
                "score_value": In(score_bits),
                "score_label": In(label_bits),
                "score_last": In(1),
                "winner_valid": Out(1),
                "winner_ready": In(1),
                "winner_value": Out(score_bits),
                "winner_label": Out(label_bits),
                "winner_last": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ranks = [self._new_entry(f"rank_{rank}") for rank in range(self._k)]
        newcomer = self._new_entry("newcomer")
        beaten = Signal(self._k)

        m.d.comb += [
            newcomer.value.eq(self.score_value),
            newcomer.label.eq(self.score_label),
            newcomer.filled.eq(1),
            self.score_ready.eq(~self.winner_valid),
            self.winner_value.eq(ranks[0].value),
            self.winner_label.eq(ranks[0].label),
            self.winner_last.eq(~ranks[1].filled if self._k > 1 else 1),
        ]
        for rank, entry in enumerate(ranks):
            m.d.comb += beaten[rank].eq(~entry.filled | (self.score_value > entry.value))

        # The ranks stay sorted: the newcomer takes the best one it strobes, and the rest move down.
        with m.If(self.score_valid & self.score_ready):
            m.d.sync += self.winner_valid.eq(self.score_last)
            for rank, entry in enumerate(ranks):
                heir = Mux(beaten[rank - 1], ranks[rank - 1], newcomer) if rank else newcomer
                with m.If(beaten[rank]):
                    m.d.sync += entry.eq(heir)

        with m.If(self.winner_valid & self.winner_ready):
            m.d.sync += self.winner_valid.eq(~self.winner_last)
            m.d.sync += [above.eq(below) for above, below in pairwise(ranks)]
            m.d.sync += ranks[-1].filled.eq(0)
        return m

    def _new_entry(self, name: str) -> "View[StructLayout]":
        return View(self._entry, Signal(self._entry.size, name=name))
