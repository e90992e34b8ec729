"""Phases never overlap, whatever `enable` and `hold` do."""

from amaranth import Mux, Signal

from tests.hdl.proofs.prover import Proof


def phases_never_overlap(generator_class, *, lengths, dead_clocks):
    proof = Proof(clocks=sum(lengths) + (len(lengths) + 4) * dead_clocks)
    m = proof.m
    phase = proof.examine(generator_class(lengths=lengths, dead_clocks=dead_clocks)).phase

    longest = max(dead_clocks, *lengths)
    before = Signal.like(phase)
    lasted = Signal(range(longest + 1))  # for how long `before` has stood, up to `longest`
    due = Signal(len(phase), init=1)
    m.d.sync += before.eq(phase)
    m.d.sync += lasted.eq(Mux(phase == before, lasted + (lasted < longest), 1))

    proof.claim("at most one phase is high", phase & (phase - 1) == 0)
    with m.If(phase.any() & (phase != before)):
        proof.claim("dead time comes before a phase", (before == 0) & (lasted >= dead_clocks))
        proof.claim("phases come in turn", phase == due)
        m.d.sync += due.eq(due.rotate_left(1))
    for index, length in enumerate(lengths):
        with m.If(before[index] & ~phase[index]):
            proof.claim("a phase lasts its length", lasted >= length)
    proof.cover("a cycle ends", before[-1] & ~phase[-1])
    return proof
