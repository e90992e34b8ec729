"""The formal proofs of docs/proofs.md, and for each some planted bugs that it must find."""

import pytest
from amaranth import Signal

from foveate_hdl.kwta import KWinners
from foveate_hdl.phase_generator import PhaseGenerator
from tests.hdl.proofs.phases import phases_never_overlap
from tests.hdl.proofs.planting import with_bug
from tests.hdl.proofs.prover import Proof, Verdict
from tests.hdl.proofs.restoration import exactly_the_top_k_win

PROVED = Verdict()


def test_the_prover_finds_a_failure_that_takes_long(tmp_path):
    proof, clocks = Proof(), Signal(7)
    proof.m.d.sync += clocks.eq(clocks + proof.free())
    proof.claim("true", clocks < 128)
    proof.claim("false", clocks != 100)
    assert proof.decide(tmp_path) == Verdict(refuted="false")


def test_the_prover_trusts_no_first_value_but_the_resets(tmp_path):
    proof = Proof()
    proof.claim("it starts at 0", proof.constant(4, "unknown") == 0)
    assert proof.decide(tmp_path) == Verdict(refuted="it starts at 0")


def test_the_prover_exposes_an_assumption_that_rules_out_too_much(tmp_path):
    proof, clocks = Proof(), Signal(3)
    proof.m.d.sync += clocks.eq(clocks + 1)
    proof.assume(clocks != 3)
    proof.claim("it stays low", clocks < 5)
    proof.cover("2", clocks == 2)
    proof.cover("4", clocks == 4)
    assert proof.decide(tmp_path) == Verdict(unreached=("4",))


@pytest.mark.parametrize(
    ("lengths", "dead_clocks"), [((1,), 1), ((1, 3, 2), 2), ((8, 1, 9, 1, 4), 3)]
)
def test_phases_never_overlap(lengths, dead_clocks, tmp_path):
    proof = phases_never_overlap(PhaseGenerator, lengths=lengths, dead_clocks=dead_clocks)
    assert proof.decide(tmp_path) == PROVED


@pytest.mark.parametrize(
    ("correct", "wrong", "claim"),
    [
        ("phase.eq(upcoming)", "phase.eq(upcoming | upcoming >> 1)", "at most one phase is high"),
        ("eq(self._dead_clocks - 1)", "eq(0)", "dead time comes before a phase"),
    ],
)
def test_a_bug_in_the_phases_is_found(correct, wrong, claim, tmp_path):
    faulty = with_bug(PhaseGenerator, correct, wrong)
    assert (
        phases_never_overlap(faulty, lengths=(1, 3, 2), dead_clocks=2).decide(tmp_path).refuted
        == claim
    )


@pytest.mark.parametrize(("k", "score_bits"), [(1, 1), (3, 3), (4, 2)])
def test_restoration_yields_exactly_the_top_k(k, score_bits, tmp_path):
    assert exactly_the_top_k_win(KWinners, k=k, score_bits=score_bits).decide(tmp_path) == PROVED


@pytest.mark.parametrize(
    ("correct", "wrong", "claim"),
    [
        ("score_value > entry", "score_value >= entry", "a score leaves at its rank"),
        ("~ranks[1].filled", "~ranks[2].filled", "k win, or all of a short round"),
    ],
)
def test_a_bug_in_restoration_is_found(correct, wrong, claim, tmp_path):
    faulty = with_bug(KWinners, correct, wrong)
    assert exactly_the_top_k_win(faulty, k=3, score_bits=2).decide(tmp_path).refuted == claim
