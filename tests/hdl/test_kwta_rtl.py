from itertools import product

import pytest

from tests.hdl.icarus import BenchError, run_bench
from tests.hdl.rtl_kwta import kwta_design, rtl_winners


@pytest.mark.parametrize(
    ("k", "score_bits"), [(1, 1), (3, 2), pytest.param(8, 32, marks=pytest.mark.slow)]
)
def test_winners_match_the_model(k, score_bits, tmp_path):
    run_bench("kwta", kwta_design(k, score_bits), tmp_path, k=k)


def test_exactly_k_win_and_ties_go_to_the_earlier(tmp_path):
    rounds = list(product(range(3), repeat=5))
    answers = rtl_winners(rounds, k=3, score_bits=2, folder=tmp_path)
    for scores, won in zip(rounds, answers, strict=True):
        assert len(set(won)) == len(won) == 3
        for winner, loser in product(won, set(range(5)) - set(won)):
            assert (scores[winner], loser) > (scores[loser], winner)


@pytest.mark.parametrize(
    ("pattern", "fault", "symptom"),
    [
        ("score_value > ", "score_value >= ", r"winner_label is \d+, expected"),
        (r"winner_last = ~rank_1", "winner_last = ~rank_2", "winner_last is 1, expected False"),
    ],
    ids=["ties go to the later", "one winner too few"],
)
def test_the_bench_finds_a_planted_fault(pattern, fault, symptom, tmp_path):
    with pytest.raises(BenchError, match=symptom):
        run_bench("kwta", kwta_design(3, 2).edited(pattern, fault), tmp_path, k=3)


@pytest.mark.parametrize("scores", [[], [-1], [4]])
def test_a_round_that_does_not_fit_is_refused(scores, tmp_path):
    with pytest.raises(ValueError, match="unsigned 2-bit"):
        rtl_winners([scores], k=3, score_bits=2, folder=tmp_path)


def test_a_missing_simulator_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match="iverilog"):
        rtl_winners([[1]], k=3, score_bits=2, folder=tmp_path)
