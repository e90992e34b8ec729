"""Restoration yields exactly the top k, in rounds of any length.

Any one score of a round is followed, by a label that no other has. It must leave at the place
given by the number of scores that beat it, and nowhere else. Since it is any score, all do.
"""

from amaranth import Signal

from tests.hdl.proofs.prover import Proof


def exactly_the_top_k_win(kwta_class, *, k, score_bits):
    proof = Proof()
    m = proof.m
    kwta = proof.examine(kwta_class(k=k, score_bits=score_bits, label_bits=2))
    value, label = proof.constant(score_bits, "value"), proof.constant(2, "label")
    entered, leaving = Signal(), Signal()
    # Each of these stops at k.
    scores, betters, place = (Signal(range(k + 1), name=x) for x in ("scores", "betters", "place"))

    proof.claim("scores enter at one a clock", kwta.score_ready == ~leaving)
    proof.claim("winners leave after the last score", kwta.winner_valid == leaving)
    with m.If(kwta.score_valid & kwta.score_ready):
        m.d.sync += [scores.eq(scores + (scores < k)), leaving.eq(kwta.score_last)]
        with m.If(kwta.score_label == label):
            proof.assume(~entered & (kwta.score_value == value))
            m.d.sync += entered.eq(1)
        with m.Elif((kwta.score_value > value) | (kwta.score_value == value) & ~entered):
            m.d.sync += betters.eq(betters + (betters < k))

    with m.If(kwta.winner_valid):
        is_due = entered & (betters == place)
        proof.claim("a score leaves at its rank", (kwta.winner_label == label) == is_due)
        proof.claim("a winner keeps its value", ~is_due | (kwta.winner_value == value))
        proof.claim("k win, or all of a short round", kwta.winner_last == (place + 1 == scores))
        proof.cover("the score is the last of k winners", is_due & (place == k - 1))
        proof.cover("the score loses", entered & (betters == k))
        with m.If(kwta.winner_ready):
            m.d.sync += place.eq(place + 1)
            with m.If(kwta.winner_last):
                m.d.sync += [x.eq(0) for x in (entered, leaving, scores, betters, place)]
    return proof
